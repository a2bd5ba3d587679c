"""The files of a folder, a zip or a tar, on disk or in a bucket, behind one face."""

import posixpath
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from rsmap.errors import SceneError
from rsmap.scene.gdal import gdal_path
from rsmap.scene.naming import PRODUCT_FOLDERS
from rsmap.scene.remote import MAX_DOCUMENT_BYTES, file_system


@dataclass(frozen=True)
class Container:
    location: str
    packing: str | None
    """zip, tar, or None for a folder."""
    names: tuple[str, ...]

    def address(self, name: str) -> str:
        if self.packing:
            return f"/vsi{self.packing}/{{{gdal_path(self.location)}}}/{name.removeprefix('./')}"
        return posixpath.join(self.location, name)

    def read(self, name: str) -> bytes:
        if not self.packing:
            return read_document(self.address(name))
        with _reading(self.location) as system, system.open(self.location, "rb") as file:
            if self.packing == "tar":
                member = tarfile.TarFile(fileobj=file).extractfile(name)
                return member.read(MAX_DOCUMENT_BYTES) if member else b""
            with zipfile.ZipFile(file).open(name) as stream:
                return stream.read(MAX_DOCUMENT_BYTES)


def open_folder(location: str) -> Container:
    """A folder's own files; of a Sentinel-2 product, those in its subfolders too."""
    with _reading(location) as system:
        paths = system.ls(location, detail=False)
        names = [posixpath.basename(path.rstrip("/")) for path in paths]
        if {*PRODUCT_FOLDERS} & {*names}:
            start = len(posixpath.dirname(paths[0].rstrip("/"))) + 1
            names = [path[start:] for path in system.find(location)]
    return _container(location, None, names)


def open_packed(location: str) -> Container:
    packing = location.lower().rpartition(".")[2]
    with _reading(location) as system, system.open(location, "rb") as stream:
        names = zipfile.ZipFile(stream).namelist() if packing == "zip" else tarfile.TarFile(fileobj=stream).getnames()
    return _container(location, packing, names)


def read_document(location: str) -> bytes:
    with _reading(location) as system, system.open(location, "rb") as file:
        content: bytes = file.read(MAX_DOCUMENT_BYTES)
    return content


def object_version(location: str) -> str:
    """What tells the versions of a file in a bucket apart."""
    with _reading(location) as system:
        return str(system.info(location)["ETag"])


def is_folder(location: str) -> bool:
    with _reading(location) as system:
        return bool(system.isdir(location))


def _container(location: str, packing: str | None, names: list[str]) -> Container:
    # Sentinel-2's quality folder holds previews and detector masks that are named after the bands.
    kept = (name for name in names if "QI_DATA/" not in name and not posixpath.basename(name).startswith("."))
    return Container(location, packing, tuple(sorted(kept)))


@contextmanager
def _reading(location: str) -> Iterator[Any]:
    system = file_system(location)
    if system is None:
        raise SceneError(f"{location} can only be listed with s3fs; pip install s3fs, or name a single raster")
    try:
        yield system
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError) as error:
        raise SceneError(f"{location} is damaged or cut short ({error}); fetch it again") from None
    except FileNotFoundError:
        raise SceneError(f"{location} does not exist; check the path") from None
    except Exception as error:  # Each store has its own classes.
        raise SceneError(f"{location} cannot be read ({error}); check the path and its access rights") from None
