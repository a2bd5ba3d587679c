"""The pool: a bounded sample of all patches, which depends on neither the chunks nor the order of the work."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray

from rsmap.mapping import Pool
from rsmap.pipeline.executor import Executor
from rsmap.pipeline.patches import Patches, Selection
from rsmap.pipeline.progress import Stages
from rsmap.pipeline.store import Indices
from rsmap.settings import Settings

MOST_GROWTH = 8


def lottery(indices: Indices, *salt: int) -> NDArray[np.uint64]:
    """A hash of each index: the multiplying and shifting of the SplitMix64 generator."""
    offset = np.random.SeedSequence([part % 2**64 for part in salt]).generate_state(1, np.uint64)
    state: NDArray[np.uint64] = indices.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + offset
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
    return state ^ (state >> np.uint64(31))


def choose(candidates: Sequence[Indices], size: int, seed: int) -> tuple[Indices, ...]:
    """Of the candidates of each source, those among the `size` lowest hashes, in the order of the grid."""
    lots = [lottery(some, seed, number) for number, some in enumerate(candidates)]
    every = np.concatenate(lots)
    limit = np.partition(every, size - 1)[size - 1] if len(every) > size else np.iinfo(np.uint64).max
    return tuple(np.sort(some[lot <= limit]) for some, lot in zip(candidates, lots, strict=True))


def encode(
    sources: Sequence[Patches], wanted: Sequence[Indices], executor: Executor, stages: Stages, name: str = "encode"
) -> list[Indices]:
    """Bring patches into their stores, a chunk to a task. Returns, for each source, those that hold data."""
    held: list[list[Indices]] = [[np.zeros(0, np.int64)] for _ in sources]
    tasks = [(number, chunk) for number, source in enumerate(sources) for chunk in source.chunks(wanted[number])]
    with stages.stage(name, sum(map(len, wanted))) as advance:

        def receive(task: tuple[int, Indices], filled: Indices) -> None:
            held[task[0]].append(filled)
            advance(len(task[1]))

        executor.map(partial(_encode_task, sources), tasks, receive)
    return [np.sort(np.concatenate(parts)) for parts in held]


def encode_sample(sources: Sequence[Patches], settings: Settings, executor: Executor, stages: Stages) -> Selection:
    """The pool that encoding everything would give, found by encoding little more than the pool itself."""
    candidates = [np.arange(source.count) for source in sources]
    size = tried = settings.pool_size
    while True:
        held = encode(sources, choose(candidates, tried, settings.seed), executor, stages)
        found = sum(map(len, held))
        if found >= size or tried >= sum(map(len, candidates)):
            return Selection(tuple(sources), choose(held, size, settings.seed))
        tried = math.ceil(tried * min(MOST_GROWTH, 1.1 * size / max(found, 1)))


def load_pool(selection: Selection) -> Pool:
    features = selection.features()
    index = torch.from_numpy(np.concatenate(selection.indices)).to(features.embedding.device)
    return Pool(features, index, selection.embed)


def draw_pool(patches: Patches, indices: Indices, settings: Settings) -> Pool:
    """The pool among these patches, all of which hold data."""
    return load_pool(Selection((patches,), choose([np.asarray(indices)], settings.pool_size, settings.seed)))


def _encode_task(sources: Sequence[Patches], task: tuple[int, Indices]) -> Indices:
    return sources[task[0]].encode(task[1])
