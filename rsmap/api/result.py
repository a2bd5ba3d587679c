"""A map for use in Python, fresh from `classify` or opened from its folder."""

import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import rasterio
from affine import Affine
from numpy.typing import NDArray
from PIL import Image
from rasterio.crs import CRS

from rsmap.errors import OutputError
from rsmap.outputs import NODATA, MapResult, ResultFolder, draw_preview, regions_frame
from rsmap.outputs.areas import measure_areas
from rsmap.outputs.lock import PRIVATE
from rsmap.outputs.novel import REGIONS
from rsmap.outputs.rasters import RASTERS

if TYPE_CHECKING:
    import xarray
    from geopandas import GeoDataFrame

Rasters = tuple[dict[str, NDArray[Any]], Affine, CRS | None]


class Result(ABC):
    """A land-cover map with its confidence, its abstentions and its novel regions."""

    run: Mapping[str, Any]
    """What run.json holds: `classes` with their areas, `summary`, `settings`, how the `scene` was read."""

    @cached_property
    def dataset(self) -> "xarray.Dataset":
        """`class`, `confidence`, `abstain`, `ood` and `top3`, georeferenced as rioxarray does it."""
        import xarray
        from rioxarray.rioxarray import affine_to_coords

        rasters, transform, crs = self._rasters()
        height, width = rasters["class"].shape
        coords = affine_to_coords(transform, width, height) if transform.is_rectilinear else {}
        dataset = xarray.Dataset(coords={"rank": [1, 2, 3], **coords})
        for name, values in rasters.items():
            layer = xarray.DataArray(
                values, dims=("rank", "y", "x")[-values.ndim :], attrs={"long_name": RASTERS[name]}
            )
            dataset[name] = layer.rio.write_nodata(np.nan if values.dtype.kind == "f" else NODATA * (name == "abstain"))
        dataset["class"].attrs |= {
            "flag_values": [entry["code"] for entry in self.run["classes"]],
            "flag_meanings": " ".join("_".join(entry["name"].split()) for entry in self.run["classes"]),
        }
        placed: xarray.Dataset = (dataset.rio.write_crs(crs) if crs else dataset).rio.write_transform(transform)
        return placed

    @property
    @abstractmethod
    def regions(self) -> "GeoDataFrame":
        """The novel regions by rank, with the columns of novel.gpkg."""

    @abstractmethod
    def plot(self) -> Image.Image:
        """The imagery beside the map, with a legend. A notebook shows it."""

    @abstractmethod
    def save(self, folder: str | Path, *, overwrite: bool = False) -> "Result":
        """Write the result folder, and open it."""

    @abstractmethod
    def _rasters(self) -> Rasters: ...

    def __repr__(self) -> str:
        classes = sorted(self.run["classes"], key=lambda entry: -entry["share"])[:3]
        shares = ", ".join(f"{entry['name']} {entry['share']:.0%}" for entry in classes if entry["share"])
        return f"<rsmap.Result: {shares}; novel regions: {self.run['summary']['regions']}>"


class UnsavedResult(Result):
    def __init__(self, result: MapResult, key: Mapping[str, Any]) -> None:
        self._result, self._key = result, key
        areas = measure_areas(result.layers, result.ontology, result.scene)
        self.run = {"classes": areas.classes(), "summary": areas.summary() | {"regions": len(result.regions)}}
        self.run |= result.run

    @cached_property
    def regions(self) -> "GeoDataFrame":
        return regions_frame(self._result)

    def plot(self) -> Image.Image:
        return draw_preview(self._result)

    def save(self, folder: str | Path, *, overwrite: bool = False) -> Result:
        from rsmap.pipeline.run import is_up_to_date

        target = ResultFolder(Path(folder))
        with target.lock():
            if not is_up_to_date(target, self._key, overwrite):
                target.publish(self._result, self._key)
        return open_result(folder)

    def _rasters(self) -> Rasters:
        layers = self._result.layers
        # Copies, so that edits to the dataset do not reach what `save` writes under the run's name.
        rasters = {name: getattr(layers, "classes" if name == "class" else name).copy() for name in RASTERS}
        return rasters, layers.transform, layers.crs


class SavedResult(Result):
    def __init__(self, folder: Path) -> None:
        import geopandas

        self.folder, self.run = folder.absolute(), ResultFolder(folder).read_run()
        if missing := [name for name in self.run["files"] if not (folder / name).exists()]:
            raise OutputError(f"{folder} has lost {missing[0]}; classify the scene again to restore it")
        # Read now, since a later run may replace the folder while this result is still in use.
        self._read, self._preview = self._read_rasters(), Image.open(folder / "preview.png").copy()
        self._regions = geopandas.read_file(folder / "novel.gpkg", layer=REGIONS.name)

    @property
    def regions(self) -> "GeoDataFrame":
        return self._regions

    def plot(self) -> Image.Image:
        return self._preview.copy()

    def save(self, folder: str | Path, *, overwrite: bool = False) -> Result:
        target = Path(folder).absolute()
        if target.resolve() != self.folder.resolve():
            if target.exists():
                raise OutputError(f"{folder} exists, and a result that is saved already is copied only to a new folder")
            target.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".rsmap-", dir=target.parent) as scratch:
                copy = shutil.copytree(self.folder, Path(scratch, "copy"), ignore=shutil.ignore_patterns(PRIVATE))
                Path(copy).rename(target)
        return open_result(target)

    def _rasters(self) -> Rasters:
        return self._read

    def _read_rasters(self) -> Rasters:
        rasters = {}
        for name in RASTERS:
            with rasterio.open(self.folder / f"{name}.tif") as raster:
                rasters[name], transform, crs = raster.read(None if name == "top3" else 1), raster.transform, raster.crs
        return rasters, transform, crs


def open_result(folder: str | Path) -> Result:
    """Open a folder that `rsmap classify` or `rsmap batch` wrote."""
    return SavedResult(Path(folder))
