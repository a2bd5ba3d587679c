"""The file that keeps what was fitted on an archive's pool, so that later scenes are judged as the first were."""

import io
import pickle
import pkgutil
from collections.abc import Sequence
from dataclasses import is_dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel

from rsmap.errors import ArchiveError
from rsmap.mapping import Mapper
from rsmap.paths import replacing
from rsmap.pipeline import DEVICE_LOCK

FORMAT_VERSION = 1


def save_pool(path: Path, mapper: Mapper, scenes: Sequence[str]) -> None:
    content = io.BytesIO()  # torch would hide a full disk in an error of its own
    torch.save({"format_version": FORMAT_VERSION, "scenes": list(scenes), "mapper": mapper}, content)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as temporary:
        temporary.write_bytes(content.getvalue())


def load_pool(path: Path) -> Mapper:
    """Read once for each version of the file: a cluster's worker outlives a run."""
    return _load(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=8)
def _load(path: Path, _version: int) -> Mapper:
    """Only tensors and rsmap's own records are let in, so the file cannot run code."""
    try:
        with DEVICE_LOCK:  # torch's list of allowed classes is one for all threads
            names = torch.serialization.get_unsafe_globals_in_checkpoint(path)
            own = [pkgutil.resolve_name(name) for name in names if name.startswith("rsmap.")]
            with torch.serialization.safe_globals(list(filter(_is_record, own))):
                content = torch.load(path, weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, ValueError, EOFError, ImportError, AttributeError) as error:
        raise ArchiveError(
            f"the pool {path} is damaged or from another rsmap; restore it, or delete it to have a new one drawn"
        ) from error
    if content["format_version"] > FORMAT_VERSION:
        raise ArchiveError(f"{path} has format version {content['format_version']}, from a newer rsmap; upgrade rsmap")
    mapper: Mapper = content["mapper"]
    return mapper


def _is_record(kind: Any) -> bool:
    return isinstance(kind, type) and (is_dataclass(kind) or issubclass(kind, BaseModel))
