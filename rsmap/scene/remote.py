"""URLs: keeping their secrets out of messages, and asking a server about a file."""

import os
import re
from importlib.util import find_spec
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from rsmap.errors import SceneError

TIMEOUT_SECONDS = 60
MAX_DOCUMENT_BYTES = 16 << 20


def is_remote(path: str) -> bool:
    return bool(re.match(r"(https?|s3|gs)://|(/vsi(zip|tar)/\{?)?/vsi(curl|s3|gs)", path))


def is_bucket(path: str) -> bool:
    return path.startswith("s3://")


def is_local(path: str) -> bool:
    """Whether the path is the operating system's, not a URL or one of GDAL's."""
    return not is_remote(path) and not path.startswith("/vsi")


def redact(text: str) -> str:
    """The text with the password and the query of every URL in it removed."""
    if is_remote(text):
        text = text.partition("?")[0]  # A URL on its own may hold spaces.
    text = re.sub(r"(?<=://)[^/\s]*@", "", text)
    return re.sub(r"((?:://|/vsi)[^\s?]*)\?[^\s'\"]*", r"\1", text)


def file_name(path: str) -> str:
    """The last part of a path or URL, fit to be shown."""
    plain = unquote(urlsplit(redact(path)).path) if is_remote(path) else path.replace("\\", "/")
    return PurePosixPath(plain).name


def file_system(path: str) -> Any:
    """fsspec's view of a local path or a bucket. None for a bucket if s3fs is not installed."""
    import fsspec

    if not is_bucket(path):
        return fsspec.filesystem("file")
    is_public = os.environ.get("AWS_NO_SIGN_REQUEST", "").upper() in ("YES", "TRUE", "ON", "1")
    return fsspec.filesystem("s3", anon=is_public, use_listings_cache=False) if find_spec("s3fs") else None


def fetch(url: str, limit: int = MAX_DOCUMENT_BYTES) -> tuple[bytes, str]:
    """Up to `limit` bytes from the start of a file on an HTTP server, and what tells its versions apart."""
    from http.client import HTTPException
    from urllib.request import Request, urlopen

    # A ranged GET, since a signed URL is often not valid for HEAD.
    request = Request(re.sub(r"(?<=://)[^/\s]*@", "", url), headers={"Range": f"bytes=0-{limit - 1}"})
    if (parts := urlsplit(url)).username:
        from base64 import b64encode

        login = unquote(f"{parts.username}:{parts.password or ''}")
        request.add_unredirected_header("Authorization", f"Basic {b64encode(login.encode()).decode()}")
    try:
        with urlopen(request, timeout=TIMEOUT_SECONDS) as answer:
            version = [answer.headers.get(key, "") for key in ("ETag", "Last-Modified", "Content-Range")]
            return answer.read(limit), " ".join(version)
    except (OSError, HTTPException, ValueError) as error:
        reason = error if isinstance(error, OSError) else type(error).__name__
        raise SceneError(
            f"{redact(url)} cannot be fetched ({reason}); check the address and its access rights"
        ) from None
