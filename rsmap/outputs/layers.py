"""The rasters of a result, in memory."""

from dataclasses import dataclass

import numpy as np
from affine import Affine
from numpy.typing import NDArray
from rasterio.crs import CRS

from rsmap.scene import Scene

ACCEPTED, UNSURE, NOVEL, NODATA = 0, 1, 2, 255


@dataclass(frozen=True)
class Layers:
    """Arrays of shape (rows, cols) on one grid of cells."""

    classes: NDArray[np.unsignedinteger]
    """Class codes; 0 is nodata."""
    confidence: NDArray[np.float32]
    """NaN is nodata."""
    abstain: NDArray[np.uint8]
    """ACCEPTED, UNSURE, NOVEL or NODATA."""
    ood: NDArray[np.float32]
    """NaN is nodata."""
    top3: NDArray[np.unsignedinteger]
    """(3, rows, cols) class codes; 0 is none."""
    unobserved: NDArray[np.bool_]
    """Cells under cloud, whatever the legend."""
    cover: NDArray[np.floating]
    """The share of each cell that holds valid pixels, so that overhang and collars add no area."""
    transform: Affine
    crs: CRS | None

    @property
    def shape(self) -> tuple[int, int]:
        rows, cols = self.classes.shape
        return rows, cols


def cell_pixels(layers: Layers, scene: Scene) -> tuple[float, float]:
    """A cell's width and height in scene pixels. The two grids share their top-left corner."""
    relative = ~scene.transform @ layers.transform
    return relative.a, relative.e
