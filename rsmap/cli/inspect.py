"""`rsmap inspect`: how a scene will be read and why, without loading a model."""

import json
import math
from pathlib import Path
from typing import Any

import click

from rsmap.cli.options import GroupedCommand, settings_options
from rsmap.errors import OutputError, UsageError
from rsmap.paths import replacing
from rsmap.settings import Settings

READ_WHOLE_PIXELS = 1 << 26
GLANCE_SIDE = 16

# With the default model.
STORED_BYTES_PER_PATCH = 50_000
RESULT_BYTES_PER_PATCH = 1_000
BASE_MEMORY_BYTES = 1.5e9
MEMORY_BYTES_PER_PATCH = 6_000


@click.command(cls=GroupedCommand)
@click.argument("scene")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option(
    "--preview",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.png",
    help="Draw what the model will see. Only an earlier preview is replaced.",
)
@settings_options("ontology", "patch", "stride", "Reading")
def inspect(scene: str, as_json: bool, preview: Path | None, settings: Settings) -> None:
    """Say how SCENE will be read and why, without loading a model.

    \b
      rsmap inspect scene.tif --preview look.png
      rsmap inspect stack.tif --bands 3,2,1 --json
    """
    from rsmap.ontology import load_ontology
    from rsmap.scene import open_scene, plan_grid
    from rsmap.scene.preview import PREVIEW_SIDE, draw_model_view

    if preview:
        _check_preview(preview)
    ontology = load_ontology(settings.ontology, settings.classes)
    opened = open_scene(scene, settings)
    grid = plan_grid(opened, settings.patch, settings.stride, preferred=ontology.patch, pixel_range=ontology.pixel_size)
    is_quick = math.prod(opened.shape) / max(opened.imagery.overviews) ** 2 <= READ_WHOLE_PIXELS
    overview = opened.overview(PREVIEW_SIDE if preview or is_quick else GLANCE_SIDE)
    report = opened.describe()
    report["validity"] |= {"valid_share": overview.valid.mean().round(3), "cloud_share": overview.cloud.mean().round(3)}
    patches = math.prod(grid.shape)
    encoded = grid.count_touching(overview.valid)
    report["grid"] = {"patch": grid.patch, "stride": grid.stride, "shape": grid.shape, "patches": patches}
    report["estimate"] = {
        "patches_to_encode": encoded,
        "memory_bytes": int(BASE_MEMORY_BYTES + patches * MEMORY_BYTES_PER_PATCH),
        "disk_bytes": encoded * (STORED_BYTES_PER_PATCH + RESULT_BYTES_PER_PATCH),
    }
    if preview:
        _save(draw_model_view(opened, grid, overview), preview)
    click.echo(json.dumps(report, indent=2) if as_json else _as_text(report))


def _check_preview(path: Path) -> None:
    from PIL import Image

    if path.suffix.lower() != ".png":
        raise UsageError(f"--preview {path}: give a name that ends in .png")
    if path.exists():
        try:
            with Image.open(path) as old:
                is_ours = old.info.get("Software") == "rsmap inspect"
        except (OSError, Image.DecompressionBombError):
            is_ours = path.stat().st_size == 0
        if not is_ours:
            raise UsageError(f"--preview {path} exists and is no earlier preview; choose another name")


def _save(picture: Any, path: Path) -> None:
    from PIL.PngImagePlugin import PngInfo

    notes = PngInfo()
    notes.add_text("Software", "rsmap inspect")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as temporary:
            picture.save(temporary, pnginfo=notes, compress_level=3)
    except OSError as error:
        raise OutputError(f"{path} cannot be written ({error.strerror}); choose another --preview") from None


def _as_text(report: dict[str, Any]) -> str:
    from rich.filesize import decimal

    bands, radiometry, validity, geometry, grid, estimate = (
        report[key] for key in ("bands", "radiometry", "validity", "geometry", "grid", "estimate")
    )
    about = [report["kind"], report["sensor"], report["acquired"] and report["acquired"][:10]]
    ranges = dict.fromkeys(
        f"{low:.5g} to {high:.5g}" for low, high in zip(radiometry["black"], radiometry["white"], strict=True)
    )
    metres = f" of {_pair(geometry['pixel_size'], '.3g')} m" if geometry["pixel_size"] else ""
    crs = geometry["crs"] or "no CRS"
    cloud = f", {validity['cloud_share']:.0%} masked cloud" if validity["cloud_share"] else ""
    water = ("from colour alone", "infrared needs NIR and SWIR reflectance, and neither --bands nor --range")
    if report["water"]:
        water = (f"also from {', '.join(report['water']['bands'])}", "green, near and short-wave infrared")
    rows = {
        "Scene": (report["source"], ", ".join(filter(None, about))),
        "Bands": (", ".join(bands["used"]), f"from {bands['evidence']}"),
        "Colour": (f"black to white: {'; '.join(ranges)}", radiometry["evidence"]),
        "Water": water,
        "Valid": (
            f"{validity['valid_share']:.0%}{cloud}",
            "; ".join(validity["evidence"]) or "nothing is marked invalid",
        ),
        "Ground": (
            f"{_pair(geometry['shape'])} pixels{metres}, {crs if len(crs) < 30 else 'a CRS with no code'}",
            geometry["evidence"],
        ),
        "Grid": (
            f"{_pair(grid['shape'])} patches of {_pair(grid['patch'])} pixels",
            f"stride {_pair(grid['stride'])}; about {estimate['patches_to_encode']:,} to encode",
        ),
        "Cost": (
            f"about {decimal(estimate['memory_bytes'])} of memory and {decimal(estimate['disk_bytes'])} of disk",
            "with the default model",
        ),
    }
    return "\n".join(f"{title:8}{decision}\n{'':8}({evidence})" for title, (decision, evidence) in rows.items())


def _pair(values: tuple[float, float], form: str = ",") -> str:
    """Across by down."""
    return f"{values[1]:{form}} x {values[0]:{form}}"
