"""A result folder for each scene, which no other scene shares, lies in or holds."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import count

from rsmap.archive.entry import printable
from rsmap.archive.state import STATE_FILE

CATALOG, REGIONS, AREAS, INDEX, POOLS = "catalog.json", "novel.gpkg", "areas.csv", "index.html", "archive.pools"
RESERVED = (CATALOG, REGIONS, AREAS, INDEX, POOLS, STATE_FILE)


class Folders:
    """Names are compared as macOS and Windows compare them, so that the output can be copied there."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._results = set(RESERVED)
        self._parents: set[str] = set()
        for folder in taken:
            self._take(folder.split("/"))

    def claim(self, name: str) -> str:
        """The name itself, with `~2` or a higher number after any part of it that is in use."""
        wanted = [_safe(part) for part in printable(name).split("/")]
        parts: list[str] = []
        for depth, part in enumerate(wanted, 1):
            for number in count(1):
                choice = part if number == 1 else f"{part}~{number}"
                path = _folded([*parts, choice])
                if path not in self._results and (depth < len(wanted) or path not in self._parents):
                    break
            parts.append(choice)
        self._take(parts)
        return "/".join(parts)

    def _take(self, parts: list[str]) -> None:
        self._results.add(_folded(parts))
        self._parents.update(_folded(parts[:depth]) for depth in range(1, len(parts)))


def _safe(part: str) -> str:
    """A URL's path may hold `..`, and STAC readers disagree on links that hold the other characters."""
    return re.sub(r"^\.|^$|[#?\\\x00-\x1f]", "_", part)


def _folded(parts: list[str]) -> str:
    return unicodedata.normalize("NFC", "/".join(parts)).casefold()
