"""The files of a folder, a zip or a tar, behind one face."""

import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rsmap.errors import SceneError
from rsmap.scene.metadata import SENTINEL_METADATA
from rsmap.scene.remote import MAX_DOCUMENT_BYTES

PACKED_SUFFIXES = (".zip", ".tar")


@dataclass(frozen=True)
class Container:
    path: Path
    names: tuple[str, ...]

    def address(self, name: str) -> str:
        """What GDAL opens."""
        if self.path.is_dir():
            return str(self.path / name)
        return f"/vsi{self.path.suffix.lower()[1:]}/{{{self.path}}}/{name}"

    def read(self, name: str) -> bytes:
        with _unpacking(self.path):
            if self.path.is_dir():
                return (self.path / name).read_bytes()
            if self.path.suffix.lower() == ".zip":
                with zipfile.ZipFile(self.path) as packed, packed.open(name) as stream:
                    return stream.read(MAX_DOCUMENT_BYTES)
            with tarfile.open(self.path) as tar:
                member = next(member for member in tar if member.name.removeprefix("./") == name)
                content = tar.extractfile(member)
                return content.read(MAX_DOCUMENT_BYTES) if content else b""


def open_container(path: Path) -> Container:
    """A plain folder's own files, or all files of a product that has subfolders."""
    with _unpacking(path):
        if path.is_dir():
            files = path.rglob("*") if is_nested_product(path) else path.iterdir()
            names = [file.relative_to(path).as_posix() for file in files if not file.is_dir()]
        elif path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as packed:
                names = packed.namelist()
        else:
            with tarfile.open(path) as tar:
                names = [name.removeprefix("./") for name in tar.getnames()]
    # Sentinel-2's quality folder holds previews and detector masks that are named after the bands.
    return Container(path, tuple(sorted(name for name in names if "QI_DATA/" not in name)))


def is_nested_product(folder: Path) -> bool:
    """Whether this is a Sentinel-2 product, or a part of one that keeps its bands in subfolders."""
    names = [entry.name for entry in folder.iterdir()]
    has_parts = {"GRANULE", "IMG_DATA", "R10m"} & {*names}
    return folder.suffix.upper() == ".SAFE" or bool(has_parts) or any(map(SENTINEL_METADATA.match, names))


@contextmanager
def _unpacking(path: Path) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError) as error:
        reason = str(error).splitlines()[0].rstrip(":")
        raise SceneError(f"{path} is damaged or cut short ({reason}); fetch it again") from None
    except OSError as error:
        raise SceneError(f"{path} cannot be read ({error.strerror}); check the path and its permissions") from None
