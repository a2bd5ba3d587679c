"""What an archive's output folder remembers between runs: its settings and a record of each scene."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from rsmap.errors import OutputError

FORMAT_VERSION = 1
STATE_FILE = "archive.sqlite"
BUSY_SECONDS = 60

Standing = Literal["done", "failed", "pending"]
STANDINGS: tuple[Standing, ...] = ("done", "failed", "pending")


@dataclass(frozen=True)
class Record:
    folder: str
    """Where its result lies, within the output folder. It never changes, and names the scene in all products."""
    name: str
    """The folder that it would have if no other scene were in the way."""
    source: str
    origin: str
    stamp: str = ""
    """Of the files that `standing` is about."""
    standing: Standing = "pending"
    cause: str = ""
    """Why it failed, or what has held it back."""
    overwrite: bool = False
    """Whether --overwrite has given up its result, so that a run that was cut short needs the option no more."""
    result: dict[str, Any] | None = None
    """From the run.json of its latest result, which stays when the scene fails later: run, date, summary, classes."""
    merged: bool = False
    """Whether the archive's novel.gpkg holds that result's regions."""
    store_bytes: int = 0


@dataclass
class State:
    """Held in memory. Each `save` is one transaction, so a kill or a full disk leaves the last one whole."""

    folder: Path
    records: dict[str, Record] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    """`key` and `signature` of the settings, `last_run`, `stale` while the products lag behind the records, and
    the scenes `removed` whose regions are still in novel.gpkg."""

    def counts(self) -> dict[str, int]:
        counted = Counter(record.standing for record in self.records.values())
        return {standing: counted[standing] for standing in STANDINGS}

    def save(self, records: Iterable[Record] = (), dropped: Iterable[str] = (), **facts: Any) -> None:
        changed = {record.folder: record for record in records if record != self.records.get(record.folder)}
        gone = list(dropped)
        if changed or gone:
            facts = {"stale": True} | facts
        with _transaction(self.folder / STATE_FILE, write=True) as db:
            rows = [(folder, json.dumps(vars(record))) for folder, record in changed.items()]
            db.executemany("REPLACE INTO scenes VALUES (?, ?)", rows)
            db.executemany("DELETE FROM scenes WHERE folder = ?", [(folder,) for folder in gone])
            db.executemany("REPLACE INTO facts VALUES (?, ?)", [(name, json.dumps(v)) for name, v in facts.items()])
        self.records |= changed
        self.facts |= facts
        for folder in gone:
            del self.records[folder]


def read_state(folder: Path) -> State:
    """The state of a folder that no run has used yet is empty. Reading needs no lock."""
    state = State(folder)
    if (folder / STATE_FILE).exists():
        with _transaction(folder / STATE_FILE) as db:
            if _version(db):
                rows = db.execute("SELECT folder, record FROM scenes ORDER BY folder")
                state.records = {name: Record(**json.loads(record)) for name, record in rows}
                state.facts = {name: json.loads(value) for name, value in db.execute("SELECT name, value FROM facts")}
    return state


@contextmanager
def _transaction(path: Path, write: bool = False) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)) as db, db:
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            if (version := _version(db)) > FORMAT_VERSION:
                raise OutputError(f"{path} has format version {version}, from a newer rsmap; upgrade rsmap")
            if write and not version:
                db.execute("CREATE TABLE scenes (folder TEXT PRIMARY KEY, record TEXT)")
                db.execute("CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT)")
                db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            yield db
    except sqlite3.Error as cause:
        damaged = cause.sqlite_errorname in ("SQLITE_NOTADB", "SQLITE_CORRUPT")
        remedy = "delete it, and the next run finds the results again" if damaged else "check the free disk space"
        raise OutputError(f"cannot {'update' if write else 'read'} {path}: {cause}; {remedy}") from cause


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])
