"""Telling rsmap's own files from those that the user made or changed, and keeping the latter."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from pathlib import Path
from xml.etree import ElementTree

from rsmap.outputs.geopackage import copy_geopackage

KEPT = "kept"
NO_CONTENT = hashlib.sha256().hexdigest()


def digest(path: Path) -> str:
    """Stands for a file's content. The statistics that GDAL caches in an .aux.xml file are no edit."""
    if path.name.endswith(".aux.xml"):
        try:
            elements = ElementTree.parse(path).iter()
            texts = [one.text or "" for one in elements if one.tag in ("F", "Category", "SRS", "GeoTransform")]
            return hashlib.sha256("\n".join(texts).encode()).hexdigest()
        except ElementTree.ParseError:
            pass
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_edited(path: Path, written: Collection[str]) -> bool:
    """Whether something lies at `path` that has none of the digests of what rsmap wrote."""
    return path.exists() and (path.is_dir() or digest(path) not in (*written, NO_CONTENT))


@dataclass(frozen=True)
class Keeper:
    """Puts files into a new, dated subfolder of `folder`, which is made only if one needs it."""

    folder: Path
    kept: list[Path] = field(default_factory=list)

    def place(self, name: str) -> Path:
        if self.kept:
            home = self.kept[0].parent
        else:
            stamp = f"{datetime.now():%Y-%m-%d_%H%M%S}"
            homes = (self.folder / KEPT / (f"{stamp}_{number}" if number else stamp) for number in count())
            home = next(home for home in homes if not home.exists())
            home.mkdir(parents=True)
        self.kept.append(home / name)
        return home / name

    def copy_geopackage(self, name: str) -> None:
        copy_geopackage(self.folder / name, self.place(name))
