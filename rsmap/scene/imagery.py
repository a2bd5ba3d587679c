"""The stored values of the chosen bands, and where the file itself says that they are valid."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rsmap.scene.frame import Flags, Indices
from rsmap.scene.layer import Layer


@dataclass(frozen=True)
class Imagery:
    layers: tuple[Layer, ...]
    nodata: tuple[float | None, ...]
    masks: tuple[Layer, ...] = ()
    """Alpha bands and GDAL masks, in which 0 is invalid."""
    blanks: tuple[float, ...] = ()
    """Untagged values that mean nodata when every band has them."""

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
        is_marked = 0 in self.blanks or self.masks or None not in self.nodata
        return bool(is_marked) and all(layer.is_unwritten(rows, cols) for layer in self.layers)

    def read(self, rows: Indices, cols: Indices, level: int) -> tuple[list[NDArray[Any]], Flags]:
        bands = [band for layer in self.layers for band in layer.read(rows, cols, level)]
        valid = np.ones(bands[0].shape, bool)
        for mask in self.masks:
            valid &= mask.read(rows, cols, level)[0] > 0
        # Dark water is 0, and a red roof 255, in single bands: such a value is nodata only in all bands at once.
        blanks = set(self.blanks)
        for band, nodata in zip(bands, self.nodata, strict=True):
            if band.dtype.kind == "f":
                valid &= np.isfinite(band)
            if nodata is None or math.isnan(nodata):
                continue
            if 0 <= nodata <= 255:
                blanks.add(nodata)
            else:
                valid &= band != _typed(nodata, band)
        for blank in blanks:
            differs = bands[0] != _typed(blank, bands[0])
            for band in bands[1:]:
                differs |= band != _typed(blank, band)
            valid &= differs
        return bands, valid


def _typed(nodata: float, band: NDArray[Any]) -> Any:
    """The value in the band's own type: a tag's decimals seldom hit a float32 exactly."""
    if band.dtype.kind != "f":
        return int(nodata) if float(nodata).is_integer() else nodata
    limits = np.finfo(band.dtype)
    return band.dtype.type(np.clip(nodata, float(limits.min), float(limits.max)))
