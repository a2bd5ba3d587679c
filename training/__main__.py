"""python -m training build|validate DATA"""

from pathlib import Path

import click

from rsmap.encoder import pick_device
from rsmap.paths import cache_folder
from rsmap.profile import BUNDLED, save_profile
from training.chips import build_eurosat
from training.landcover import build_landcover
from training.samples import RECIPES, load_samples
from training.validation import validate


@click.command()
@click.argument("job", type=click.Choice(["build", "validate"]))
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", type=click.Choice([*RECIPES, "eurosat"]), multiple=True, help="Build just this profile.")
@click.option("--work", type=click.Path(path_type=Path), help="Keeps what has been encoded. By default in the cache.")
@click.option("--device", default="auto")
def main(job: str, data: Path, only: tuple[str, ...], work: Path | None, device: str) -> None:
    """Rebuild the bundled profiles from the data in DATA, or measure them with each group of scenes left out."""
    work, device = work or cache_folder("training"), pick_device(device)
    work.mkdir(parents=True, exist_ok=True)
    if job == "validate":
        table = validate(data, work, device)
        for figure in table:
            wide = table[figure].unstack(sort=False)
            click.echo(f"\n{figure}\n{wide.assign(mean=wide.mean(axis=1)).round(3).to_string()}")
        return
    for name in only or (*RECIPES, "eurosat"):
        if name in RECIPES:
            profile = build_landcover(name, load_samples(name, data, work, device))
        else:
            profile = build_eurosat(data, device)
        save_profile(profile, BUNDLED / f"{name}.safetensors")
        click.echo(f"{name}: {profile.fingerprint}")


main()
