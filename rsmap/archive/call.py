"""What a run over an archive is told."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rsmap.archive.entry import local_versions, stamp_of
from rsmap.paths import PACKAGE, bundled
from rsmap.settings import ComputeSettings, Settings


@dataclass(frozen=True)
class Call:
    archive: str
    output: Path
    settings: Settings
    store_budget_gb: float
    shared_pool: bool = False
    overwrite: bool = False
    retry_failed: bool = False

    def signature(self) -> str:
        """Stands for the settings, every file that they name, and rsmap's own files, by their size and times.

        While it stays the same, so does the key of the results, which takes torch and the model to work out.
        """
        values = self.settings.model_dump(mode="json", exclude=set(ComputeSettings.model_fields))
        # A default, such as landcover, names no file, but may well be the name of a large folder.
        given = self.settings.model_dump(mode="json", include=set(values), exclude_defaults=True)
        named = [file for text in _texts(given) for file in _files_named(text)]
        own = [file for folder in (PACKAGE, bundled("ontologies")) for file in folder.rglob("*.*")]
        files = [file for file in sorted({*named, *own}) if file.suffix != ".pyc" and file.is_file()]
        return stamp_of([version("rsmap"), values, self.shared_pool, local_versions(files)])


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)


def _files_named(text: str) -> Iterator[Path]:
    """A folder's files, or a file with the other parts of its shapefile, its -wal file or its model's config."""
    for path in (Path(part).expanduser() for part in (text, text.partition(":")[2]) if part):
        try:
            if path.is_dir():
                yield from path.rglob("*")
            elif path.is_file():
                yield from (path, Path(f"{path}-wal"), path.with_name("open_clip_config.json"))
                yield from map(path.with_suffix, (".dbf", ".prj"))
        except OSError:  # a long list of class names is no path
            continue
