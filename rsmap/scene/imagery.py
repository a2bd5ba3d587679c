"""The stored values of the chosen bands, and where the file itself says that they are valid."""

import math
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rsmap.scene.frame import Flags, Frame, Indices
from rsmap.scene.layer import Layer, on_frame
from rsmap.scene.product import Band

SAMPLE_SIDE = 384
READ_WHOLE_PIXELS = 1 << 22
SPOTS = 6
SOLID = 5
"""Black this many sampled pixels square, on the scene's edge, is a collar and no shadow."""


@dataclass(frozen=True)
class Imagery:
    layers: tuple[Layer, ...]
    nodata: tuple[float | None, ...]
    masks: tuple[Layer, ...] = ()
    """Alpha bands and GDAL masks, in which 0 is invalid."""
    black_is_nodata: bool = False

    @property
    def overviews(self) -> tuple[int, ...]:
        """The levels that every layer has."""
        shared = set.intersection(*(set(layer.raster.overviews) for layer in self.layers))
        same_size = all(layer.raster.frame.shape == layer.shape for layer in self.layers)
        return (1, *sorted(shared)) if same_size else (1,)

    def level_for(self, step: float) -> int:
        return max(level for level in self.overviews if level <= max(step, 1))

    def is_unwritten(self, rows: Indices, cols: Indices) -> bool:
        """Whether the ground is known to be empty without decoding it."""
        is_marked = self.black_is_nodata or self.masks or None not in self.nodata
        return bool(is_marked) and all(layer.is_unwritten(rows, cols) for layer in self.layers)

    def read(self, rows: Indices, cols: Indices, level: int) -> tuple[list[NDArray[Any]], Flags]:
        bands = [band for layer in self.layers for band in layer.read(rows, cols, level)]
        valid = np.ones(bands[0].shape, bool)
        for mask in self.masks:
            valid &= mask.read(rows, cols, level)[0] > 0
        # Dark water is 0, and a white roof 255, in single bands: such a value is nodata only in all bands at once.
        in_all = {0.0} if self.black_is_nodata else set()
        for band, nodata in zip(bands, self.nodata, strict=True):
            if band.dtype.kind == "f":
                valid &= np.isfinite(band)
            if nodata == 0 or (nodata is not None and band.dtype == np.uint8):
                in_all.add(nodata)
            elif nodata is not None and not math.isnan(nodata):
                valid &= band != _typed(nodata, band)
        for nodata in in_all:
            differs = bands[0] != int(nodata)
            for band in bands[1:]:
                differs |= band != int(nodata)
            valid &= differs
        return bands, valid


@dataclass(frozen=True)
class Survey:
    """The imagery with its validity settled, and a sample of it at `rows` by `cols`."""

    imagery: Imagery
    values: NDArray[Any]
    valid: Flags
    rows: list[Indices]
    cols: list[Indices]
    evidence: tuple[str, ...]


def survey(bands: tuple[Band, ...], frame: Frame) -> Survey:
    """Sample the scene evenly, without reading all of a large one, and decide what marks its invalid pixels."""
    groups = [list(group) for _, group in groupby(bands, lambda band: (band.raster.opening, band.header.dtype))]
    layers = tuple(on_frame(group[0].raster, tuple(band.index for band in group), frame) for group in groups)
    first = layers[0]
    masks = tuple(replace(layer, indexes=(0,)) for layer in layers if layer.raster.has_mask)
    imagery = Imagery(layers, tuple(band.header.nodata for band in bands), masks)
    evidence = [f"nodata {value:g}" for value in set(imagery.nodata) if value is not None] + ["the file's mask"] * bool(
        masks
    )

    step = math.sqrt(frame.shape[0] * frame.shape[1]) / SAMPLE_SIDE
    is_large = frame.shape[0] * frame.shape[1] > READ_WHOLE_PIXELS
    level = imagery.level_for(step) if is_large else 1
    rows, cols = (_spots(side) if is_large and level == 1 else [_evenly(side, step)] for side in frame.shape)
    values, valid = _sample(imagery, rows, cols, level)
    if len(rows) * len(cols) > 1 and (valid & values.any(axis=0)).mean() < 0.05:
        rows, cols = ([_evenly(side, step)] for side in frame.shape)
        values, valid = _sample(imagery, rows, cols, level)

    alphas = [number for number, header in enumerate(first.raster.bands, 1) if header.colour == "alpha"]
    if alphas and alphas[0] not in first.indexes:
        alpha = replace(first, indexes=(alphas[0],))
        opacity = np.block([[alpha.read(down, across, level)[0] for across in cols] for down in rows])
        if _is_transparency(opacity, values):
            imagery, valid = replace(imagery, masks=(*masks, alpha)), valid & (opacity > 0)
            evidence.append("the alpha band")
        else:
            evidence.append(f"band {alphas[0]} is tagged alpha but varies like near infrared: ignored")

    black = valid & ~values.any(axis=0)
    # Zero in every band is no measurement, but a rendering may clip shadows to it.
    is_measured = values.dtype != np.uint8 and values[:, valid].max(initial=0) > 255
    if 0 not in imagery.nodata and (is_measured or first.raster.warped or (not imagery.masks and _has_collar(black))):
        imagery, valid = replace(imagery, black_is_nodata=True), valid & ~black
        evidence.append("0 in all bands" if is_measured else "an untagged black collar")
    return Survey(imagery, values, valid, rows, cols, tuple(evidence))


def _sample(imagery: Imagery, rows: list[Indices], cols: list[Indices], level: int) -> tuple[NDArray[Any], Flags]:
    parts = [[imagery.read(down, across, level) for across in cols] for down in rows]
    values = np.block([[np.stack(bands) for bands, _ in line] for line in parts])
    return values, np.block([[valid for _, valid in line] for line in parts])


def _evenly(side: int, step: float) -> Indices:
    return np.linspace(0, side - 1, min(side, max(2, round(side / step)))).round().astype(np.intp)


def _spots(side: int) -> list[Indices]:
    """Short runs from edge to edge. Each starts on a multiple of its length, so that it lies in one tile."""
    length = 128
    starts = np.unique(np.linspace(0, side - 1, SPOTS).astype(np.intp) // length * length)
    return [np.arange(start, min(start + length, side), 2) for start in starts]


def _is_transparency(opacity: NDArray[Any], values: NDArray[Any]) -> bool:
    shown = opacity[opacity > 0]
    if not shown.size:
        return not values.any()
    return bool(shown.max() >= 255 or shown.min() == shown.max()) and bool((shown == shown.max()).mean() > 0.5)


def _has_collar(black: Flags) -> bool:
    """Whether black runs along a good part of an edge, or fills a corner."""
    edges = (black, black[::-1], black.T, black.T[::-1])
    return any(edge[0].mean() > 0.25 or edge[:SOLID, :SOLID].all() or edge[:SOLID, -SOLID:].all() for edge in edges)


def _typed(nodata: float, band: NDArray[Any]) -> Any:
    """The value in the band's own type: a tag's decimals seldom hit a float32 exactly."""
    if band.dtype.kind != "f":
        return int(nodata) if nodata.is_integer() else nodata
    limits = np.finfo(band.dtype)
    return band.dtype.type(np.clip(nodata, float(limits.min), float(limits.max)))
