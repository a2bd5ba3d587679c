"""Calling GDAL: its options, its failures as one line, and no secret of a URL in either messages or logs."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.env import get_gdal_config, set_gdal_config
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from rsmap.errors import SceneError
from rsmap.scene.naming import PICTURE_SUFFIXES
from rsmap.scene.remote import TIMEOUT_SECONDS, file_name, is_remote, redact

MAX_CACHE_BYTES = min(max(os.cpu_count() or 1, 2), 8) * (64 << 20)  # more cores read more chunks at once
# GDAL would otherwise pad a cut-off JPEG with grey.
LOCAL_OPTIONS = {"GDAL_ERROR_ON_LIBJPEG_WARNING": "TRUE"}
REMOTE_OPTIONS = {
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
    "GDAL_HTTP_MERGE_CONSECUTIVE_RANGES": "YES",
    "GDAL_HTTP_MAX_RETRY": "3",
    "GDAL_HTTP_RETRY_DELAY": "1",
    "GDAL_HTTP_TIMEOUT": str(5 * TIMEOUT_SECONDS),
    "GDAL_HTTP_CONNECTTIMEOUT": str(TIMEOUT_SECONDS),
    # GDAL forgets a file when it is closed, so that a long-running process sees it change.
    "CPL_VSIL_CURL_NON_CACHED": "/vsi",
}

_queries: set[str] = set()


@contextmanager
def calling_gdal(
    path: str, trouble: str = "cannot be read", remedy: str = "it is damaged, cut short or out of reach: fetch it again"
) -> Iterator[None]:
    """Set GDAL up for this path, where the user has not, and turn its failures into a SceneError."""
    _configure()
    options = LOCAL_OPTIONS | _endpoint_options() | (REMOTE_OPTIONS if is_remote(path) else {})
    if is_remote(path) and file_name(path).lower().endswith(PICTURE_SUFFIXES):
        options["GDAL_DISABLE_READDIR_ON_OPEN"] = "TRUE"  # This still asks for the world file.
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


def open_dataset(path: str, **options: int) -> Any:
    if is_remote(path) and (query := urlsplit(path).query):
        _queries.add(query)
    return rasterio.open(gdal_path(path), **options)


def gdal_path(path: str) -> str:
    """GDAL's own form leaves a URL as it is, and finds S3 credentials in the usual places without boto3."""
    if path.startswith("/") or not is_remote(path):
        return path
    scheme, _, rest = path.partition("://")
    return f"/vsicurl/{path}" if scheme.startswith("http") else f"/vsi{scheme}/{rest}"


def _endpoint_options() -> dict[str, str]:
    """The S3 service that AWS's own tools would use. GDAL has other names for it."""
    endpoint = urlsplit(os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL", ""))
    if not endpoint.netloc:
        return {}
    is_secure = "YES" if endpoint.scheme == "https" else "NO"
    return {"AWS_S3_ENDPOINT": endpoint.netloc, "AWS_HTTPS": is_secure, "AWS_VIRTUAL_HOSTING": "FALSE"}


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
        set_gdal_config("GDAL_CACHEMAX", min(get_gdal_config("GDAL_CACHEMAX"), MAX_CACHE_BYTES))
