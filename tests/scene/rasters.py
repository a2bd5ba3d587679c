"""Rasters for tests."""

from functools import cache

import numpy as np
import rasterio
from rasterio.transform import from_origin
from rasterio.windows import Window

from rsmap.paths import bundled
from rsmap.scene import open_scene
from rsmap.settings import ReadSettings

UTM = "EPSG:32633"
GRID = from_origin(500_000, 5_000_000, 10, 10)
S2 = ("B04", "B03", "B02")


@cache
def _coast():
    with rasterio.open(bundled("sample_tiles") / "virginia_coast.tif") as sample:
        return sample.read(window=Window(300, 300, 160, 128))


def reflectance():
    """Real farmland and forest at the top of the atmosphere, x 10000, as red, green and blue."""
    return _coast().clip(max=2750)


def as_bytes(values):
    """The look that reflectance x 10000 should get."""
    return np.rint(1 + 254 * (values / 2750).clip(0, 1)).astype("uint8")


def noise(shape, seed=0):
    """Well-exposed colour in which every pixel differs from its neighbours."""
    return np.random.default_rng(seed).integers(60, 250, (3, *shape), dtype="uint8")


def write(path, pixels, names=None, tags=None, mask=None, overviews=None, **given):
    path.parent.mkdir(parents=True, exist_ok=True)
    attributes = {key: given.pop(key) for key in ("colorinterp", "scales", "offsets", "units") if key in given}
    count, height, width = pixels.shape
    profile = {"driver": "GTiff", "crs": UTM, "transform": GRID} | given
    with rasterio.open(path, "w", count=count, height=height, width=width, dtype=pixels.dtype, **profile) as file:
        for key, value in (attributes | ({"descriptions": names} if names else {})).items():
            setattr(file, key, value)
        file.update_tags(**tags or {})
        file.write(pixels)
        if mask is not None:
            file.write_mask(mask)
        if overviews:
            file.build_overviews(overviews, rasterio.enums.Resampling.average)
    return path


def seen(source, **settings):
    """Every pixel of a source, as the model would get it."""
    scene = open_scene(source, ReadSettings(**settings))
    return scene.overview(max(scene.shape))


def difference(first, second):
    return np.abs(first.astype(int) - second).mean()
