"""One raster file: what its header says, and how its pixels are fetched from any thread."""

import logging
import os
import threading
import uuid
import warnings
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import rasterio
from affine import Affine
from numpy.typing import NDArray
from rasterio._err import CPLE_BaseError
from rasterio.crs import CRS
from rasterio.enums import MaskFlags
from rasterio.env import get_gdal_config, set_gdal_config
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.vrt import WarpedVRT
from rasterio.warp import calculate_default_transform
from rasterio.windows import Window

from rsmap.errors import SceneError
from rsmap.scene.frame import Frame, is_on_earth
from rsmap.scene.remote import TIMEOUT_SECONDS, file_name, is_remote, redact

HANDLES_PER_THREAD = 12
MAX_GDAL_CACHE_BYTES = 512 << 20
# GDAL would otherwise pad a cut-off JPEG with grey.
LOCAL_OPTIONS = {"GDAL_ERROR_ON_LIBJPEG_WARNING": "TRUE"}
REMOTE_OPTIONS = {
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
    "GDAL_HTTP_MERGE_CONSECUTIVE_RANGES": "YES",
    "GDAL_HTTP_MAX_RETRY": "3",
    "GDAL_HTTP_RETRY_DELAY": "1",
    "GDAL_HTTP_TIMEOUT": str(5 * TIMEOUT_SECONDS),
    "GDAL_HTTP_CONNECTTIMEOUT": str(TIMEOUT_SECONDS),
}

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
    warped: bool = False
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

    def fetch(self, indexes: tuple[int, ...], window: Window, level: int) -> NDArray[Any]:
        """Bands by number, in a window of the overview that is `level` times coarser. Band 0 is GDAL's mask."""
        with gdal(self.path):
            dataset = self._handle(level)
            read = dataset.read_masks([1], window=window) if indexes == (0,) else dataset.read(indexes, window=window)
        pixels: NDArray[Any] = read
        return pixels

    def shape_at(self, level: int) -> tuple[int, int]:
        if level == 1:
            return self.frame.shape
        with gdal(self.path):
            height, width = self._handle(level).shape
        return height, width

    def is_unwritten(self, index: int, window: Window) -> bool:
        """Whether a sparse GeoTIFF stores no tile of this band in the window."""
        if self.driver != "GTiff" or self.warped:
            return False
        rows, cols = (
            range(start // side, (stop - 1) // side + 1)
            for (start, stop), side in zip(window.toranges(), self.tile, strict=True)
        )
        with gdal(self.path):
            tag = self._handle(1).get_tag_item
            if any(tag(f"BLOCK_OFFSET_{col}_{row}", "TIFF", bidx=index) for row in rows for col in cols):
                return False
            # A tile index that cannot be read looks the same; a real read then fails, as it must.
            self._handle(1).read(index, window=Window(window.col_off, window.row_off, 1, 1))
        return True

    def _handle(self, level: int) -> Any:
        handles: OrderedDict[tuple[str, int], Any] = _thread.__dict__.setdefault("handles", OrderedDict())
        key = (self.opening, level)
        if key not in handles:
            dataset = _open(self.path, **({"overview_level": self.overviews.index(level)} if level > 1 else {}))
            handles[key] = _warp(dataset, self.frame) if self.warped else dataset
            if len(handles) > HANDLES_PER_THREAD:
                handles.popitem(last=False)[1].close()
        handles.move_to_end(key)
        return handles[key]


def open_raster(path: str) -> Raster:
    """Read the header of a file or URL."""
    if not is_remote(path) and not path.startswith("/vsi") and not Path(path).exists():
        raise SceneError(f"{path} does not exist; check the path")
    with gdal(path, "is not a raster that can be read", "give a whole GeoTIFF or another format of GDAL"):
        with _open(path) as dataset:
            if not dataset.count:
                raise SceneError(f"{file_name(path)} holds no bands of its own; export the imagery as a GeoTIFF")
            frame, placement, warped = _place(dataset)
            overviews = dataset.overviews(1) if not warped and dataset.driver != "VRT" else []
            flags = dataset.mask_flag_enums[0]
            return Raster(
                path,
                frame,
                tuple(_band_header(dataset, band) for band in range(dataset.count)),
                placement,
                warped,
                MaskFlags.per_dataset in flags and MaskFlags.alpha not in flags,
                tuple(overviews),
                dataset.block_shapes[0],
                dataset.driver,
                dataset.tags(),
                (path,) if is_remote(path) and dataset.driver != "VRT" else tuple(dataset.files),
            )


@contextmanager
def gdal(
    path: str, trouble: str = "cannot be read", remedy: str = "it is damaged, cut short or out of reach: fetch it again"
) -> Iterator[None]:
    """Set GDAL up for this path, where the user has not, and turn its failures into one line."""
    _configure()
    options = LOCAL_OPTIONS | (REMOTE_OPTIONS if is_remote(path) else {})
    try:
        with rasterio.Env(**{key: value for key, value in options.items() if key not in os.environ}):
            yield
    except (RasterioError, CPLE_BaseError) as error:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        reason = " ".join(_without_secrets(str(cause)).split()).rstrip(".")
        # The chain is dropped because GDAL's own messages hold the whole URL.
        raise SceneError(f"{redact(path)} {trouble} ({reason}); {remedy}") from None


_queries: set[str] = set()


def _without_secrets(text: str) -> str:
    # GDAL also names a file by the last part of its URL alone, query included.
    for query in tuple(_queries):
        text = text.replace(f"?{query}", "")
    return redact(text)


def _redact_record(record: logging.LogRecord) -> bool:
    record.msg, record.args = _without_secrets(record.getMessage()), ()
    return True


@cache
def _configure() -> None:
    warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)
    for name in ("", "._env", "._err", "._base", "._io", "._warp", ".env"):
        logging.getLogger(f"rasterio{name}").addFilter(_redact_record)
    # By default GDAL keeps a twentieth of the machine's memory in tiles that are never read again.
    if "GDAL_CACHEMAX" not in os.environ:
        set_gdal_config("GDAL_CACHEMAX", min(get_gdal_config("GDAL_CACHEMAX"), MAX_GDAL_CACHE_BYTES))


def _open(path: str, **options: int) -> Any:
    if is_remote(path):
        if query := urlsplit(path).query:
            _queries.add(query)
        # GDAL's own form leaves the URL as it is, and takes S3 credentials from the usual places without boto3.
        scheme, _, rest = path.partition("://")
        if not path.startswith("/"):
            path = f"/vsicurl/{path}" if scheme.lower().startswith("http") else f"/vsi{scheme.lower()}/{rest}"
    return rasterio.open(path, **options)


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


def _place(dataset: Any) -> tuple[Frame, str, bool]:
    """The file's frame, what it rests on, and whether the pixels must be warped into it."""
    crs = dataset.crs if is_on_earth(dataset.crs) else None
    has_transform = not dataset.transform.is_identity and not dataset.transform.is_degenerate
    if has_transform and crs:
        return Frame(dataset.shape, dataset.transform, crs), "its transform", False
    points, points_crs = dataset.gcps
    points_crs = points_crs or crs
    if len(points) >= 3 and is_on_earth(points_crs):
        crs, control, placement = points_crs, {"gcps": points}, f"{len(points)} ground control points"
    elif dataset.rpcs:
        crs, control, placement = CRS.from_epsg(4326), {"rpcs": dataset.rpcs}, "its RPCs, with no terrain correction"
    elif has_transform:
        return Frame(dataset.shape, dataset.transform, None), "a transform with no CRS: lengths are in pixels", False
    else:
        return Frame(dataset.shape, Affine.identity(), None), "no georeferencing: mapped in pixel space", False
    transform, width, height = calculate_default_transform(crs, crs, dataset.width, dataset.height, **control)
    return Frame((height, width), transform, crs), placement, True


def _warp(dataset: Any, frame: Frame) -> Any:
    height, width = frame.shape
    source, placement, by_control = _place(dataset)
    method = {"SRC_METHOD": "RPC" if "RPC" in placement else "GCP_POLYNOMIAL"} if by_control else {}
    return WarpedVRT(
        dataset, src_crs=source.crs, crs=frame.crs, transform=frame.transform, width=width, height=height, **method
    )
