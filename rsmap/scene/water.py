"""Water as infrared bands show it. A muddy flood has the colour of soil, yet absorbs infrared as any water does."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rsmap.scene.bands import Choice
from rsmap.scene.frame import Flags, Frame, Indices
from rsmap.scene.imagery import Imagery
from rsmap.scene.layer import on_frame
from rsmap.scene.product import Band, Product
from rsmap.scene.sensors import Scaling, band_key, infrared_among
from rsmap.scene.survey import CROP_SLACK

LEAST_MNDWI, LEAST_NDWI = 0.2, -0.1
"""Green against short-wave infrared (Xu, 2006), and against near infrared (McFeeters, 1996)."""
MOST_NIR, MOST_SWIR = 0.2, 0.1
"""Snow and cloud can pass both indices, but are brighter."""
FLOOR = 0.001
"""Atmospheric correction leaves water a little below zero, where the indices mean nothing."""
FILL_BELOW = -0.2


@dataclass(frozen=True)
class Water:
    """Green, near infrared and short-wave infrared, with the scalings that make them reflectance."""

    imagery: Imagery
    scalings: tuple[Scaling, ...]
    names: tuple[str, ...]

    def read(self, rows: Indices, cols: Indices, step: int) -> Flags:
        """At rows and columns of the uncropped scene that lie `step` apart."""
        bands, water = self.imagery.read(rows, cols, self.imagery.level_for(step))
        reflectances: list[NDArray[Any]] = []
        for values, nodata, (scale, offset) in zip(bands, self.imagery.nodata, self.scalings, strict=True):
            reflectance = values.astype(np.float32) * scale + offset
            # A gap in one band would look as dark as water.
            water &= (values != 0) & (values != (nodata or 0)) & (reflectance > FILL_BELOW)
            reflectances.append(np.where(water, np.maximum(reflectance, FLOOR), FLOOR))
        green, nir, swir = reflectances
        water &= (green - swir > LEAST_MNDWI * (green + swir)) & (green - nir > LEAST_NDWI * (green + nir))
        return water & (nir < MOST_NIR) & (swir < MOST_SWIR)


def infrared_bands(product: Product, choice: Choice, frame: Frame) -> tuple[Band, ...]:
    """Near and short-wave infrared, from names or else from the sensor's layout. Empty unless both are certain."""
    bands, sensor = product.bands, choice.sensor
    keys = [band_key(band.name) for band in bands]
    # Bands that are just counted through have no names: the eleventh of Sentinel-2's thirteen is B10.
    is_counted = keys == [f"b{number}" for number in range(1, len(keys) + 1)]
    found: tuple[Band, ...] = ()
    if len({band.raster.opening for band in bands}) > 1 or not is_counted:
        found = tuple(bands[keys.index(key)] for key in infrared_among(keys, sensor))
    if not found and sensor and (is_counted or choice.is_by_layout):
        numbers = sensor.infrared_layouts.get(len(bands), ())
        if sensor.layouts.get(len(bands)) == tuple(band.index for band in choice.bands):
            found = tuple(bands[number - 1] for number in numbers)
    fits = all(frame.covers_same_ground(band.raster.frame.north_up(), CROP_SLACK) for band in found)
    return found if fits and len(choice.bands) == 3 else ()


def open_water(green: Band, scaling: Scaling, infrared: tuple[Band, ...], frame: Frame) -> Water | None:
    """`scaling` is the one settled on for green. It holds for bands that are stored and declared as green is."""
    bands, scalings = (green, *infrared), []
    for band in bands:
        own = scaling if band.declared == green.declared else band.declared
        if own is None or band.header.dtype != green.header.dtype:
            return None
        scalings.append(own)
    layers = tuple(on_frame(band.raster, (band.index,), frame) for band in bands)
    imagery = Imagery(layers, tuple(band.header.nodata for band in bands))
    return Water(imagery, tuple(scalings), tuple(band.title for band in bands))
