"""`rsmap classify`."""

import time
from pathlib import Path

import click

from rsmap.cli.options import GroupedCommand, settings_options
from rsmap.cli.progress import show_progress
from rsmap.settings import Settings


@click.command(cls=GroupedCommand)
@click.argument("scene")
@click.option("-o", "--output", type=click.Path(file_okay=False, path_type=Path), metavar="DIR",
              help="The result folder.  [default: ./<scene>_rsmap]")  # fmt: skip
@click.option("--overwrite", is_flag=True, help="Replace a result that was made with other settings.")
@click.option("-q", "--quiet", is_flag=True, help="Show no progress and no summary.")
@settings_options()
def classify(scene: str, output: Path | None, overwrite: bool, quiet: bool, settings: Settings) -> None:
    """Map one scene: a raster file or URL, a folder of band files, a product or a STAC item.

    \b
      rsmap classify scene.tif
      rsmap classify scene.tif --ontology "water,forest,solar farm"
      rsmap classify scene.tif --examples scene_rsmap/review.gpkg --overwrite
    """
    start = time.perf_counter()
    from rsmap.cli.summary import summary_lines
    from rsmap.pipeline import classify_scene, open_executor, plan_scene, prepare_job

    plan = plan_scene(prepare_job(settings), scene)
    folder = output or Path(f"{plan.scene.name}_rsmap")
    with open_executor(settings) as executor, show_progress(quiet) as progress:
        outcome = classify_scene(plan, folder, executor, overwrite, progress)
    if outcome.up_to_date:
        click.echo(f"{folder} is up to date.")
    elif not quiet:
        click.echo("\n".join(summary_lines(outcome.run, folder, time.perf_counter() - start)))
