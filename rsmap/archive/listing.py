"""The scenes of an archive: a folder tree, a glob, a list file, a bucket or a STAC catalog."""

import glob
import os
import posixpath
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from rsmap.archive.catalog import list_catalog
from rsmap.archive.entry import Entry, Version, local_versions, name_within, path_within
from rsmap.archive.folders import CATALOG, INDEX
from rsmap.archive.remote import in_parallel, list_bucket, versions_at
from rsmap.archive.state import STATE_FILE
from rsmap.archive.wanted import Wanted, fixed_part, scenes_among
from rsmap.errors import ArchiveError, SceneError, UsageError
from rsmap.outputs.lock import PRIVATE
from rsmap.scene import redact
from rsmap.scene.fingerprint import with_sources
from rsmap.scene.naming import is_raster_name
from rsmap.scene.remote import file_name, is_remote

SYSTEM_FOLDERS = ("lost+found", "$RECYCLE.BIN", "System Volume Information", "@eaDir", "#recycle")


def list_archive(archive: str, output: Path) -> list[Entry]:
    """Each scene once, by name. An archive with no scenes is an error: a mount that is down looks just so."""
    try:
        entries = {entry.source: entry for entry in _entries(archive, output.resolve())}
    except OSError as error:
        raise ArchiveError(f"{redact(archive)} cannot be listed ({error}); nothing was changed") from error
    if not entries:
        raise ArchiveError(f"{redact(archive)} holds no scenes; check the path and its mount. Nothing was changed")
    return sorted(entries.values(), key=lambda entry: (entry.name, entry.source))


def _entries(archive: str, output: Path) -> list[Entry]:
    if is_remote(archive):
        return list_catalog(archive) if file_name(archive).lower().endswith(".json") else list_bucket(archive)
    path = _absolute(Path(archive))
    if path.is_dir():
        return _tree(path, output, Wanted(["."]))
    if path.is_file():
        return list_catalog(str(path)) if path.suffix.lower() == ".json" else list(_listed(path, output))
    if not glob.has_magic(archive):
        raise ArchiveError(f"{archive} does not exist; check the path and its mount. Nothing was changed")
    pattern = Path(archive).expanduser()
    fixed = Path(*fixed_part(pattern.parts))
    root = _absolute(fixed)
    matches = glob.glob(str(pattern.relative_to(fixed)), root_dir=root, recursive=True)  # noqa: PTH207
    return _tree(root, output, Wanted(Path(match).as_posix() for match in matches))


def _tree(root: Path, output: Path, wanted: Wanted) -> list[Entry]:
    if root.resolve().is_relative_to(output):
        raise UsageError(f"the archive {root} lies in the output folder {output}; choose another folder with -o")
    files, closed = _walk(root, wanted)
    entries = [
        Entry(str(root / one.source), name, _versions(root, one.files))
        for one, name in scenes_among(files, wanted, root.name)
    ]
    # A folder that cannot be read stands for its scenes, so that they fail by name and do not just go missing.
    return entries + [Entry(str(root / folder), folder, local_versions([root / folder])) for folder in closed]


def _versions(root: Path, files: Sequence[str]) -> list[Version]:
    """Of a scene's files, and of all that a VRT among them draws on."""
    paths = [f"{root}/{file}" for file in files]
    with suppress(SceneError, OSError):  # the scene fails by name once it is opened
        for path in list(paths):
            paths += islice(with_sources(path, ()), 1, None)
    return local_versions(paths)


def _walk(root: Path, wanted: Wanted) -> tuple[list[str], list[str]]:
    """The files under `root`, outside rsmap's own folders, and the folders that may not be read."""
    files, closed = [], []
    waiting = [("", frozenset[int]())]
    while waiting:
        folder, above = waiting.pop()
        try:
            with os.scandir(root / folder) as found:
                entries = {entry.name: entry.is_dir() for entry in found}
        except PermissionError:
            if not folder:
                raise
            closed.append(folder)
            continue
        status = (root / folder).stat()
        # A link may lead back to a folder above it.
        if (identity := hash((status.st_dev, status.st_ino))) in above or _is_output(entries):
            continue
        for name, is_folder in entries.items():
            path = posixpath.join(folder, name)
            if not is_folder:
                files.append(path)
            elif not name.startswith(".") and name not in SYSTEM_FOLDERS and wanted.may_lie_in(path):
                waiting.append((path, above | {identity}))
    return files, closed


def _is_output(names: Container[str]) -> bool:
    """An archive's output or one result, whole or half replaced, with all that lies below it."""
    is_archive = STATE_FILE in names or (PRIVATE in names and CATALOG in names and INDEX in names)
    return is_archive or ("class.tif" in names and (PRIVATE in names or "run.json" in names))


def _listed(file: Path, output: Path) -> Iterator[Entry]:
    """The scenes that a list file names. Its paths start from its own folder."""
    lines, root = _lines(file), str(file.parent)
    urls = list(filter(is_remote, lines))
    for url, versions in zip(urls, in_parallel(versions_at, urls), strict=True):
        yield Entry(url, name_within(url, root), versions)
    folders: dict[Path, set[str]] = defaultdict(set)
    for path in (_absolute(file.parent / Path(line).expanduser()) for line in lines if not is_remote(line)):
        folder = path if path.is_dir() else path.parent
        folders[folder].add("." if path == folder else path.name)
    for folder, names in folders.items():
        if folder.resolve().is_relative_to(output) or (folder / "run.json").exists():
            continue
        wanted, place = Wanted(names), path_within(str(folder), root)
        for one, _ in scenes_among(_walk(folder, wanted)[0] if folder.is_dir() else [], wanted, folder.name):
            name = posixpath.normpath(f"{place}/{one.name}").removesuffix(".SAFE")
            versions = _versions(folder, one.files)
            yield Entry(str(folder / one.source), folder.name if name == "." else name, versions)
            names -= {one.source, *one.files}
        # What a folder tree would pass over is still tried, so that it is mapped or fails by name.
        for path in (folder / name for name in names - {"."}):
            yield Entry(str(path), name_within(str(path), root), local_versions([path]))


def _lines(file: Path) -> list[str]:
    if is_raster_name(file.name):
        raise UsageError(f"{file} is one scene; map it with rsmap classify, or give its folder or a quoted glob")
    try:
        text = file.read_text("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UsageError(f"{file} is not a list of scenes in UTF-8; save it as UTF-8, with one path or URL a line")
    lines = (line.strip().strip('"') for line in text.split("\n"))
    return [line for line in lines if line and not line.startswith("#")]


def _absolute(path: Path) -> Path:
    """Links are not followed, since the same scene must have the same name each night."""
    return Path(os.path.normpath(path.expanduser().absolute()))
