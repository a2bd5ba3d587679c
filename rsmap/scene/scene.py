"""A scene that is ready to be read, from any thread or process."""

import copy
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any

import numpy as np
from affine import Affine
from rasterio.crs import CRS
from rasterio.windows import Window

from rsmap.scene.frame import Bytes, Flags, Indices
from rsmap.scene.imagery import Imagery
from rsmap.scene.masks import Aoi, Mask
from rsmap.scene.tone import Tone
from rsmap.scene.water import Water

if TYPE_CHECKING:
    import xarray


@dataclass(frozen=True)
class Pixels:
    rgb: Bytes
    """(3, h, w), black where not valid."""
    valid: Flags
    cloud: Flags
    """Where the scene's own mask is the reason that a pixel is not valid."""

    @classmethod
    def empty(cls, height: int, width: int) -> "Pixels":
        return cls(np.zeros((3, height, width), np.uint8), *np.zeros((2, height, width), bool))


@dataclass(frozen=True)
class Scene:
    """Imagery as 8-bit colour on a grid with north up, unless the file is rotated."""

    name: str
    source: str
    fingerprint: str
    shape: tuple[int, int]
    transform: Affine
    crs: CRS | None
    pixel_size: tuple[float, float] | None
    """True metres, down and across."""
    acquired: datetime | None
    imagery: Imagery = field(repr=False)
    tone: Tone = field(repr=False)
    water: Water | None = field(repr=False)
    mask: Mask | None = field(repr=False)
    aoi: Aoi | None = field(repr=False)
    decisions: dict[str, Any] = field(repr=False)

    @property
    def origin(self) -> tuple[int, int]:
        """Where an area of interest has cropped the file."""
        return (self.aoi.window.row_off, self.aoi.window.col_off) if self.aoi else (0, 0)

    @property
    def tile(self) -> tuple[int, int]:
        """The pieces that the file is decoded in. Strips are as wide as the scene."""
        return self.imagery.layers[0].raster.tile

    @property
    def has_cloud_mask(self) -> bool:
        return self.mask is not None and self.mask.kind != "plain"

    def describe(self) -> dict[str, Any]:
        """What was decided about the scene and from which evidence, fit for JSON."""
        return copy.deepcopy(self.decisions)

    def read(self, window: Window, out_shape: tuple[int, int] | None = None) -> Pixels:
        """A window, which may reach past the edges, sampled to `out_shape` if that is given."""
        height, width = out_shape or (int(window.height), int(window.width))
        rows = np.floor(window.row_off + (np.arange(height) + 0.5) * window.height / height).astype(np.intp)
        cols = np.floor(window.col_off + (np.arange(width) + 0.5) * window.width / width).astype(np.intp)
        return self.read_at(rows, cols, self.imagery.level_for(min(window.height / height, window.width / width)))

    def overview(self, max_side: int) -> Pixels:
        """The whole scene, no longer than `max_side` pixels."""
        shrink = min(1, max_side / max(self.shape))
        height, width = (max(1, round(side * shrink)) for side in self.shape)
        return self.read(Window(0, 0, self.shape[1], self.shape[0]), (height, width))

    def read_at(self, rows: Indices, cols: Indices, level: int = 1) -> Pixels:
        """The pixels at evenly spaced rows and columns, from the overview that is `level` times coarser."""
        down, across = self._inside(rows, cols)
        inside = self._read_inside(rows[down] + self.origin[0], cols[across] + self.origin[1], level)
        if inside and inside.valid.shape == (len(rows), len(cols)):
            return inside
        pixels = Pixels.empty(len(rows), len(cols))
        if inside:
            pixels.rgb[:, down, across] = inside.rgb
            pixels.valid[down, across] = inside.valid
            pixels.cloud[down, across] = inside.cloud
        return pixels

    def water_at(self, rows: Indices, cols: Indices, step: int) -> Flags | None:
        """Where infrared shows water, at rows and columns `step` apart. None if the scene has no such bands."""
        if self.water is None:
            return None
        (down, across), water = self._inside(rows, cols), np.zeros((len(rows), len(cols)), bool)
        if water[down, across].size:
            water[down, across] = self.water.read(rows[down] + self.origin[0], cols[across] + self.origin[1], step)
        return water

    def to_dataarray(self, chunk: int = 2048) -> "xarray.DataArray":
        """The rendered scene as a lazy (band, y, x) array with its georeferencing. 0 is nodata."""
        from rsmap.scene.arrays import to_dataarray

        return to_dataarray(self, chunk)

    def _inside(self, rows: Indices, cols: Indices) -> tuple[slice, slice]:
        return slice(*np.searchsorted(rows, (0, self.shape[0]))), slice(*np.searchsorted(cols, (0, self.shape[1])))

    def _read_inside(self, rows: Indices, cols: Indices, level: int) -> Pixels | None:
        if not len(rows) or not len(cols):
            return None
        wanted = self.aoi.contains(rows, cols) if self.aoi else None
        if (wanted is not None and not wanted.any()) or self.imagery.is_unwritten(rows, cols):
            return None
        bands, valid = self.imagery.read(rows, cols, level)
        if wanted is not None:
            valid &= wanted
        if not valid.any():
            return None
        cloud = np.zeros(valid.shape, bool)
        if self.mask:
            left_out, cloud = self.mask.read(rows, cols)
            cloud &= valid
            valid &= ~left_out
        rgb = self.tone.render(bands)
        if not valid.all():
            rgb *= valid
        return Pixels(rgb, valid, cloud)
