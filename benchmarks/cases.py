"""What is timed. Each case yields rows of the table."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks import inputs, peak

TILE = 10_980
PATCHES_OF_64 = ("--patch", "64", "--detail", "patch")


@dataclass(frozen=True)
class Row:
    name: str
    seconds: float
    patches: int | None = None
    peak_bytes: int | None = None
    stages: dict[str, float] = field(default_factory=dict)
    note: str = ""


@dataclass(frozen=True)
class Bench:
    folder: Path
    model: str
    device: str
    scale: float
    """Multiplies the area of the large inputs."""

    def scene(self, name: str, side: int, **options: Any) -> Path:
        return inputs.scene(self.folder / f"{name}-{self.side(side)}.tif", self.side(side), **options)

    def side(self, side: int) -> int:
        return max(512, round(side * self.scale**0.5))

    def fresh(self) -> Path:
        shutil.rmtree(self.folder / "result", ignore_errors=True)
        return self.folder / "result"

    def command(self, name: str, *arguments: object, with_model: bool = True) -> Row:
        """Wall time and peak memory of one `rsmap` process, start-up included."""
        line = [sys.executable, "-m", "rsmap", *map(str, arguments)]
        line += ["--model", self.model, "--device", self.device] * with_model
        done = subprocess.run([sys.executable, peak.__file__, *line], capture_output=True, text=True, check=False)
        if done.returncode:
            raise SystemExit(f"{' '.join(line)} failed:\n{done.stderr}")
        seconds, peak_bytes = done.stdout.split()
        return Row(name, float(seconds), peak_bytes=int(peak_bytes))

    def classify(self, name: str, scene: Path, *options: object, again: bool = False) -> Row:
        folder = self.folder / "result" if again else self.fresh()
        row = self.command(name, "classify", scene, "-o", folder, *options)
        run = json.loads((folder / "run.json").read_text())
        stored = sum(file.stat().st_size for file in folder.glob(".rsmap/**/*.safetensors"))
        patches = run["grid"]["patches_with_data"]
        return Row(name, row.seconds, patches, row.peak_bytes, run["timings"], f"store {stored / 1e6:,.0f} MB")


def start_up(bench: Bench) -> Iterator[Row]:
    yield bench.command("--help", "--help", with_model=False)
    yield bench.command("inspect, tile", "inspect", bench.scene("tile", TILE, reflectance=True), with_model=False)
    yield bench.classify("classify, 512-pixel chip", bench.scene("chip", 1))


def tile(bench: Bench) -> Iterator[Row]:
    scene = bench.scene("tile", TILE, reflectance=True)
    yield bench.classify("classify, 16-bit tile", scene)
    yield bench.classify("rerun with other classes", scene, "--classes", "10,30,40,50,80", "--overwrite", again=True)
    yield bench.classify("classify, tile, 64-pixel patches", scene, *PATCHES_OF_64)


def formats(bench: Bench) -> Iterator[Row]:
    yield bench.classify("classify, 0.3 m orthophoto", bench.scene("ortho", 8192, metres=0.3))
    yield bench.classify("classify, tiled", bench.scene("tiled", 4096))
    yield bench.classify("classify, striped", bench.scene("striped", 4096, tiled=False))
    side = bench.side(4096)
    yield bench.classify("classify, JPEG 2000", inputs.jpeg2000(bench.folder / f"tiled-{side}.jp2", side))
    yield bench.classify("classify, 99% empty", bench.scene("empty", 20_480, filled=0.01))


def growth(bench: Bench) -> Iterator[Row]:
    yield bench.classify("classify, a tenth of a tile", bench.scene("tenth", round(TILE / 10**0.5), reflectance=True))
    yield bench.classify("classify, 10 times the pixels", bench.scene("tile", TILE, reflectance=True))


def learning(bench: Bench) -> Iterator[Row]:
    yield bench.command("fit, one scene", "fit", bench.scene("tiled", 4096), "-o", bench.fresh() / "p.safetensors")
    count = max(30, round(2000 * bench.scale))
    chips = inputs.chips(bench.folder / f"chips-{count}", count)
    row = bench.command("evaluate, chips", "evaluate", chips, "-o", bench.fresh())
    yield Row(row.name, row.seconds, count, row.peak_bytes)


def archive(bench: Bench) -> Iterator[Row]:
    count = max(4, round(200 * bench.scale))
    scenes, folder = inputs.archive(bench.folder / f"archive-{count}", count, 640), bench.fresh()
    row = bench.command(f"batch, {count} scenes of 640 pixels", "batch", scenes, "-o", folder)
    patches = sum(json.loads(run.read_text())["grid"]["patches_with_data"] for run in folder.glob("*/run.json"))
    yield Row(row.name, row.seconds, patches, row.peak_bytes)
    yield bench.command("batch, nothing new", "batch", scenes, "-o", folder)
    stride = json.loads((folder / "0" / "run.json").read_text())["grid"]["stride"][0]
    side = round(patches**0.5) * stride
    yield bench.classify("classify, one scene as large", inputs.scene(bench.folder / f"whole-{side}.tif", side))


Case = Callable[[Bench], Iterator[Row]]
