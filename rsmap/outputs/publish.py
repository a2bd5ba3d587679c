"""Putting a result into its folder, whole or not at all.

Everything that needs disk space is done first, in a staging folder and in transactions. Then run.json is taken away,
the files are renamed into place, and the new run.json follows last.
"""

import json
import os
import shutil
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from rsmap.errors import OutputError
from rsmap.outputs.areas import measure_areas
from rsmap.outputs.contents import write_contents
from rsmap.outputs.edits import Keeper, digest, is_edited
from rsmap.outputs.geopackage import can_update
from rsmap.outputs.lock import PRIVATE
from rsmap.outputs.novel import REGIONS, REVIEWED, region_rows, regions_digest, update_regions
from rsmap.outputs.result import MapResult
from rsmap.outputs.review import AREAS, POINTS, update_review
from rsmap.paths import replacing

FORMAT_VERSION = 1
RUN, NOVEL, REVIEW = "run.json", "novel.gpkg", "review.gpkg"
SIDECARS = {".tif": (".aux.xml", ".ovr"), ".gpkg": ("-wal", "-shm", "-journal")}
"""What other programs put beside a file. It would be taken to describe the new one."""


def publish(folder: Path, result: MapResult, key: Mapping[str, Any], old: Mapping[str, Any] | None) -> dict[str, Any]:
    """`old` is the content of the folder's run.json, if that is sound."""
    staging = folder / PRIVATE / "staging"
    shutil.rmtree(staging, ignore_errors=True)
    try:
        staging.mkdir(parents=True)
        return _publish(folder, staging, result, key, old)
    except OSError as cause:
        remedy = "close programs that hold its files" if isinstance(cause, PermissionError) else "free some space"
        raise OutputError(f"cannot write to {folder}: {cause.strerror}; {remedy}, or choose another folder") from cause
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _publish(
    folder: Path, staging: Path, result: MapResult, key: Mapping[str, Any], old: Mapping[str, Any] | None
) -> dict[str, Any]:
    start = time.perf_counter()
    areas = measure_areas(result.layers, result.ontology, result.scene)
    run = {
        "format_version": FORMAT_VERSION,
        "created": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "classes": areas.classes(),
        "summary": areas.summary() | {"regions": len(result.regions)},
        **result.run,
        "key": key,
    }
    write_contents(staging, folder, result, areas, run)
    files = {path.name: digest(path) for path in sorted(staging.iterdir())}

    crs, rows, names = result.layers.crs, region_rows(result), result.ontology.names
    update_regions(staging / NOVEL, rows, crs, names)
    files |= {NOVEL: regions_digest(staging / NOVEL), REVIEW: ""}
    written = _remember(folder, old["files"] if old else {}, files)
    keeper = Keeper(folder)
    if novel_in_place := can_update(folder / NOVEL, (REGIONS, REVIEWED), crs):
        (staging / NOVEL).unlink()
        if regions_digest(folder / NOVEL) not in written:
            keeper.copy_geopackage(NOVEL)
    # New spots beside an old map do no harm, so this need not wait for the rest.
    update_review((folder if can_update(folder / REVIEW, (POINTS, AREAS), crs) else staging) / REVIEW, result)

    staged = [path.name for path in staging.iterdir()]
    replaced = {*staged, *(name + ending for name in staged for ending in SIDECARS.get(Path(name).suffix, ()))}
    replaced |= {"source.vrt"} & set(old["files"] if old else ())
    edited = [name for name in sorted(replaced) if is_edited(folder / name, written)]
    moves = [(folder / name, keeper.place(name)) for name in edited + [RUN] * (not old and (folder / RUN).exists())]
    run["timings"] = {**run.get("timings", {}), "write": round(time.perf_counter() - start, 3)}
    run |= {"kept": [path.relative_to(folder).as_posix() for path in keeper.kept], "files": files}
    text = json.dumps(run, indent=1)
    (staging / RUN).write_text(text)
    for path in staging.iterdir():
        with path.open("r+b") as file:
            os.fsync(file.fileno())  # else a power cut could leave run.json beside empty files

    aside = staging / "old_run.json"
    try:
        if old:
            (folder / RUN).replace(aside)
        if novel_in_place:
            update_regions(folder / NOVEL, rows, crs, names)
    except BaseException:
        if aside.exists() and not (novel_in_place and _holds_new_regions(folder, old, files)):
            aside.replace(folder / RUN)
        raise
    try:
        _swap(folder, staging, moves, replaced, staged)
    except (KeyboardInterrupt, SystemExit):
        _swap(folder, staging, moves, replaced, staged)
        raise
    return dict(json.loads(text))


def _swap(folder: Path, staging: Path, moves: list[tuple[Path, Path]], replaced: set[str], staged: list[str]) -> None:
    """Only renames, which need no space. Calling it again finishes what an interrupt has cut short."""
    for path, home in moves:
        if not home.exists():
            path.replace(home)
    for name in replaced.difference(staged):
        (folder / name).unlink(missing_ok=True)
    for name in [*staged, RUN]:
        if (staging / name).exists():
            (staging / name).replace(folder / name)


def _holds_new_regions(folder: Path, old: Mapping[str, Any] | None, files: Mapping[str, str]) -> bool:
    """Whether an interrupt came just after novel.gpkg had changed, so that the old result is no longer whole."""
    return old is not None and old["files"].get(NOVEL) != files[NOVEL] == regions_digest(folder / NOVEL)


def _remember(folder: Path, old: Mapping[str, str], new: Mapping[str, str]) -> set[str]:
    """The digests of rsmap's own files. They are noted down, since a kill may leave files with no run.json."""
    record = folder / PRIVATE / "written"
    written = {*old.values(), *new.values()}
    if not old and record.exists():
        written.update(record.read_text().split())
    with replacing(record) as temporary:
        temporary.write_text("\n".join(sorted(written)))
    return written
