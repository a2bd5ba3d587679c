"""Reference data as labelled points on a map's grid, whether it comes as a raster, polygons or points."""

import math
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from affine import Affine
from rasterio.errors import NotGeoreferencedWarning, RasterioIOError
from rasterio.features import rasterize
from rasterio.windows import Window

from rsmap.errors import EvaluationError
from rsmap.evaluation.metrics import Floats, Ints
from rsmap.examples import Footprint, read_labels

MAX_SAMPLES = 2_000_000
"""A larger raster or area of polygons is sampled on an even lattice."""
MAX_VALUES = 1000
SAMPLES_PER_CELL_SIDE = 8
RASTER_SUFFIXES = (".tif", ".tiff", ".vrt", ".jp2", ".img", ".png", ".asc", ".nc")


@dataclass(frozen=True)
class Reference:
    col: Floats
    row: Floats
    """In cells of the map. Points may lie outside it."""
    value: Ints
    """Positions in `values`."""
    values: tuple[str, ...]
    is_points: bool
    """Whether each sample was labelled on its own, and so counts as independent."""


def read_reference(path: Path, field: str | None, footprint: Footprint, keep_zero: bool) -> Reference:
    """In a raster, 0 means unlabelled unless `keep_zero`."""
    if path.suffix.lower() not in RASTER_SUFFIXES:
        return _from_vectors(path, field, footprint)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            # Overviews of a class raster are often averaged, which invents codes.
            with rasterio.open(path, OVERVIEW_LEVEL="NONE") as raster:
                return _from_raster(path, raster, footprint, keep_zero)
    except RasterioIOError as cause:
        raise EvaluationError(f"cannot read {path} ({cause.__cause__ or cause}); check the file") from cause


def _from_raster(path: Path, raster: Any, footprint: Footprint, keep_zero: bool) -> Reference:
    if raster.count - (rasterio.enums.ColorInterp.alpha in raster.colorinterp) != 1:
        raise EvaluationError(f"{path} has {raster.count} bands; a reference raster holds one band of class codes")
    if bool(raster.crs) != bool(footprint.crs):
        lacking = "the map" if raster.crs else str(path)
        raise EvaluationError(f"{lacking} has no CRS, so the reference cannot be laid on the map; assign one")
    own = Footprint(raster.shape, raster.transform, raster.crs)
    lattice = np.meshgrid(*(np.linspace(0, side, 33) for side in footprint.shape[::-1]))
    col, row = own.carry(footprint, lattice[0].ravel(), lattice[1].ravel())
    (left, right), (top, bottom) = _span(col, raster.width), _span(row, raster.height)
    if left >= right or top >= bottom:
        raise EvaluationError(f"{path} does not overlap the map; check that it is the right file, and its CRS")
    window = Window(left, top, right - left, bottom - top)
    step = max(1, math.sqrt(window.width * window.height / MAX_SAMPLES))
    shape = math.ceil(window.height / step), math.ceil(window.width / step)
    codes = raster.read(1, window=window, out_shape=shape, masked=True)
    labelled = ~np.ma.getmaskarray(codes) & np.isfinite(codes.data) & (keep_zero | (codes.data != 0))
    values, value = np.unique(codes.data[labelled], return_inverse=True)
    if len(values) > MAX_VALUES or (values % 1).any():
        raise EvaluationError(f"{path} holds measurements, not class codes; give a raster of whole-number codes")
    row, col = np.nonzero(labelled)
    col, row = left + (col + 0.5) * window.width / shape[1], top + (row + 0.5) * window.height / shape[0]
    return Reference(*footprint.carry(own, col, row), value, tuple(str(int(one)) for one in values), is_points=False)


def _span(at: Floats, side: int) -> tuple[int, int]:
    at = at[np.isfinite(at)]
    return (max(0, math.floor(at.min()) - 1), min(side, math.ceil(at.max()) + 1)) if len(at) else (0, 0)


def _from_vectors(path: Path, field: str | None, footprint: Footprint) -> Reference:
    import shapely

    layers = [layer for layer in read_labels(path, field, "--field") if layer.values]
    if not layers:
        raise EvaluationError(f"no row of {path} has a class; fill some in, or name another column with --field")
    values, value = np.unique([one for layer in layers for one in layer.values], return_inverse=True)
    shapes = np.concatenate([footprint.in_pixels(footprint.project(layer.shapes)) for layer in layers])
    shapes, owner = shapely.get_parts(shapes, return_index=True)
    value, touching = value[owner], shapely.intersects(shapes, footprint.box)
    if not touching.any():
        raise EvaluationError(f"nothing in {path} lies on the map: {footprint.why_missed(layers[0].shapes)}")
    is_point = shapely.get_dimensions(shapes) == 0
    xy, owner = shapely.get_coordinates(shapes[is_point], return_index=True)
    parts = [(xy[:, 0], xy[:, 1], value[is_point][owner])]
    if (spread := touching & ~is_point).any():
        parts.append(_lattice(shapes[spread], value[spread], footprint))
    col, row, value = map(np.concatenate, zip(*parts, strict=True))
    return Reference(col, row, value, tuple(map(str, values)), is_points=not spread.any())


def _lattice(shapes: Any, value: Ints, footprint: Footprint) -> tuple[Floats, Floats, Ints]:
    """Evenly spaced points inside polygons and along lines. Where polygons overlap, the smaller one counts."""
    import shapely

    left, top, right, bottom = shapely.total_bounds(shapes)
    (left, right), (top, bottom) = (
        _span(np.array(ends), side)
        for ends, side in zip(((left, right), (top, bottom)), footprint.shape[::-1], strict=True)
    )
    # The lattice is bounded by the samples that it yields, and by its own size, so that scattered plots stay sharp.
    extent = (right - left) * (bottom - top)
    covered = min(shapely.area(shapes).sum(), extent)
    step = max(1 / SAMPLES_PER_CELL_SIDE, math.sqrt(max(covered, extent / 25) / MAX_SAMPLES))
    order = np.argsort(-shapely.area(shapes), kind="stable")
    burnt = rasterize(
        zip(shapes[order], value[order] + 1, strict=True),
        (math.ceil((bottom - top) / step), math.ceil((right - left) / step)),
        transform=Affine(step, 0, left, 0, step, top),
        dtype="int32",
    )
    row, col = np.nonzero(burnt)
    return left + (col + 0.5) * step, top + (row + 0.5) * step, burnt[row, col] - 1
