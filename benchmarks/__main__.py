"""`python -m benchmarks` prints a Markdown table of timings."""

import os
import platform
import tempfile
from importlib.metadata import version
from pathlib import Path

import click
import torch
from dask.system import CPU_COUNT

from benchmarks import cases, inputs, loaded
from benchmarks.cases import Bench, Case, Row
from rsmap.encoder import pick_device
from rsmap.encoder.device import fast_dtype

COMMANDS = (cases.start_up, cases.tile, cases.formats, cases.growth, cases.learning, cases.archive)
IN_PROCESS = (loaded.loops, loaded.encoder, loaded.python, loaded.methods, loaded.agreement)
CASES: dict[str, Case] = {case.__name__: case for case in (*COMMANDS, *IN_PROCESS)}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(CASES)))
@click.option("--model", default="clip", help="As for rsmap; or, with no download, `random` or `tiny` weights.")
@click.option("--device", default="auto")
@click.option("--scale", default=1.0, help="Multiplies the area of the large inputs; 0.02 gives a quick run.")
@click.option("--folder", type=click.Path(file_okay=False, path_type=Path), help="Keep the inputs here for later runs.")
def main(names: tuple[str, ...], model: str, device: str, scale: float, folder: Path | None) -> None:
    """Time the named cases, or all of them."""
    with tempfile.TemporaryDirectory(prefix="rsmap-benchmarks-") as scratch:
        folder = (folder or Path(scratch)).absolute() / "rsmap-benchmarks"
        folder.mkdir(parents=True, exist_ok=True)
        os.environ["RSMAP_CACHE"] = str(folder / "cache")
        weights = inputs.random_weights(folder, model == "tiny") if model in ("random", "tiny") else model
        bench = Bench(folder, weights, device, scale)
        cold = not (folder / "cache").exists()
        click.echo(f"{_machine(device)}; model {model}; scale {scale:g}\n")
        click.echo(
            "| Case | Seconds | Patches | Patches a second | Peak GB | Stages and notes |\n|---|--:|--:|--:|--:|---|"
        )
        if cold:
            click.echo(_line(bench.classify("classify, 512-pixel chip, empty caches", bench.scene("chip", 1))))
        for name in names or CASES:
            for row in CASES[name](bench):
                click.echo(_line(row))


def _machine(name: str) -> str:
    device = torch.device(pick_device(name))
    chip = torch.cuda.get_device_name(device) if device.type == "cuda" else torch.backends.cpu.get_cpu_capability()
    software = f"Python {platform.python_version()}, torch {version('torch')}"
    return f"{CPU_COUNT} {platform.machine()} cores; {device.type} ({chip}) in {fast_dtype(device)}; {software}"


def _line(row: Row) -> str:
    stages = [f"{name} {seconds:.1f}" for name, seconds in row.stages.items()]
    cells = [
        row.name,
        f"{row.seconds:.2f}",
        f"{row.patches:,}" if row.patches else "",
        f"{row.patches / row.seconds:,.1f}" if row.patches else "",
        f"{row.peak_bytes / 1e9:.2f}" if row.peak_bytes else "",
        ", ".join(filter(None, [*stages, row.note])),
    ]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    main()
