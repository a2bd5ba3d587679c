"""A digest that changes whenever the scene's files do, and stays cheap for large ones."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from rsmap.errors import SceneError
from rsmap.scene.raster import Raster, open_raster
from rsmap.scene.remote import fetch, is_remote, redact

HASH_WHOLE_BYTES = 64 << 20
HEADER_BYTES = 1 << 14


def fingerprint(rasters: Sequence[Raster], *decisions: object) -> str:
    """Of the rasters' files, side-cars and VRT sources, and of the decisions by their `repr`."""
    files = dict.fromkeys(file for raster in rasters for file in _files(raster, ()))
    versions = [*map(_version, files), *(raster.version for raster in rasters)]
    return hashlib.sha256(repr((versions, decisions)).encode()).hexdigest()[:32]


def _files(raster: Raster, parents: tuple[str, ...]) -> Iterator[str]:
    for file in raster.files:
        if not is_remote(file) and not file.startswith("/vsi") and not Path(file).exists():
            raise SceneError(f"{raster.name} refers to {file}, which is missing; restore it or rebuild the VRT")
        if file.lower().endswith(".vrt") and file not in (raster.files[0], *parents):
            yield from _files(open_raster(file), (*parents, raster.files[0]))
        # QGIS writes statistics there on opening a file. What else it can hold is among the decisions.
        elif not file.endswith(".aux.xml"):
            yield file


def _version(file: str) -> str:
    if re.match(r"(/vsicurl/)?https?://", file, re.IGNORECASE):
        header, version = fetch(file.removeprefix("/vsicurl/"), HEADER_BYTES)
        return version + hashlib.sha256(header).hexdigest()
    if inside := re.match(r"/vsi(?:zip|tar)/\{?(.*?\.(?:zip|tar))\}?/", file, re.IGNORECASE):
        file = inside[1]
    if is_remote(file) or file.startswith("/vsi"):
        return redact(file)
    status = Path(file).stat()
    if status.st_size > HASH_WHOLE_BYTES or Path(file).is_dir():
        # Unlike the time of modification, the time of change cannot be set back.
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    with Path(file).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
