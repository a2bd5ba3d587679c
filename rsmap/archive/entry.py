"""One scene as a listing shows it, and how a change is told without opening it."""

import glob
import hashlib
import os
import posixpath
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from rsmap.scene import redact
from rsmap.scene.naming import is_raster_name
from rsmap.scene.remote import file_name, is_remote


@dataclass(frozen=True)
class Version:
    """What a listing says about one file."""

    size: int
    modified: float
    mark: str = ""
    """Whatever else a change alters: an ETag, or the time of change, which cannot be set back."""


@dataclass(frozen=True)
class Entry:
    address: str = field(repr=False)
    """What `open_scene` takes. A URL may hold a secret."""
    name: str
    """Its path within the archive, less its suffix."""
    versions: Sequence[Version]
    """Of its files. None are known if the scene is out of reach."""

    @property
    def source(self) -> str:
        """Names the scene from one run to the next, and may be stored and shown."""
        query = urlsplit(self.address).query if is_remote(self.address) else ""
        # After a file's name a query is a signature, which is renewed. Elsewhere it chooses the scene.
        chooses = query and not is_raster_name(file_name(self.address)) and ".json" not in file_name(self.address)
        return printable(redact(self.address)) + (f"#{stamp_of([query])[:8]}" if chooses else "")

    @property
    def stamp(self) -> str:
        return stamp_of(self.versions)

    @property
    def modified(self) -> float:
        return max((version.modified for version in self.versions), default=0)

    @property
    def origin(self) -> str:
        """What stays the same when the archive is moved or mounted elsewhere."""
        return f"{sum(version.size for version in self.versions)} {self.modified:.0f}" if self.versions else ""

    def has_vanished(self) -> bool:
        """Whether a local scene that was listed is no longer there, as when its mount has gone."""
        path = Path(self.address)
        if is_remote(self.address) or not self.versions:
            return False
        # The address of one product among several in a folder is the start of its files' names.
        return not path.exists() and not any(path.parent.glob(f"*{glob.escape(path.name)}*"))


def stamp_of(parts: Iterable[object]) -> str:
    return hashlib.sha256(ascii(list(parts)).encode()).hexdigest()[:24]


def local_versions(files: Iterable[Path | str]) -> list[Version]:
    """Of those among `files` that are there."""
    versions = []
    for file in files:
        with suppress(OSError):
            status = os.stat(file)  # noqa: PTH116
            versions.append(Version(status.st_size, status.st_mtime, str(status.st_ctime_ns)))
    return versions


def path_within(address: str, root: str) -> PurePosixPath:
    """The path below `root`, or else the whole path."""
    path, base = (PurePosixPath(_plain(one)) for one in (address, root))
    return path.relative_to(base if path.is_relative_to(base) else path.anchor)


def name_within(address: str, root: str) -> str:
    return posixpath.splitext(path_within(address, root))[0]


def printable(text: str) -> str:
    """A file's name may hold bytes that are no UTF-8."""
    return text.encode(errors="backslashreplace").decode()


def _plain(address: str) -> str:
    if not is_remote(address):
        return Path(address).as_posix()
    parts = urlsplit(redact(address))
    return f"{parts.hostname or ''}{unquote(parts.path)}"
