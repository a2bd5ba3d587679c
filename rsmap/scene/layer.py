"""Bands of one raster, seen on the scene's grid."""

import uuid
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rasterio.windows import Window

from rsmap.errors import SceneError
from rsmap.scene.frame import Frame, Indices
from rsmap.scene.raster import Raster

MAX_PIXELS_AT_ONCE = 1 << 23
PIECE_WIDTH = 4096


@dataclass(frozen=True)
class Layer:
    """Hides the raster's own resolution and direction: rows and columns are those of a grid of `shape`."""

    raster: Raster
    indexes: tuple[int, ...]
    shape: tuple[int, int]

    def read(self, rows: Indices, cols: Indices, level: int = 1) -> NDArray[Any]:
        """The values (bands, rows, cols) at rising rows and columns, from the overview `level` if there is one."""
        level = level if level in self.raster.overviews else 1
        rows, cols = self._own(rows, cols, level)
        # A thin sample of a large raster is taken in pieces, to keep memory flat and skip the tiles between.
        tall, wide = self.raster.tile
        piece_width = max(wide, PIECE_WIDTH)
        pieces = _pieces(cols, wide, piece_width)
        strips = _pieces(rows, tall, max(tall, MAX_PIXELS_AT_ONCE // piece_width))
        parts = [[self._gather(strip, piece, level) for piece in pieces] for strip in strips]
        values = np.block(parts) if len(strips) * len(pieces) > 1 else parts[0][0]
        return values[:, ::-1] if self.raster.frame.is_south_up else values

    def is_unwritten(self, rows: Indices, cols: Indices) -> bool:
        window = _span(*self._own(rows, cols, 1))
        return all(self.raster.is_unwritten(index, window) for index in self.indexes)

    def _own(self, rows: Indices, cols: Indices, level: int) -> tuple[Indices, Indices]:
        if self.raster.frame.is_south_up:
            rows = self.shape[0] - 1 - rows[::-1]
        own_rows, own_cols = (
            np.minimum((2 * at + 1) * own // (2 * side * level), last - 1)
            for at, own, side, last in zip(
                (rows, cols), self.raster.frame.shape, self.shape, self.raster.shape_at(level), strict=True
            )
        )
        return own_rows, own_cols

    def _gather(self, rows: Indices, cols: Indices, level: int) -> NDArray[Any]:
        values = self.raster.fetch(self.indexes, _span(rows, cols), level)
        for axis, at in ((1, rows), (2, cols)):
            if (np.diff(at) != 1).any():
                values = values.take(at - at[0], axis)
        return values


def on_frame(raster: Raster, indexes: tuple[int, ...], frame: Frame) -> Layer:
    """Bands of a raster on a north-up frame, warped only if they lie on other ground."""
    own = raster.frame.north_up()
    if frame.covers_same_ground(own) or (own.shape == frame.shape and None in (own.crs, frame.crs)):
        return Layer(raster, indexes, frame.shape)
    if own.crs is None or frame.crs is None or not raster.driver:
        raise SceneError(f"{raster.name} cannot be laid over the scene; give both a CRS, or the same size in pixels")
    warped = replace(raster, frame=frame, warped=True, overviews=(), opening=uuid.uuid4().hex)
    return Layer(warped, indexes, frame.shape)


def _pieces(at: Indices, tile: int, longest: int) -> list[Indices]:
    if at[-1] - at[0] < max(len(at), longest):
        return [at]
    return np.split(at, np.flatnonzero((np.diff(at) > max(tile, 64)) | (np.diff(at // longest) > 0)) + 1)


def _span(rows: Indices, cols: Indices) -> Window:
    return Window(int(cols[0]), int(rows[0]), int(cols[-1] - cols[0]) + 1, int(rows[-1] - rows[0]) + 1)
