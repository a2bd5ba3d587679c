"""The result folder, and how it stands to a call."""

import json
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from rsmap.errors import OutputError
from rsmap.outputs.lock import PRIVATE, locked
from rsmap.outputs.publish import FORMAT_VERSION, publish
from rsmap.outputs.result import MapResult


@dataclass(frozen=True)
class Status:
    """A folder that has lost one of its files counts as new."""

    state: Literal["new", "up to date", "other settings"]
    differences: tuple[str, ...] = ()


@dataclass(frozen=True)
class ResultFolder:
    """A folder that holds, or will hold, one scene's result."""

    path: Path

    @property
    def store_path(self) -> Path:
        return self.path / PRIVATE / "store"

    def lock(self) -> AbstractContextManager[None]:
        """Create the folder and keep other runs out of it."""
        return locked(self.path)

    def status(self, key: Mapping[str, Any]) -> Status:
        """Compare `key`, which holds all that decides a result, with that of the result in the folder."""
        if not (self.path / "run.json").exists():
            return Status("new")
        run = self._run()
        if run is None:
            return Status("other settings", ("its run.json is damaged, or not rsmap's",))
        if changed := differences(run["key"], key):
            return Status("other settings", changed)
        return Status("up to date" if all((self.path / name).exists() for name in run["files"]) else "new")

    def read_run(self) -> dict[str, Any]:
        """The content of run.json."""
        if (run := self._run()) is None:
            raise OutputError(f"{self.path} holds no finished result; make one with rsmap classify")
        return run

    def publish(self, result: MapResult, key: Mapping[str, Any]) -> dict[str, Any]:
        """Write the result, whole or not at all, and return the content of run.json. The caller holds the lock."""
        return publish(self.path, result, key, self._run())

    def _run(self) -> dict[str, Any] | None:
        try:
            run = json.loads((self.path / "run.json").read_bytes())
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return None
        version = run.get("format_version") if isinstance(run, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise OutputError(f"{self.path} has format version {version}, from a newer rsmap; upgrade rsmap")
        is_ours = version == FORMAT_VERSION and all(isinstance(run.get(part), dict) for part in ("key", "files"))
        return run if is_ours else None


def differences(old: Mapping[str, Any], new: Mapping[str, Any], within: str = "") -> tuple[str, ...]:
    """What changed between two keys, as `name: old -> new`."""
    found: list[str] = []
    for name in {**old, **new}:
        before, after = (json.loads(json.dumps(key.get(name))) for key in (old, new))
        if isinstance(before, dict) and isinstance(after, dict):
            found += differences(before, after, f"{within}{name}.")
        elif before != after:
            found.append(f"{within}{name}: {_shown(before)} -> {_shown(after)}")
    return tuple(found)


def _shown(value: Any) -> str:
    return "unset" if value in (None, []) else value if isinstance(value, str) else json.dumps(value)
