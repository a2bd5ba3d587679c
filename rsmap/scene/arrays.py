"""Scenes from and to xarray."""

from dataclasses import dataclass, field
from typing import Any

import dask.array
import numpy as np
import rioxarray  # noqa: F401  (adds .rio)
import xarray
from affine import Affine
from dask.base import tokenize
from numpy.typing import NDArray
from rasterio.windows import Window
from rioxarray.exceptions import RioXarrayError

from rsmap.errors import SceneError
from rsmap.scene.frame import Bytes, Frame, is_on_earth
from rsmap.scene.naming import date_in
from rsmap.scene.product import Product, bands_of
from rsmap.scene.raster import BandHeader, Raster
from rsmap.scene.scene import Scene


@dataclass(frozen=True)
class ArrayRaster(Raster):
    values: Any = field(default=None, repr=False, compare=False)
    """(band, y, x), in memory or lazy."""

    def fetch(self, indexes: tuple[int, ...], window: Window, level: int) -> NDArray[Any]:
        part = self.values[(slice(None), *window.toslices())][[index - 1 for index in indexes]]
        # This may already run inside a task, which must not wait for others.
        return np.asarray(part.compute(scheduler="synchronous"))


def array_product(array: xarray.DataArray) -> Product:
    """An array of bands, rows and columns in any order, georeferenced as rioxarray or odc-geo do it."""
    if not isinstance(array, xarray.DataArray):
        raise SceneError(f"a {type(array).__name__} is no scene; give a path, a URL or an xarray.DataArray")
    try:
        y, x = array.rio.y_dim, array.rio.x_dim
    except RioXarrayError:
        raise SceneError(f"the array has the dimensions {array.dims}; name its rows y and its columns x") from None
    array = array.squeeze([dim for dim in array.dims if dim not in (y, x) and array.sizes[dim] == 1])
    array = array.expand_dims("band") if array.ndim == 2 else array
    if array.ndim != 3 or not array.size:
        raise SceneError(f"the array has the sizes {dict(array.sizes)}; select one date, leaving bands, y and x")
    array = array.transpose(..., y, x)

    crs = array.rio.crs if is_on_earth(array.rio.crs) else None
    transform = array.rio.transform(recalc=True) if crs else Affine.identity()
    scale, offset = float(array.attrs.get("scale_factor", 1)), float(array.attrs.get("add_offset", 0))
    nodata = None if array.rio.nodata is None else float(array.rio.nodata)
    headers = tuple(BandHeader(str(array.dtype), name, "undefined", scale, offset, nodata) for name in _names(array))
    name = str(array.name or "array")
    placement = "the array's coordinates" if crs else "no georeferencing: mapped in pixel space"
    frame = Frame((array.shape[1], array.shape[2]), transform, crs)
    raster = ArrayRaster(name, frame, headers, placement, version=_version(array), values=array.variable)
    acquired = date_in(str(array["time"].values)) if "time" in array.coords else None
    clues = " ".join([name, *(value for value in array.attrs.values() if isinstance(value, str))])
    return Product(name, "the array", "array", bands_of(raster), acquired=acquired, clues=clues)


def to_dataarray(scene: Scene, chunk: int) -> xarray.DataArray:
    chunks = dask.array.core.normalize_chunks((3, chunk, chunk), (3, *scene.shape))
    name, meta = f"scene-{scene.fingerprint}-{chunk}", np.empty((0, 0, 0), np.uint8)
    values = dask.array.map_blocks(_read_chunk, scene, chunks=chunks, meta=meta, name=name)
    coords: dict[str, Any] = {"band": ["red", "green", "blue"]}
    if not scene.transform.b and not scene.transform.d:
        coords["y"] = scene.transform.f + scene.transform.e * (np.arange(scene.shape[0]) + 0.5)
        coords["x"] = scene.transform.c + scene.transform.a * (np.arange(scene.shape[1]) + 0.5)
    array = xarray.DataArray(values, coords, ("band", "y", "x"), scene.name)
    placed: xarray.DataArray = array.rio.write_transform(scene.transform).rio.write_nodata(0)
    return placed.rio.write_crs(scene.crs) if scene.crs else placed


def _read_chunk(scene: Scene, block_info: Any = None) -> Bytes:
    _, rows, cols = block_info[None]["array-location"]
    pixels = scene.read(Window.from_slices(rows, cols))
    return np.maximum(pixels.rgb, pixels.valid)


def _names(array: xarray.DataArray) -> list[str]:
    """From the band coordinate if it is text, else from `long_name`, where rioxarray puts a file's descriptions."""
    labels, described = array[array.dims[0]].values, array.attrs.get("long_name", ())
    if labels.dtype.kind in "USO":
        return list(map(str, labels))
    described = (described,) if isinstance(described, str) else described
    # Selecting bands leaves `long_name` whole, so the numbers say which are left.
    if (
        array.dims[0] in array.coords
        and labels.dtype.kind in "iu"
        and 1 <= labels.min() <= labels.max() <= len(described)
    ):
        return [described[number - 1] or "" for number in labels]
    return list(described) if len(described) == len(labels) else [""] * len(labels)


def _version(array: xarray.DataArray) -> str:
    # A Dask array's name stands for its content. Anything else is hashed, in strips, since it may be lazy too.
    if array.chunks:
        return tokenize(array.data)
    return tokenize([tokenize(array[:, row : row + 1024].values) for row in range(0, array.shape[1], 1024)])
