"""One raster file: what its header says, and how its pixels are fetched from any thread."""

import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from affine import Affine
from numpy.typing import NDArray
from rasterio.crs import CRS
from rasterio.enums import MaskFlags
from rasterio.errors import CRSError
from rasterio.vrt import WarpedVRT
from rasterio.windows import Window

from rsmap.errors import SceneError
from rsmap.scene.frame import Frame, is_on_earth
from rsmap.scene.gdal import calling_gdal, open_dataset
from rsmap.scene.remote import file_name, is_local, is_remote

HANDLES = 12
SHARED_DRIVERS = ("JP2OpenJPEG", "JPEG", "PNG")
"""These decode in large pieces, which threads would each decode again if they did not share a handle and its cache."""

_thread = threading.local()


@dataclass(frozen=True)
class BandHeader:
    """What a file says about one of its bands."""

    dtype: str
    name: str = ""
    colour: str = "undefined"
    scale: float = 1.0
    offset: float = 0.0
    nodata: float | None = None
    unit: str = ""


@dataclass(frozen=True)
class Raster:
    """How to open a file, never the open file."""

    path: str = field(repr=False)
    frame: Frame
    bands: tuple[BandHeader, ...]
    placement: str = "its transform"
    rectified: bool = False
    """By its own control points or RPCs."""
    warped: bool = False
    """Into the frame of another raster."""
    has_mask: bool = False
    overviews: tuple[int, ...] = ()
    tile: tuple[int, int] = (512, 512)
    driver: str = ""
    tags: dict[str, str] = field(default_factory=dict)
    files: tuple[str, ...] = field(default=(), repr=False)
    version: str = ""
    """Stands for the content where there are no files."""
    # Handles are kept per opening, so a file that was replaced is never read through an old one.
    opening: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def name(self) -> str:
        return file_name(self.path)

    @property
    def is_resampled(self) -> bool:
        return self.rectified or self.warped

    def fetch(self, indexes: tuple[int, ...], window: Window, level: int) -> NDArray[Any]:
        """Bands by number, in a window of the overview that is `level` times coarser. Band 0 is GDAL's mask."""
        with self._dataset(level) as dataset:
            read = dataset.read_masks([1], window=window) if indexes == (0,) else dataset.read(indexes, window=window)
        pixels: NDArray[Any] = read
        return pixels

    def shape_at(self, level: int) -> tuple[int, int]:
        if level == 1:
            return self.frame.shape
        with self._dataset(level) as dataset:
            height, width = dataset.shape
        return height, width

    def is_unwritten(self, index: int, window: Window) -> bool:
        """Whether a sparse GeoTIFF stores no tile of this band in the window."""
        if self.driver != "GTiff" or self.is_resampled or index == 0:
            return False
        rows, cols = (
            range(start // side, (stop - 1) // side + 1)
            for (start, stop), side in zip(window.toranges(), self.tile, strict=True)
        )
        with self._dataset(1) as dataset:
            tag = dataset.get_tag_item
            if any(tag(f"BLOCK_OFFSET_{col}_{row}", "TIFF", bidx=index) for row in rows for col in cols):
                return False
            # A tile index that cannot be read looks the same; a real read then fails, as it must.
            dataset.read(index, window=Window(window.col_off, window.row_off, 1, 1))
        return True

    @contextmanager
    def _dataset(self, level: int) -> Iterator[Any]:
        if not hasattr(_thread, "handle"):
            _thread.handle = lru_cache(HANDLES)(_open_handle)
        handle = _shared_handle if self.driver in SHARED_DRIVERS else _thread.handle
        overview = self.overviews.index(level) if level > 1 else None
        with calling_gdal(self.path):
            dataset, lock = handle(
                self.opening, self.path, overview, self.rectified, self.frame if self.warped else None
            )
            with lock:
                yield dataset


def _open_handle(
    opening: str, path: str, overview: int | None, rectified: bool, onto: Frame | None
) -> tuple[Any, threading.Lock]:
    dataset = open_dataset(path) if overview is None else open_dataset(path, overview_level=overview)
    if rectified:
        dataset = _rectify(dataset)
    if onto:
        height, width = onto.shape
        # Exact, since GDAL's approximation would depend on the window that is read.
        dataset = WarpedVRT(dataset, crs=onto.crs, transform=onto.transform, width=width, height=height, tolerance=1e-6)
    return dataset, threading.Lock()


_shared_handle = lru_cache(HANDLES)(_open_handle)


def open_raster(path: str) -> Raster:
    """Read the header of a file or URL."""
    if is_local(path) and not Path(path).exists():
        raise SceneError(f"{path} does not exist; check the path")
    remedy = "check the address and its access rights" if is_remote(path) else "give a whole GeoTIFF or JPEG 2000"
    with calling_gdal(path, "cannot be opened as a raster", remedy), open_dataset(path) as dataset:
        if not dataset.count:
            raise SceneError(f"{file_name(path)} holds no bands of its own; export the imagery as a GeoTIFF")
        frame, placement, rectified = _place(dataset, path)
        flags = dataset.mask_flag_enums[0]
        return Raster(
            path,
            frame,
            tuple(_band_header(dataset, band) for band in range(dataset.count)),
            placement,
            rectified,
            has_mask=MaskFlags.per_dataset in flags and MaskFlags.alpha not in flags,
            overviews=() if rectified or dataset.driver == "VRT" else tuple(dataset.overviews(1)),
            tile=dataset.block_shapes[0],
            driver=dataset.driver,
            tags=dataset.tags(),
            files=(path,) if is_remote(path) else tuple(dataset.files),
        )


def _band_header(dataset: Any, band: int) -> BandHeader:
    tags = {key.lower(): value for key, value in dataset.tags(band + 1).items()}
    name = dataset.descriptions[band] or next(
        (tags[key] for key in ("name", "bandname", "description") if key in tags), ""
    )
    return BandHeader(
        dataset.dtypes[band],
        name,
        dataset.colorinterp[band].name,
        dataset.scales[band],
        dataset.offsets[band],
        dataset.nodatavals[band],
        dataset.units[band] or "",
    )


def _place(dataset: Any, path: str) -> tuple[Frame, str, bool]:
    """The file's frame, what that rests on, and whether the pixels must be rectified to lie in it."""
    has_transform = not dataset.transform.is_identity and not dataset.transform.is_degenerate
    crs = dataset.crs or (_crs_beside(path) if has_transform else None)
    if has_transform and is_on_earth(crs):
        return Frame(dataset.shape, dataset.transform, crs), "its transform", False
    if _has_control_points(dataset) or dataset.rpcs:
        with _rectify(dataset) as rectified:
            frame = Frame(rectified.shape, rectified.transform, rectified.crs)
        by_points = f"{len(dataset.gcps[0])} ground control points"
        return frame, by_points if _has_control_points(dataset) else "its RPCs, with no terrain correction", True
    if has_transform:
        return Frame(dataset.shape, dataset.transform, None), "a transform with no CRS: lengths are in pixels", False
    return Frame(dataset.shape, Affine.identity(), None), "no georeferencing: mapped in pixel space", False


def _crs_beside(path: str) -> CRS | None:
    """GIS programs write a .prj beside a world file, and GDAL does not read it."""
    if not is_local(path) or not (file := Path(path).with_suffix(".prj")).is_file():
        return None
    try:
        return CRS.from_wkt(file.read_text("utf-8-sig", "replace"))
    except CRSError:
        raise SceneError(f"{file} holds no CRS that can be read; save it again as WKT, or remove it") from None


def _has_control_points(dataset: Any) -> bool:
    points, crs = dataset.gcps
    return len(points) >= 3 and is_on_earth(crs)


def _rectify(dataset: Any) -> Any:
    if _has_control_points(dataset):
        crs, options = dataset.gcps[1], {"SRC_METHOD": "GCP_POLYNOMIAL"}
    else:
        crs, options = CRS.from_epsg(4326), {"SRC_METHOD": "RPC", "RPC_HEIGHT": str(dataset.rpcs.height_off)}
    return WarpedVRT(dataset, src_crs=crs, crs=crs, **options)
