"""Scenes of any size and format, made by mirroring the bundled sample."""

import json
import os
import time
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import rasterio.shutil
from affine import Affine
from numpy.typing import NDArray
from PIL import Image
from rasterio.windows import Window

from rsmap.encoder.source import CONFIG
from rsmap.paths import bundled
from rsmap.scene import open_scene

SAMPLE = bundled("sample_tiles") / "virginia_coast.tif"
STRIP = 1024


def sample(reflectance: bool) -> NDArray[Any]:
    """Cropped to a prime size, so that no two patches of a mirrored scene are alike."""
    with rasterio.open(SAMPLE) as raster:
        pixels = raster.read() if reflectance else np.maximum(open_scene(SAMPLE).overview(raster.width).rgb, 1)
    return np.asarray(pixels[:, :1021, :1279])


def mirrored(pixels: NDArray[Any], rows: range, cols: range) -> NDArray[Any]:
    down, across = (
        side - 1 - np.abs(np.array(part) % (2 * side - 2) - side + 1)
        for part, side in zip((rows, cols), pixels.shape[1:], strict=True)
    )
    return pixels.take(down, 1).take(across, 2)


def scene(
    path: Path, side: int, *, metres: float = 10, reflectance: bool = False, filled: float = 1, **options: Any
) -> Path:
    """A square GeoTIFF, tiled and deflated unless `options` say otherwise. Only `filled` of its area is written."""
    if path.exists():
        return path
    pixels, extent = sample(reflectance), round(side * filled**0.5)
    profile = {"tiled": True, "blockxsize": 512, "blockysize": 512} if options.get("tiled", True) else {}
    profile |= {"compress": "deflate", "zlevel": 1, "num_threads": "all_cpus", "bigtiff": "if_safer", **options}
    profile |= {"crs": "EPSG:32618", "transform": Affine(metres, 0, 400_000, 0, -metres, 4_200_000), "nodata": 0}
    path.parent.mkdir(parents=True, exist_ok=True)
    with rasterio.open(path, "w", "GTiff", side, side, 3, dtype=pixels.dtype, sparse_ok=True, **profile) as raster:
        if reflectance:
            raster.descriptions = ("B04", "B03", "B02")
        for top in range(0, extent, STRIP):
            rows = range(top, min(top + STRIP, extent))
            raster.write(mirrored(pixels, rows, range(extent)), window=Window(0, top, extent, len(rows)))
    return path


def jpeg2000(path: Path, side: int) -> Path:
    """Lossless, in tiles of 1,024 pixels like Sentinel-2's own files."""
    if not path.exists():
        source = scene(path.with_suffix(".tif"), side)
        options = {"quality": 100, "reversible": "yes", "blockxsize": 1024, "blockysize": 1024}
        rasterio.shutil.copy(source, path, driver="JP2OpenJPEG", **options)
    return path


def archive(folder: Path, count: int, side: int) -> Path:
    """Scenes that are old enough for `rsmap batch` to take them as complete."""
    first = scene(folder / "0.tif", side).read_bytes()
    for number in range(count):
        path = folder / f"{number}.tif"
        path.write_bytes(first)
        os.utime(path, (time.time() - 3600,) * 2)
    return folder


def chips(folder: Path, count: int) -> Path:
    """Folders of 64-pixel chips. The class names are arbitrary: only the time counts."""
    pixels = sample(reflectance=False)
    for number in range(count):
        row, col = (64 * place for place in divmod(number, 64))
        path = folder / ("water", "trees", "cropland")[number % 3] / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(mirrored(pixels, range(row, row + 64), range(col, col + 64)).transpose(1, 2, 0)).save(path)
    return folder


def random_weights(folder: Path, tiny: bool = False) -> str:
    """A value for --model: the default architecture with seeded random weights, which costs the same time to run.

    The tiny one costs next to nothing, and its tokens take as much room.
    """
    import open_clip
    import torch
    from safetensors.torch import save_file

    config, path = open_clip.get_model_config("ViT-B-32-quickgelu"), folder / ("tiny" if tiny else "random")
    if tiny:
        config["vision_cfg"] |= {"layers": 2, "width": 64}
        config["text_cfg"] |= {"layers": 1, "width": 64}
    if not (path / CONFIG).exists():
        path.mkdir(exist_ok=True)
        torch.manual_seed(0)
        save_file(open_clip.CLIP(**config).state_dict(), path / "open_clip_model.safetensors")
        (path / CONFIG).write_text(json.dumps({"model_cfg": config}))
    return str(path)
