"""A result folder against reference data."""

import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.errors import NotGeoreferencedWarning
from rasterio.features import rasterize

from rsmap.errors import EvaluationError
from rsmap.evaluation.areas import adjusted_areas
from rsmap.evaluation.legend import CodeMapping, match_legend, read_mapping
from rsmap.evaluation.metrics import Ints, Samples, measure
from rsmap.evaluation.reference import read_reference
from rsmap.examples import Footprint, read_labels
from rsmap.ontology import Ontology
from rsmap.outputs import ACCEPTED, NOVEL, ResultFolder

BLOCKS = 100


def evaluate_map(folder: Path, path: Path, field: str | None, mapping: CodeMapping, seed: int) -> dict[str, Any]:
    """Score each reference sample against the cell that it lies in."""
    targets = read_mapping(mapping)
    run = ResultFolder(folder).read_run()
    ontology = Ontology.model_validate({key: value for key, value in run["ontology"].items() if key != "fingerprint"})
    (top3, footprint), (confidence, _), (abstain, _) = (
        _read(folder, name) for name in ("top3", "confidence", "abstain")
    )
    reference = read_reference(path, field, footprint, keep_zero="0" in targets)

    inside = (reference.col >= 0) & (reference.col < footprint.shape[1])
    inside &= (reference.row >= 0) & (reference.row < footprint.shape[0])
    row, col, value = (
        reference.row[inside].astype(np.intp),
        reference.col[inside].astype(np.intp),
        reference.value[inside],
    )
    legend = match_legend((reference.values[one] for one in np.unique(value)), targets, ontology, path)
    truth = np.array([legend.of_value.get(one, -1) for one in reference.values], np.intp)[value]
    left_out = {"outside the map": int((~inside).sum())} if reference.is_points else {}
    kept = np.ones(len(truth), bool)
    for reason, unfit in (
        ("ignored", truth < 0),
        ("on nodata", top3[0, row, col] == 0),
        ("served as examples", _example_cells(folder, run, footprint)[row, col]),
    ):
        left_out[reason] = int((kept & unfit).sum())
        kept &= ~unfit
    left_out = {reason: count for reason, count in left_out.items() if count}
    if not kept.any():
        why = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items()) or "no label lies on it"
        raise EvaluationError(f"{path} leaves nothing to score the map with ({why}); give other reference data")

    row, col = row[kept], col[kept]
    index = np.full(max(ontology.codes) + 1, -1)
    index[list(ontology.codes)] = legend.of_class
    state = abstain[0, row, col]
    block = None if reference.is_points else _blocks(row, col)
    samples = Samples(truth[kept], index[top3[:, row, col]], confidence[0, row, col], state == ACCEPTED, block)
    report = {
        "result": str(folder),
        "reference": str(path),
        "ontology": ontology.name,
        "mapping": legend.describe(),
        "left_out": left_out,
        "novel_share": (state == NOVEL).mean(),
    } | measure(samples, legend.names, legend.parents, seed)
    if reference.is_points:
        area = {one["code"]: one["area"] for one in run["classes"]}
        mapped = np.bincount(legend.of_class, [area[code] for code in ontology.codes]).astype(float)
        report["areas"] = adjusted_areas(
            np.array(report["confusion"]), mapped, legend.names, run["summary"]["area_unit"]
        )
    return report


def _read(folder: Path, name: str) -> tuple[NDArray[Any], Footprint]:
    path = folder / f"{name}.tif"
    with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning), rasterio.open(path) as raster:
        return raster.read(), Footprint(raster.shape, raster.transform, raster.crs)


def _example_cells(folder: Path, run: dict[str, Any], footprint: Footprint) -> NDArray[np.bool_]:
    """The cells that an example touches. review.gpkg holds a copy of each, whatever has become of its own file."""
    if not (run["examples"] or {}).get("points"):
        return np.zeros(footprint.shape, bool)
    if not (review := folder / "review.gpkg").is_file():
        raise EvaluationError(
            f"{review} is gone, so the examples cannot be left out of the score; run classify again with --overwrite"
        )
    layers = [footprint.in_pixels(footprint.project(layer.shapes)) for layer in read_labels(review, None)]
    shapes = [shape for layer in layers for shape in layer if shape is not None]
    return np.asarray(rasterize(shapes, footprint.shape, all_touched=True, dtype="uint8"), bool)


def _blocks(row: Ints, col: Ints) -> Ints:
    """Squares of whole cells, about BLOCKS of them over the extent of the samples."""
    row, col = row - row.min(), col - col.min()
    side = math.ceil(math.sqrt((row.max() + 1) * (col.max() + 1) / BLOCKS))
    return np.asarray(row // side * (col.max() // side + 1) + col // side)
