"""The result folder: whole or not at all, and nothing of the user's is lost."""

import json
import os
import shutil
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from rsmap.errors import OutputError
from rsmap.outputs.result import MapResult

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Status:
    """How a folder stands to a call."""

    state: Literal["new", "up to date", "other settings"]
    differences: tuple[str, ...] = ()


@dataclass(frozen=True)
class ResultFolder:
    """A folder that holds, or will hold, one scene's result."""

    path: Path

    @property
    def store_path(self) -> Path:
        return self.path / ".rsmap" / "store"

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Create the folder and keep other runs out of it."""
        self.store_path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.store_path.parent / "lock", timeout=0):
            yield

    def status(self, key: Mapping[str, Any]) -> Status:
        if not (self.path / "run.json").exists():
            return Status("new")
        return Status("up to date" if self.read_run()["key"] == json.loads(json.dumps(key)) else "other settings")

    def read_run(self) -> dict[str, Any]:
        return json.loads((self.path / "run.json").read_text())

    def publish(self, result: MapResult, key: Mapping[str, Any]) -> dict[str, Any]:
        raise NotImplementedError
