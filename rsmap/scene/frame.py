"""A pixel grid on the ground, and its true size there."""

import math
from dataclasses import dataclass

import numpy as np
from affine import Affine
from numpy.typing import NDArray
from rasterio import warp
from rasterio.crs import CRS
from rasterio.windows import Window

Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
Floats = NDArray[np.float64]

EARTH_RADIUS = 6378137.0
ECCENTRICITY_SQUARED = 0.00669437999014
SQUARE_METRES_PER_HECTARE = 10_000
AREA_SAMPLES = 33


@dataclass(frozen=True)
class Frame:
    """Shape, transform and CRS as one value."""

    shape: tuple[int, int]
    transform: Affine
    crs: CRS | None

    @property
    def is_south_up(self) -> bool:
        # Without a CRS, rows that count upwards are just pixel space.
        return self.crs is not None and self.transform.is_rectilinear and self.transform.e > 0

    def north_up(self) -> "Frame":
        flip = Affine(1, 0, 0, 0, -1, self.shape[0])
        return Frame(self.shape, self.transform @ flip, self.crs) if self.is_south_up else self

    def crop(self, window: Window) -> "Frame":
        shift = Affine.translation(window.col_off, window.row_off)
        return Frame((window.height, window.width), self.transform @ shift, self.crs)

    def covers_same_ground(self, other: "Frame", slack: float = 0.1) -> bool:
        """Whether both have the same corners, to `slack` of these pixels, at whatever resolution."""
        (height, width), to_own = other.shape, ~self.transform @ other.transform
        corners = [to_own @ corner for corner in ((0, 0), (width, 0), (0, height))]
        own = [(0, 0), (self.shape[1], 0), (0, self.shape[0])]
        return self.crs == other.crs and np.allclose(corners, own, rtol=0, atol=slack)

    def pixel_size(self) -> tuple[float, float] | None:
        """Metres on the ground, down and across, at the centre."""
        if self.crs is None:
            return None
        down, across = _steps(self.transform, self.crs, np.array([self.shape[0] / 2]), np.array([self.shape[1] / 2]))
        return round(float(np.linalg.norm(down)), 6), round(float(np.linalg.norm(across)), 6)


def is_on_earth(crs: CRS | None) -> bool:
    return crs is not None and (crs.is_geographic or crs.is_projected)


def cell_areas(transform: Affine, shape: tuple[int, int], crs: CRS | None) -> NDArray[np.float32] | None:
    """True hectares per cell, broadcastable to `shape`. None in pixel space."""
    if crs is None:
        return None
    # The scale of a projection changes slowly, so a coarse lattice is measured and interpolated.
    rows, cols = (
        np.linspace(0, side - 1, min(side, AREA_SAMPLES if i else 8 * AREA_SAMPLES)) for i, side in enumerate(shape)
    )
    at_row, at_col = np.meshgrid(rows + 0.5, cols + 0.5, indexing="ij")
    lattice = _hectares(transform, crs, at_row.ravel(), at_col.ravel()).reshape(at_row.shape)
    by_row = np.stack([np.interp(np.arange(shape[0]), rows, column) for column in lattice.T], axis=1)
    if np.allclose(lattice, lattice[:, :1], rtol=1e-6, atol=0):
        return by_row[:, :1].astype(np.float32)
    weights = np.stack([np.interp(np.arange(shape[1]), cols, unit) for unit in np.eye(len(cols))])
    return by_row.astype(np.float32) @ weights.astype(np.float32)


def _hectares(transform: Affine, crs: CRS, rows: Floats, cols: Floats) -> Floats:
    down, across = _steps(transform, crs, rows, cols)
    areas: Floats = np.linalg.norm(np.cross(down, across), axis=1) / SQUARE_METRES_PER_HECTARE
    return np.nan_to_num(areas)


def _steps(transform: Affine, crs: CRS, rows: Floats, cols: Floats) -> tuple[Floats, Floats]:
    """One pixel down and one across, as vectors in metres from the Earth's centre, which has no antimeridian."""
    half = 0.05
    a, b, c, d, e, f = transform[:6]
    up, down, left, right = (
        _geocentric(crs, a * x + b * y + c, d * x + e * y + f)
        for y, x in ((rows - half, cols), (rows + half, cols), (rows, cols - half), (rows, cols + half))
    )
    return (down - up) / (2 * half), (right - left) / (2 * half)


def _geocentric(crs: CRS, xs: Floats, ys: Floats) -> Floats:
    try:
        lon, lat = np.radians(warp.transform(crs, "EPSG:4326", xs, ys))
    except Exception:  # GDAL's error classes are private. The corners of a world map lie off the Earth.
        if len(xs) == 1:
            return np.full((1, 3), math.nan)
        return np.concatenate(
            [_geocentric(crs, x, y) for x, y in zip(*(np.array_split(v, 2) for v in (xs, ys)), strict=True)]
        )
    with np.errstate(invalid="ignore"):
        radius = EARTH_RADIUS / np.sqrt(1 - ECCENTRICITY_SQUARED * np.sin(lat) ** 2)
        ring = radius * np.cos(lat)
        return np.stack([ring * np.cos(lon), ring * np.sin(lon), radius * (1 - ECCENTRICITY_SQUARED) * np.sin(lat)], 1)
