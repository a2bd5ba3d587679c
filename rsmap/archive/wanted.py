"""Which of the scenes in a tree, on disk or in a bucket, a glob or a list asks for."""

import glob
from collections.abc import Iterable, Iterator
from itertools import accumulate, takewhile

from rsmap.scene import SceneFiles, group_files


class Wanted:
    """Files and folders, as relative POSIX paths. `.` is the whole tree."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = set(paths)
        self._on_the_way = {folder for path in self._paths for folder in _lineage(path)}

    def __contains__(self, path: str) -> bool:
        return "." in self._paths or not self._paths.isdisjoint(_lineage(path))

    def may_lie_in(self, folder: str) -> bool:
        return folder in self._on_the_way or folder in self


def scenes_among(files: Iterable[str], wanted: Wanted, root_name: str) -> Iterator[tuple[SceneFiles, str]]:
    """The scenes with a wanted file, and their names. One band file thus brings its whole product."""
    for scene in group_files(files):
        if scene.source in wanted or any(file in wanted for file in scene.files):
            yield scene, root_name.removesuffix(".SAFE") if scene.name == "." else scene.name


def fixed_part(pattern: Iterable[str]) -> list[str]:
    """The folders of a glob before its first wildcard, from which its scenes are named."""
    return list(takewhile(lambda part: not glob.has_magic(part), pattern))


def _lineage(path: str) -> Iterator[str]:
    return accumulate(path.split("/"), lambda above, name: f"{above}/{name}")
