"""The five rasters and the imagery, as cloud-optimised GeoTIFFs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from affine import Affine
from numpy.typing import NDArray
from rasterio.crs import CRS
from rasterio.enums import ColorInterp
from rasterio.io import MemoryFile

from rsmap.ontology import Ontology
from rsmap.outputs.colours import ABSTAIN, rgb
from rsmap.outputs.layers import NODATA, Layers
from rsmap.scene import Pixels, Scene

RASTERS = {
    "class": "Land cover",
    "confidence": "Confidence",
    "abstain": "Abstention",
    "ood": "Novelty",
    "top3": "Shortlist",
}
THREADED_CELLS = 1 << 20


def code_dtype(ontology: Ontology) -> str:
    return "uint8" if max(ontology.codes) <= 255 else "uint16"


def encode_raster(name: str, layers: Layers, ontology: Ontology) -> bytes:
    """One of RASTERS. It is built in memory because GDAL may only log a failed write to a full disk."""
    values = layers.classes if name == "class" else getattr(layers, name)
    options: dict[str, Any] = {"compress": "deflate", "level": 1, "overview_resampling": "nearest"}
    if values.size > THREADED_CELLS:
        options["num_threads"] = "all_cpus"
    if name in ("confidence", "ood"):
        options |= {"dtype": "float32", "nodata": np.nan, "predictor": "yes", "overview_resampling": "average"}
    elif name == "abstain":
        options |= {"dtype": "uint8", "nodata": NODATA}
    else:
        options |= {"dtype": code_dtype(ontology), "nodata": 0}
    with MemoryFile() as memory:
        with _writing(memory, values.reshape(-1, *layers.shape), layers.transform, layers.crs, options) as raster:
            if name == "top3":
                raster.colorinterp = [ColorInterp.gray, ColorInterp.undefined, ColorInterp.undefined]
                raster.descriptions = ("first choice", "second choice", "third choice")
            else:
                raster.descriptions = (RASTERS[name],)
            if name == "class":
                raster.write_colormap(1, {0: (0, 0, 0, 0)} | {one.code: rgb(one.colour) for one in ontology.classes})
            if name == "abstain":
                raster.write_colormap(1, {value: rgb(colour) for value, (_, colour, _) in ABSTAIN.items()})
        return bytes(memory.read())


def encode_imagery(backdrop: Pixels, scene: Scene) -> bytes:
    """The scene as the model saw it, reduced. It keeps the project useful where the source is out of reach."""
    scale = Affine.scale(scene.shape[1] / backdrop.valid.shape[1], scene.shape[0] / backdrop.valid.shape[0])
    options = {"dtype": "uint8", "compress": "jpeg", "quality": 90, "overviews": "none"}
    values = np.concatenate([backdrop.rgb, backdrop.valid[None] * np.uint8(255)])
    with MemoryFile() as memory:
        with _writing(memory, values, scene.transform @ scale, scene.crs, options) as raster:
            raster.colorinterp = [ColorInterp.red, ColorInterp.green, ColorInterp.blue, ColorInterp.alpha]
        return bytes(memory.read())


@contextmanager
def _writing(
    memory: MemoryFile, values: NDArray[Any], transform: Affine, crs: CRS | None, options: dict[str, Any]
) -> Iterator[Any]:
    count, height, width = values.shape
    shape = {"count": count, "height": height, "width": width}
    with memory.open(driver="COG", transform=transform, crs=crs, **shape, **options) as raster:
        raster.write(values.astype(options["dtype"], copy=False))
        yield raster
