"""An even sample of a scene, and what it shows about the marks for invalid pixels."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rasterio.windows import Window, subdivide

from rsmap.errors import SceneError
from rsmap.scene.frame import Flags, Frame, Indices
from rsmap.scene.imagery import Imagery
from rsmap.scene.layer import Layer, on_frame
from rsmap.scene.product import Band
from rsmap.scene.remote import is_remote

SAMPLE_SIDE = 384
READ_WHOLE_PIXELS = 1 << 22
SPOTS, SPOT_SIDE = 7, 128
"""A large scene is sampled in so many spots each way."""
ENOUGH_PIXELS = 2000
SEARCH_SIDE = 2048
CORNER = 5
CROP_SLACK = 8
"""Pixels by which bands of different resolution may differ after one crop."""


@dataclass(frozen=True)
class Lattice:
    """Runs of rows crossed with runs of columns, to be read from the overview `level`."""

    rows: list[Indices]
    cols: list[Indices]
    level: int = 1

    def values(self, layer: Layer) -> NDArray[Any]:
        return np.block([[layer.read(down, across, self.level) for across in self.cols] for down in self.rows])

    def sample(self, imagery: Imagery) -> tuple[NDArray[Any], Flags]:
        parts = [[imagery.read(down, across, self.level) for across in self.cols] for down in self.rows]
        values = np.block([[np.stack(bands) for bands, _ in line] for line in parts])
        return values, np.block([[valid for _, valid in line] for line in parts])


@dataclass(frozen=True)
class Survey:
    imagery: Imagery
    """With its validity settled."""
    lattice: Lattice
    values: NDArray[Any]
    valid: Flags
    evidence: tuple[str, ...]


def survey(bands: tuple[Band, ...], frame: Frame, window: Window, label: str) -> Survey:
    """Sample a window of the frame, without reading all of a large one."""
    imagery = _as_tagged(bands, frame)
    # A file that was cut short fails here, before any slow work.
    imagery.read(np.array([frame.shape[0] - 1]), np.array([frame.shape[1] - 1]), 1)
    lattice = _lattice(imagery, window)
    values, valid = lattice.sample(imagery)
    is_nearly_empty = _data_count(values, valid) < min(ENOUGH_PIXELS, valid.size / 50)
    if is_nearly_empty:
        lattice = _search(imagery, window, label)
        values, valid = lattice.sample(imagery)

    nodata = sorted({f"nodata {value:g}" for value in imagery.nodata if value is not None})
    evidence = nodata + ["the file's mask"] * bool(imagery.masks)
    first = imagery.layers[0]
    alphas = [number for number, header in enumerate(first.raster.bands, 1) if header.colour == "alpha"]
    if alphas and alphas[0] not in first.indexes:
        alpha = replace(first, indexes=(alphas[0],))
        opacity = lattice.values(alpha)[0]
        if _is_transparency(opacity):
            imagery, valid = replace(imagery, masks=(*imagery.masks, alpha)), valid & (opacity > 0)
            evidence.append("the alpha band")
        else:
            evidence.append(f"band {alphas[0]} is tagged alpha but is no transparency: ignored")

    for blank, reason in _untagged_blanks(imagery, frame, values, valid, is_nearly_empty):
        imagery, valid = replace(imagery, blanks=(*imagery.blanks, blank)), valid & (values != blank).any(axis=0)
        evidence.append(reason)
    return Survey(imagery, lattice, values, valid, tuple(evidence))


def _untagged_blanks(
    imagery: Imagery, frame: Frame, values: NDArray[Any], valid: Flags, is_nearly_empty: bool
) -> Iterator[tuple[float, str]]:
    """The values that mean nodata when every band has them, though no tag says so, each with the reason."""

    def everywhere(value: float) -> Flags:
        same: Flags = valid & (values == value).all(axis=0)
        return same

    present = values[:, valid]
    lowest, highest = present.min(initial=0).item(), present[present != 65535].max(initial=0).item()
    if lowest <= -9999 and everywhere(lowest).any():
        yield lowest, f"untagged nodata {lowest:g}"
    if values.itemsize > 1 and highest < 1 << 15 and everywhere(65535).any():
        yield 65535, "untagged nodata 65535"
    # Zero in every band is no measurement, but a rendering may clip its shadows to that.
    is_measured = highest > 255 or (values.dtype.kind == "f" and highest <= 2)
    has_collar = not imagery.masks and (is_nearly_empty or _is_collar(everywhere(0)))
    if 0 not in imagery.nodata and (is_measured or has_collar or imagery.layers[0].raster.is_resampled):
        yield 0, "an untagged black collar" if has_collar else "0 in all bands"
    if not is_measured and not imagery.masks and _surrounds(everywhere(255), frame):
        yield 255, "an untagged white collar"


def _as_tagged(bands: tuple[Band, ...], frame: Frame) -> Imagery:
    for band in bands:
        own = band.raster.frame.north_up()
        if frame.crs and not frame.covers_same_ground(own, slack=CROP_SLACK):
            raise SceneError(f"{band.raster.name} covers other ground than the scene's other bands; crop them alike")
    groups = [list(group) for _, group in groupby(bands, lambda band: (band.raster.opening, band.header.dtype))]
    layers = tuple(on_frame(group[0].raster, tuple(band.index for band in group), frame) for group in groups)
    masks = tuple(replace(layer, indexes=(0,)) for layer in layers if layer.raster.has_mask)
    return Imagery(layers, tuple(band.header.nodata for band in bands), masks)


def _lattice(imagery: Imagery, window: Window) -> Lattice:
    pixels = window.height * window.width
    step = math.sqrt(pixels) / SAMPLE_SIDE
    # Overviews average the extremes away, so they serve only where spots would be slow to fetch or decode.
    raster = imagery.layers[0].raster
    is_slow = is_remote(raster.path) or raster.driver.startswith("JP2")
    level = imagery.level_for(step) if pixels > READ_WHOLE_PIXELS and is_slow else 1
    if pixels > READ_WHOLE_PIXELS and level == 1:
        rows, cols = (_spots(start, stop) for start, stop in window.toranges())
    else:
        rows, cols = ([_evenly(start, stop, step)] for start, stop in window.toranges())
    return Lattice(rows, cols, level)


def _evenly(start: int, stop: int, step: float) -> Indices:
    count = min(stop - start, max(2, round((stop - start) / step)))
    return np.linspace(start, stop - 1, count).round().astype(np.intp)


def _spots(start: int, stop: int) -> list[Indices]:
    """Short runs from edge to edge. Each starts on a multiple of its length, so that it lies in one tile."""
    firsts = np.unique(np.linspace(start, stop - 1, SPOTS).astype(np.intp) // SPOT_SIDE * SPOT_SIDE)
    return [np.arange(first, min(first + SPOT_SIDE, stop), 2) for first in firsts]


def _search(imagery: Imagery, window: Window, label: str) -> Lattice:
    """Look through a nearly empty scene, pixel by pixel, until there is enough of it to judge by."""
    best, most = None, 0
    for piece in subdivide(window, SEARCH_SIDE, SEARCH_SIDE):
        rows, cols = (np.arange(start, stop) for start, stop in piece.toranges())
        if all(layer.is_unwritten(rows, cols) for layer in imagery.layers):
            continue
        values, valid = Lattice([rows], [cols]).sample(imagery)
        data = valid & values.any(axis=0)
        if (count := int(data.sum())) > most:
            step = max(1, math.isqrt(count) // SAMPLE_SIDE)
            best, most = Lattice([rows[data.any(axis=1)][::step]], [cols[data.any(axis=0)][::step]]), count
        if most > SAMPLE_SIDE**2:
            break
    if best is None:
        raise SceneError(f"{label} has no valid pixel: all are nodata, transparent or 0; check how it was exported")
    return best


def _data_count(values: NDArray[Any], valid: Flags) -> int:
    return int((valid & values.any(axis=0)).sum())


def _is_transparency(opacity: NDArray[Any]) -> bool:
    """Alpha is mostly one value, fully opaque; near infrared varies, or is dark all over, as on open sea."""
    shown = opacity[opacity > 0]
    if not shown.size:
        return False
    return bool(shown.max() >= 255 or shown.min() == shown.max() == 1) and bool((shown == shown.max()).mean() > 0.5)


def _edges(flags: Flags) -> tuple[Flags, ...]:
    """The array seen from each of its four sides."""
    return flags, flags[::-1], flags.T, flags.T[::-1]


def _is_collar(black: Flags) -> bool:
    """Whether black runs along a good part of an edge, fills a corner, or covers more than shadows do."""
    corners = [edge[:CORNER, end] for edge in _edges(black) for end in (slice(CORNER), slice(-CORNER, None))]
    on_edge = any(edge[0].mean() > 0.25 for edge in _edges(black))
    return on_edge or any(corner.all() for corner in corners) or bool(black.mean() > 0.05)


def _surrounds(white: Flags, frame: Frame) -> bool:
    """Cloud saturates a satellite's rendering too, so there white must lie all around ground that has little of it."""
    sides = sum(edge[0].mean() > 0.75 for edge in _edges(white))
    middle = white[len(white) // 4 : -len(white) // 4, white.shape[1] // 4 : -white.shape[1] // 4]
    is_fine = max(frame.pixel_size() or (0,)) < 4
    return bool(sides >= (2 if is_fine else 4) and middle.size and middle.mean() < (0.9 if is_fine else 0.02))
