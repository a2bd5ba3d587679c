"""Which files of a folder tree are scenes, and which belong together. Only names are looked at."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rsmap.scene.naming import MTL_SUFFIX, PACKED_SUFFIXES, band_groups, nested_product

WORLD_FILES = {".jpg": ".jgw", ".jpeg": ".jgw", ".png": ".pgw", ".jp2": ".j2w"}


class SceneFiles(NamedTuple):
    source: str
    """Joined to the root, what `open_scene` takes: a file, a folder, or the common part of band files' names."""
    name: str
    """The source less its suffix. Both are `.` for the root itself."""
    files: tuple[str, ...]
    """Those that decide how the scene is read."""


def group_files(names: Iterable[str]) -> list[SceneFiles]:
    """The scenes among files, given as relative POSIX paths. Hidden files and result folders are left out."""
    folders: dict[str, set[str]] = defaultdict(set)
    nested: dict[str, list[str]] = defaultdict(list)
    for name in names:
        if name.startswith(".") or "/." in name or "__MACOSX/" in name:
            continue
        if product := nested_product(name):
            nested[product].append(name)
        else:
            folder, _, file = name.rpartition("/")
            folders[folder].add(file)
    for product, files in nested.items():
        folder = "" if product == "." else product
        files += [posixpath.join(folder, file) for file in folders.pop(folder, ())]
    found = [
        SceneFiles(product, product.removesuffix(".SAFE"), tuple(sorted(files))) for product, files in nested.items()
    ]
    for folder, present in folders.items():
        if not {"run.json", "class.tif"} <= present:
            found += _in_folder(folder, present)
    return sorted(found, key=lambda one: (one.name, one.source))


def _in_folder(folder: str, present: set[str]) -> Iterator[SceneFiles]:
    def inside(*files: str) -> tuple[str, ...]:
        return tuple(posixpath.join(folder, file) for file in files if file in present)

    groups, alone = band_groups(present)
    for group in groups:
        is_whole_folder = not group.prefix or (folder and len(groups) == 1 and not alone)
        source = (folder or ".") if is_whole_folder else posixpath.join(folder, group.prefix)
        yield SceneFiles(source, source, inside(*group.files, group.prefix + MTL_SUFFIX))
    rasters = {*alone}
    for file in present:
        stem, suffix = posixpath.splitext(file)
        world = inside(stem + WORLD_FILES.get(suffix.lower(), ".tfw"), f"{stem}.wld", f"{file}w")
        # A picture with no world file is a thumbnail.
        if file in rasters or suffix.lower() in PACKED_SUFFIXES or (suffix.lower() in WORLD_FILES and world):
            files = (*inside(file), *world, *inside(f"{file}.msk", f"{stem}.prj"))
            yield SceneFiles(files[0], posixpath.join(folder, stem), files)
