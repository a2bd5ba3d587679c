"""Single images, as benchmark sets and folders of examples hold them."""

from pathlib import Path

import numpy as np
from PIL import Image
from rasterio.windows import Window

from rsmap.errors import SceneError
from rsmap.scene.frame import Bytes
from rsmap.scene.naming import PICTURE_SUFFIXES
from rsmap.scene.opening import open_scene
from rsmap.scene.raster import open_raster

CHIP_SUFFIXES = (*PICTURE_SUFFIXES, ".tif", ".tiff", ".jp2")


def read_chip(path: str | Path, size: int) -> Bytes:
    """A chip as colour (3, size, size). 8-bit colour stays as it is; other rasters are rendered like a scene."""
    picture = _picture(Path(path))
    if picture is None:
        scene = open_scene(path)
        picture = Image.fromarray(scene.overview(max(scene.shape)).rgb.transpose(1, 2, 0))
    resized = picture.resize((size, size), Image.Resampling.BICUBIC)
    return np.ascontiguousarray(np.asarray(resized).transpose(2, 0, 1))


def _picture(path: Path) -> Image.Image | None:
    if path.suffix.lower() not in PICTURE_SUFFIXES:
        raster = open_raster(str(path))
        if [(band.dtype, band.name) for band in raster.bands] != [("uint8", "")] * 3:
            return None
        whole = Window(0, 0, *raster.frame.shape[::-1])
        return Image.fromarray(raster.fetch((1, 2, 3), whole, 1).transpose(1, 2, 0))
    try:
        with Image.open(path) as image:
            return None if image.mode.startswith("I") else image.convert("RGB")
    except (OSError, Image.DecompressionBombError) as error:
        raise SceneError(f"{path} cannot be read as an image ({error}); replace or remove it") from None
