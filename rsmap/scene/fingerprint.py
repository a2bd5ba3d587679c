"""A digest that changes whenever the scene's files do, and stays cheap for large ones."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

from rsmap.errors import SceneError
from rsmap.scene.container import object_version
from rsmap.scene.raster import Raster
from rsmap.scene.remote import fetch, file_system, is_bucket, is_local, redact

# Raise it whenever the same files and decisions would give other pixels: stores are keyed on it.
READING_VERSION = 1
HASH_WHOLE_BYTES = 64 << 20
HEADER_BYTES = 1 << 14


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(repr((READING_VERSION, parts)).encode()).hexdigest()[:32]


def versions(rasters: Sequence[Raster]) -> list[str]:
    """What stands for the content of the rasters' files, side-cars and VRT sources."""
    files = dict.fromkeys(file for raster in rasters for own in raster.files for file in with_sources(own, ()))
    # QGIS writes statistics there on opening a file. What else it can hold is among the decisions.
    paths = [_outermost(file) for file in files if not file.endswith(".aux.xml")]
    is_small = sum(Path(path).stat().st_size for path in {*paths} if is_local(path)) <= HASH_WHOLE_BYTES
    return [_version(path, is_small) for path in dict.fromkeys(paths)] + [raster.version for raster in rasters]


def with_sources(file: str, parents: tuple[Path, ...]) -> Iterator[str]:
    """A file and, if it is a VRT, all that it draws on. GDAL's own list leaves out those that are missing."""
    yield file
    if not is_local(file) or not file.lower().endswith(".vrt") or (vrt := Path(file).resolve()) in parents:
        return
    try:
        root = ElementTree.parse(vrt).getroot()
    except ElementTree.ParseError as error:
        raise SceneError(f"{file} is not well-formed XML ({error}); build the VRT again") from None
    for entry in (*root.iter("SourceFilename"), *root.iter("SourceDataset")):
        source = (entry.text or "").strip()
        if re.match(r"\w\w+:(?!//)", source):
            continue  # A part of a file, in a driver's own notation.
        if is_local(source):
            is_relative = "1" in (entry.get("relativeToVRT"), entry.get("relativetoVRT"))
            source = str(Path(file).parent / source if is_relative else Path(source))
            if not Path(source).exists():
                raise SceneError(f"{file} draws on {source}, which is missing; restore it or build the VRT again")
        yield from with_sources(source, (*parents, vrt))


def _outermost(file: str) -> str:
    """The zip or tar that holds a file, or the file."""
    inside = re.match(r"/vsi(?:zip|tar)/\{?(.*?\.(?:zip|tar))\}?/", file, re.IGNORECASE)
    return inside[1] if inside else file


def _version(file: str, is_small: bool) -> str:
    if re.match(r"(/vsicurl/)?https?://", file, re.IGNORECASE):
        header, version = fetch(file.removeprefix("/vsicurl/"), HEADER_BYTES)
        return version + hashlib.sha256(header).hexdigest()
    if is_bucket(url := file.replace("/vsis3/", "s3://", 1)) and file_system(url):
        return object_version(url)
    if not is_local(file):
        return redact(file)
    status = Path(file).stat()
    if not is_small or Path(file).is_dir():
        # Unlike the time of modification, the time of change cannot be set back.
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    with Path(file).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
