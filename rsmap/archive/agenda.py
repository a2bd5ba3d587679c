"""The listing beside the state: what is to be mapped, and why."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rsmap.archive.call import Call
from rsmap.archive.entry import Entry, printable
from rsmap.archive.folders import Folders
from rsmap.archive.state import Record, State

SETTLE_SECONDS = 60
UNSETTLED = "it changed in the last minute, and waits for the next run"


@dataclass(frozen=True)
class Task:
    """A scene to map."""

    entry: Entry
    record: Record
    reason: str


@dataclass(frozen=True)
class Agenda:
    tasks: list[Task] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    """As they stand before the work."""
    dropped: list[str] = field(default_factory=list)
    """The folders of scenes that have left the archive and have no result."""


def draw_agenda(entries: Sequence[Entry], state: State, call: Call, other_settings: bool) -> Agenda:
    """With `other_settings`, no earlier result stands."""
    agenda, now = Agenda(), time.time()
    known = list(state.records.values())
    if other_settings:
        known = [replace(record, stamp="", overwrite=call.overwrite) for record in known]
    for entry, record in _paired(entries, known):
        reason = _reason(entry, record, call)
        # A clock that is far ahead must not keep a file waiting for good.
        if reason and abs(now - entry.modified) < SETTLE_SECONDS:
            record = replace(record, standing="pending", cause=UNSETTLED)
        elif reason:
            record = replace(record, standing="pending", cause="" if record.cause == UNSETTLED else record.cause)
            agenda.tasks.append(Task(entry, record, reason))
        agenda.records.append(record)
    listed = {record.folder for record in agenda.records}
    for record in known:
        if record.folder in listed:
            continue
        if record.result and (call.output / record.folder).exists():
            stamp = record.stamp if record.standing == "done" else ""
            agenda.records.append(replace(record, standing="done", cause="", stamp=stamp))
        else:
            agenda.dropped.append(record.folder)
    # Scenes that gave trouble come last, so that they cannot keep new ones from being mapped.
    agenda.tasks.sort(key=lambda task: bool(task.record.cause))
    return agenda


def _reason(entry: Entry, record: Record, call: Call) -> str:
    if record.overwrite and not record.stamp:
        return "other settings"
    if record.standing == "pending":
        return "pending" if record.result or record.cause else "new"
    if entry.versions and entry.stamp != record.stamp:
        return "changed"
    if record.standing == "failed":
        return "failed before" if call.retry_failed else ""
    return "" if (call.output / record.folder / "run.json").exists() else "its result is gone"


def _paired(entries: Sequence[Entry], known: Sequence[Record]) -> list[tuple[Entry, Record]]:
    """Each scene with its record, which is new if the scene is."""
    sources = [entry.source for entry in entries]
    unlisted = {record.source: record for record in known}
    records = [unlisted.pop(source, None) for source in sources]
    by_origin = defaultdict(list)
    for record in unlisted.values():
        by_origin[record.origin].append(record)
    folders = Folders(record.folder for record in known)
    pairs = {}
    # The deepest first: of a.tif and the folder a/, only the one scene has to give way.
    for number in sorted(range(len(entries)), key=lambda number: -entries[number].name.count("/")):
        entry, source, found = entries[number], sources[number], records[number]
        name, origin = printable(entry.name), entry.origin
        if found is None and origin:
            # The archive has moved, or a second product has come to a folder that was named as one.
            moved = (one for one in by_origin[origin] if one.name == name or one.source == source.rpartition("/")[0])
            if found := next(moved, None):
                by_origin[origin].remove(found)
        found = found or Record(folders.claim(name), name, source, origin)
        if (found.source, found.origin) != (source, origin or found.origin):
            found = replace(found, source=source, origin=origin)
        pairs[number] = entry, found
    return [pairs[number] for number in range(len(entries))]
