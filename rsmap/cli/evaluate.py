"""`rsmap evaluate`: score a map against reference data, or a method on chips."""

from pathlib import Path
from typing import Any

import click

from rsmap.cli.options import GroupedCommand, settings_options
from rsmap.cli.progress import show_progress
from rsmap.settings import Settings

PATH = click.Path(path_type=Path)


def _counts(context: click.Context, parameter: click.Parameter, text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(part) for part in text.split(",")]
    except ValueError:
        raise click.BadParameter("give whole numbers with commas between them, such as 0,1,4") from None


@click.command(cls=GroupedCommand)
@click.argument("source", metavar="RESULT|CHIPS", type=PATH)
@click.option("--reference", type=PATH, metavar="FILE", help="A class raster, or labelled points or polygons.")
@click.option("--field", metavar="COLUMN", help="The column of the reference that holds the class. By default `class`.")
@click.option("--mapping", metavar="PAIRS|FILE", help="What the labels mean: 1=trees,2=shrubland+grassland,9=ignore.")
@click.option("--per-class", type=int, metavar="N", help="Draw this many chips from each folder.")
@click.option("--ablate", is_flag=True, help="Also score each stage of OATS-RS, added one at a time.")
@click.option(
    "--withhold", metavar="A,B|SHARE", help="Test novelty: keep these classes, or a share, from the ontology."
)
@click.option("--unknown", type=PATH, metavar="CHIPS", help="Test novelty: these chips are all novel.")
@click.option("--shots", callback=_counts, metavar="N,N", help="Examples a known class.  [default: 0,1,2,4,8]")
@click.option("--trials", type=int, metavar="N", help="Draws of the withheld classes and the shots.  [default: 3]")
@click.option(
    "-o", "--output", type=PATH, metavar="DIR", help="For the JSON and plots. By default ./<name>_evaluation."
)
@click.option("--overwrite", is_flag=True, help="Replace an earlier evaluation.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON, and write files only with -o.")
@settings_options(
    "Classes", "patch", "Method", "coverage", "max_risk", "Compute", without=("examples_field", "smooth", "chunk")
)
def evaluate(
    source: Path, output: Path | None, overwrite: bool, as_json: bool, settings: Settings, **options: Any
) -> None:
    """Score a result folder against reference data, or a method on a folder of chips per class.

    \b
      rsmap evaluate scene_rsmap --reference truth.tif --mapping 1=trees,2=water
      rsmap evaluate EuroSAT --ontology eurosat --profile none --ablate
      rsmap evaluate EuroSAT --ontology eurosat --withhold 0.3
    """
    from rsmap import evaluation
    from rsmap.evaluation.result import check_free

    folder = output or (None if as_json else Path(f"{source.resolve().name}_evaluation"))
    if folder:
        check_free(folder, overwrite)
    with show_progress() as progress:
        result = evaluation.evaluate(source, progress=progress, **options, **settings.model_dump())
    click.echo(result.to_json() if as_json else str(result))
    if folder:
        result.save(folder, overwrite)
        click.echo(f"\nWrote {folder}", err=True)
