"""`rsmap fit`."""

from pathlib import Path

import click

from rsmap.cli.options import GroupedCommand, settings_options
from rsmap.cli.progress import show_progress
from rsmap.settings import Settings


@click.command(cls=GroupedCommand)
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option("-o", "--output", required=True, type=Path, metavar="PROFILE", help="The profile file to write.")
@click.option("--overwrite", is_flag=True, help="Replace the file if it exists.")
@settings_options("Classes", "Grid", "Method", "Reading", "Compute", without=("smooth",))
def fit(inputs: tuple[str, ...], output: Path, overwrite: bool, settings: Settings) -> None:
    """Learn a profile from scenes, folders of scenes or folders of chips, for use with --profile.

    Labels come only from --examples: the names of an input's subfolders are not read.

    \b
      rsmap fit scenes/ -o region.safetensors
      rsmap fit scene.tif --examples points.gpkg -o region.safetensors
      rsmap fit chips/ --examples chips/ --ontology eurosat -o chips.safetensors
    """
    from rsmap import api

    with show_progress() as progress:
        api.fit(inputs, output, overwrite=overwrite, config=settings, progress=progress)
    click.echo(f"Wrote {output}. Use it with --profile, and with the same --ontology and --model.")
