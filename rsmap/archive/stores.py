"""The disk budget of the embedding stores."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rsmap.archive.entry import local_versions
from rsmap.archive.state import Record, State
from rsmap.errors import OutputError
from rsmap.outputs import ResultFolder


def store_bytes(folder: Path) -> int:
    return sum(file.size for file in local_versions(ResultFolder(folder).store_path.rglob("*.*")))


def remove_store(folder: Path) -> bool:
    """False if another run is using it."""
    result = ResultFolder(folder)
    with suppress(OutputError):
        if result.store_path.exists():
            with result.lock():
                shutil.rmtree(result.store_path, ignore_errors=True)
        return True
    return False


def keep_to_budget(state: State, budget: float) -> None:
    """Remove the stores of the oldest results until the rest fit. A pending scene keeps its own, to resume from."""
    if emptied := list(_emptied(state, sum(record.store_bytes for record in state.records.values()) - budget)):
        state.save(emptied)


def _emptied(state: State, excess: float) -> Iterator[Record]:
    if excess <= 0:
        return
    spare = [record for record in state.records.values() if record.store_bytes and record.standing != "pending"]
    for record in sorted(spare, key=lambda record: record.result["created"] if record.result else ""):
        if excess > 0 and remove_store(state.folder / record.folder):
            excess -= record.store_bytes
            yield replace(record, store_bytes=0)
