"""The embedding store: the encoder's output for each patch and view, on disk. It knows nothing of classes.

A store is a folder of shards, `<view>/<shelf>/<random>.safetensors`. A shard names the patches that it covers and
holds the rows of those that are not empty. It appears in one step, so a shard that exists is complete, and any
number of processes may write at once. Shelves are fixed squares of the grid that keep each lookup local; how the
work was cut into chunks leaves no trace in what a lookup returns.
"""

import shutil
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from rsmap.errors import OutputError
from rsmap.paths import replacing

STORE_VERSION = 2
SHELF = 32  # patches a side
COVERED, HELD = "_covered", "_held"

Indices = NDArray[np.int64]
Rows = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Found:
    """A store's answer, in the order of the patches that were asked for."""

    done: NDArray[np.bool_]
    held: NDArray[np.bool_]
    """Done, and not empty."""
    rows: Rows
    """Zeros where a patch is not held; no entries if none is."""


@dataclass(frozen=True)
class Store:
    """Rows of arrays by flat patch index, on a grid that is `columns` patches wide."""

    folder: Path
    columns: int

    def write(self, view: int, covered: Indices, filled: NDArray[np.bool_], rows: Rows) -> None:
        """Record the `covered` patches as done, and keep the rows of those that are `filled`."""
        for shelf, here in self._shelves(view, covered):
            chosen = slice(None) if filled[here].sum() == len(covered) else here[filled[here]]
            shard = {name: np.ascontiguousarray(values[chosen]) for name, values in {**rows, HELD: covered}.items()}
            try:
                shelf.mkdir(parents=True, exist_ok=True)
                with replacing(shelf / f"{uuid.uuid4().hex}.safetensors") as path:
                    save_file({**shard, COVERED: covered[here]}, path)
                    path.chmod(shelf.stat().st_mode & 0o666)  # safetensors ignores the umask
            except (OSError, SafetensorError) as error:
                raise OutputError(
                    f"cannot store embeddings in {self.folder.parent} ({error}); "
                    "free some space and run again, or choose another folder"
                ) from error

    def read(self, view: int, indices: Indices, *, load: bool = True) -> Found:
        """What is stored of these patches. Without `load`, only which are done and held."""
        found = Found(np.zeros(len(indices), bool), np.zeros(len(indices), bool), {})
        for here, shard in self._shards(view, indices):
            found.done[here] |= np.isin(indices[here], shard.get_tensor(COVERED).numpy())
            held = shard.get_tensor(HELD).numpy()
            targets = here[np.isin(indices[here], held)]
            found.held[targets] = True
            if load and len(targets):
                order = np.argsort(held)
                sources = order[np.searchsorted(held, indices[targets], sorter=order)]
                for name in set(shard.keys()) - {COVERED, HELD}:
                    values = shard.get_tensor(name).numpy()
                    if name not in found.rows:
                        found.rows[name] = np.zeros((len(indices), *values.shape[1:]), values.dtype)
                    found.rows[name][targets] = values[sources]
        return found

    def remove_others(self) -> None:
        """Delete the stores beside this one, which would pile up as a scene or its grid changes."""
        for other in set(self.folder.parent.iterdir()) - {self.folder}:
            shutil.rmtree(other, ignore_errors=True)

    def _shelves(self, view: int, indices: Indices) -> Iterator[tuple[Path, Indices]]:
        for (row, column), here in squares(indices, self.columns, (SHELF, SHELF)):
            yield self.folder / str(view) / f"{row}_{column}", here

    def _shards(self, view: int, indices: Indices) -> Iterator[tuple[Indices, safe_open]]:
        for shelf, here in self._shelves(view, indices):
            for path in sorted(shelf.glob("[!.]*.safetensors")):
                try:
                    shard = safe_open(path, "pt")  # torch's reader maps the file, NumPy's would copy all of it
                except SafetensorError:
                    path.unlink(missing_ok=True)  # cut short by a power failure: its patches are encoded again
                    continue
                with shard:
                    yield here, shard


def squares(indices: Indices, columns: int, size: tuple[int, int]) -> Iterator[tuple[tuple[int, int], Indices]]:
    """Group patches by the square of the grid that they lie in: its row and column, and positions in `indices`."""
    keys = indices // columns // size[0] * columns + indices % columns // size[1]
    order = np.argsort(keys, kind="stable")
    unique, starts = np.unique(keys[order], return_index=True)
    for key, here in zip(unique.tolist(), np.split(order, starts[1:]), strict=False):
        yield divmod(key, columns), here
