"""Which files of a folder tree are scenes, and which belong together."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from rsmap.errors import SceneError
from rsmap.scene.container import PACKED_SUFFIXES, Container, is_nested_product, open_container
from rsmap.scene.metadata import MTL_SUFFIX
from rsmap.scene.naming import is_raster_name
from rsmap.scene.remote import MAX_DOCUMENT_BYTES, is_remote
from rsmap.scene.sources import products_in
from rsmap.scene.stac import read_item

WORLD_FILES = {".jpg": ".jgw", ".jpeg": ".jgw", ".png": ".pgw"}


@dataclass(frozen=True)
class Found:
    source: Path
    """What `open_scene` takes."""
    name: str
    """Its path within the tree, less its suffix."""
    files: tuple[Path, ...]
    """Those that a change of the scene would touch."""


def find_scenes(root: Path, skip: Callable[[Path], bool] | None = None) -> list[Found]:
    """Every scene under `root`. Hidden files, result folders and what `skip` accepts are left out."""
    found = list(_walk(root, root, skip or (lambda _: False), frozenset()))
    assets = {file for one in found if one.source.suffix.lower() == ".json" for file in one.files[1:]}
    alone = [one for one in found if one.source.suffix.lower() == ".json" or assets.isdisjoint(one.files)]
    return sorted(alone, key=lambda one: (one.name, one.source))


def _walk(root: Path, folder: Path, skip: Callable[[Path], bool], above: frozenset[Path]) -> Iterator[Found]:
    def name(path: Path) -> str:
        return path.relative_to(root).as_posix() if path != root else root.resolve().name

    if folder.resolve() in above or (folder / ".rsmap").exists() or _is_result(folder):
        return
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith(".") and not skip(entry))
    except OSError:
        # Listed as a scene, so that it fails by name instead of going missing.
        yield Found(folder, name(folder), ())
        return
    if is_nested_product(folder):
        inside = tuple(folder / file for file in open_container(folder).names)
        yield Found(folder, name(folder).removesuffix(".SAFE"), inside)
        return

    files = [entry for entry in entries if not entry.is_dir()]
    groups, alone = products_in(Container(folder, tuple(file.name for file in files)))
    for group in groups:
        is_whole_folder = not group.prefix or (len(groups) == 1 and not alone and folder != root)
        source = folder if is_whole_folder else folder / group.prefix
        metadata = [file for file in files if file.name.lower() == group.prefix.lower() + MTL_SUFFIX]
        yield Found(source, name(source), (*(folder / file for file in group.files), *metadata))
    singles, present = {*alone}, {*files}
    for file in files:
        if own := _own_files(file, file.name in singles, present):
            yield Found(file, name(file.with_suffix("")), own)
    for entry in entries:
        if entry.is_dir():
            yield from _walk(root, entry, skip, above | {folder.resolve()})


def _is_result(folder: Path) -> bool:
    return (folder / "run.json").exists() and (folder / "class.tif").exists()


def _own_files(file: Path, is_raster: bool, present: set[Path]) -> tuple[Path, ...]:
    """The file and its side-cars, or nothing if it is no scene."""
    suffix = file.suffix.lower()
    worlds = [file.with_suffix(ending) for ending in (WORLD_FILES.get(suffix, ".tfw"), ".wld")]
    world = [one for one in worlds if one in present]
    # A picture with no world file is a thumbnail.
    if is_raster or (suffix in WORLD_FILES and world):
        return (file, *world, *({file.with_name(f"{file.name}.msk")} & present))
    try:
        if suffix in PACKED_SUFFIXES and any(map(is_raster_name, open_container(file).names)):
            return (file,)
        if suffix == ".json" and file.stat().st_size < MAX_DOCUMENT_BYTES:
            local = [asset.address for asset in read_item(str(file)).assets if not is_remote(asset.address)]
            return (file, *(Path(os.path.normpath(address)) for address in local))
    except (SceneError, OSError):
        # Any JSON may lie about, but a broken zip is a delivery that someone should hear of.
        return (file,) if suffix in PACKED_SUFFIXES else ()
    return ()
