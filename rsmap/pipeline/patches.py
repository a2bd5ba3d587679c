"""The patches of a scene or of chip files, as features: from the store, or else from the encoder."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from rsmap.encoder import Encoder, EncoderSpec, Features, load_encoder, pick_device
from rsmap.encoder.card import digest
from rsmap.encoder.device import staged
from rsmap.errors import OutputError
from rsmap.pipeline.executor import DEVICE_LOCK, READERS
from rsmap.pipeline.store import SHELF, STORE_VERSION, Indices, Rows, Store, squares
from rsmap.scene import PatchGrid, Scene, read_block, read_chip

CHIP_ROWS = 4  # of a shelf's width, read at a time

Pending = Callable[[Encoder, int], Features]
"""Pixels that have been read, and wait for an encoder and a view."""


class Patches(ABC):
    """Small enough to travel with every task: it says where the pixels are, and holds none."""

    store: Store
    spec: EncoderSpec
    device: str
    count: int
    chunk: tuple[int, int]
    """The rows and columns of patches that are read at once."""

    def chunks(self, indices: Indices) -> list[Indices]:
        """These patches, grouped as they are read."""
        return [indices[here] for _, here in squares(indices, self.store.columns, self.chunk)]

    def encode(self, indices: Indices, view: int = 0) -> Indices:
        """Encode whichever of these patches the store lacks. Returns those that hold data."""
        found = self.store.read(view, indices, load=False)
        held = [indices[found.held]]
        for chunk, pending in self._read_ahead(self.chunks(np.unique(indices[~found.done]))):
            held.append(self._encode_chunk(chunk, pending, view))
        return np.concatenate(held)

    def load(self, indices: Indices, view: int = 0) -> Rows:
        """Features in main memory, zero for empty patches. At least one of the patches must hold data."""
        found = self.store.read(view, indices)
        if not found.done.all():
            # Even what has just been encoded is read back, so a rerun sees exactly what a fresh run does.
            self.encode(indices[~found.done], view)
            found = self.store.read(view, indices)
        if not found.done.all():
            raise OutputError(f"{self.store.folder} was removed during the run; run again")
        return found.rows

    def embed(self, indices: Indices | Tensor, view: int = 0) -> Features:
        """The features of these patches, on the device."""
        return on_device(self.load(torch.as_tensor(indices).cpu().numpy(), view), self.device)

    @abstractmethod
    def _read(self, chunk: Indices) -> Pending | None:
        """The pixels of one chunk, or None if it has no data."""

    def _read_ahead(self, chunks: Sequence[Indices]) -> Iterator[tuple[Indices, Pending | None]]:
        """Scattered patches touch many chunks, which would leave the device waiting if read one by one."""
        if len(chunks) == 1:
            yield chunks[0], self._read(chunks[0])
            return
        with ThreadPoolExecutor(READERS) as readers:
            for start in range(0, len(chunks), READERS):
                some = chunks[start : start + READERS]
                yield from zip(some, readers.map(self._read, some), strict=True)

    def _encode_chunk(self, chunk: Indices, pending: Pending | None, view: int) -> Indices:
        rows: Rows = {}
        filled = np.zeros(len(chunk), bool)
        if pending:
            with DEVICE_LOCK:
                features = pending(load_encoder(self.spec, pick_device(self.device)), view)
                arrival = fetch(features.pack())
            rows = arrival()
            filled[:] = rows["valid"].any(axis=(1, 2))
        self.store.write(view, chunk, filled, rows)
        return chunk[filled]


def fetch(tensors: Mapping[str, Tensor]) -> Callable[[], Rows]:
    """Start copying to main memory. The returned function waits for it, so the device can be given up meanwhile."""
    cuda = next((values.device for values in tensors.values() if values.is_cuda), None)
    copies = {name: values.to("cpu", non_blocking=values.is_cuda) for name, values in tensors.items()}
    done = torch.cuda.current_stream(cuda).record_event(torch.cuda.Event(blocking=True)) if cuda else None

    def wait() -> Rows:
        if done:
            done.synchronize()
        return {name: values.numpy() for name, values in copies.items()}

    return wait


def on_device(rows: Rows, device: str) -> Features:
    return Features.unpack({name: torch.from_numpy(values) for name, values in rows.items()}).to(pick_device(device))


def _keyed(root: Path, columns: int, spec: EncoderSpec, *pixels: object) -> Store:
    """The store under `root` for these pixels, weights and preprocessing."""
    key = digest(STORE_VERSION, spec.fingerprint, spec.input_size, spec.cells, spec.integers, *pixels)
    return Store(root.absolute() / key, columns)


class ScenePatches(Patches):
    def __init__(
        self, scene: Scene, grid: PatchGrid, spec: EncoderSpec, store: Path, device: str, chunk: tuple[int, int]
    ) -> None:
        self.scene, self.grid, self.spec, self.device, self.chunk = scene, grid, spec, device, chunk
        self.count = grid.shape[0] * grid.shape[1]
        self.store = _keyed(store, grid.shape[1], spec, scene.fingerprint, grid.patch, grid.stride)

    def _read(self, chunk: Indices) -> Pending | None:
        row, col = np.divmod(chunk, self.store.columns)
        rows, cols = range(row.min(), row.max() + 1), range(col.min(), col.max() + 1)
        block = read_block(self.scene, self.grid, rows, cols, self.spec.input_size)
        if not block.valid.any():
            return None
        only = (row - rows.start) * len(cols) + col - cols.start
        stage = partial(staged, device=torch.device(pick_device(self.device)))
        rgb, valid, water = stage(block.rgb), stage(block.valid), None if block.water is None else stage(block.water)
        return lambda encoder, view: encoder.encode(rgb, valid, block.patch, block.stride, view, only, water)


class ChipPatches(Patches):
    """Image files, each resized to one patch of `size` pixels."""

    def __init__(self, paths: Sequence[Path], size: int, spec: EncoderSpec, store: Path, device: str) -> None:
        self.paths, self.size, self.spec, self.device = tuple(path.absolute() for path in paths), size, spec, device
        self.count, self.chunk = len(paths), (CHIP_ROWS, SHELF)
        files = [(str(path), (status := path.stat()).st_size, status.st_mtime_ns) for path in self.paths]
        self.store = _keyed(store, SHELF, spec, files, size)

    def _read(self, chunk: Indices) -> Pending:
        pixels = np.stack([read_chip(self.paths[index], self.size) for index in chunk])
        return lambda encoder, view: encoder.encode_patches(pixels, view)


@dataclass(frozen=True)
class Selection:
    """Some patches of one or more sources, numbered in a row, as the methods see them."""

    sources: tuple[Patches, ...]
    indices: tuple[Indices, ...]

    def embed(self, rows: Tensor, view: int) -> Features:
        """The `Embed` of the methods."""
        if not len(rows):
            return self.embed(torch.zeros(1, dtype=torch.long), 0)[:0]
        wanted = rows.cpu().numpy()
        owner = np.repeat(np.arange(len(self.sources)), [len(some) for some in self.indices])[wanted]
        index = np.concatenate(self.indices)[wanted]
        parts = [self.sources[number].embed(index[owner == number], view) for number in np.unique(owner)]
        if len(parts) == 1:
            return parts[0]
        return Features.cat(parts)[torch.from_numpy(np.argsort(np.argsort(owner, kind="stable")))]

    def features(self) -> Features:
        return self.embed(torch.arange(sum(len(some) for some in self.indices)), 0)
