"""Novel regions, with what the model can say about each."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray

from rsmap.mapping import Mapper
from rsmap.mapping.regions import RegionNote, describe_regions
from rsmap.outputs import Found, Layers, find_regions
from rsmap.pipeline.executor import DEVICE_LOCK, Executor, compute
from rsmap.pipeline.patches import Patches
from rsmap.pipeline.plan import Plan
from rsmap.pipeline.pool import lottery
from rsmap.pipeline.store import Indices

PATCHES_A_REGION, PATCHES_IN_ALL = 24, 2048


def novel_regions(
    plan: Plan, patches: Patches, mapper: Mapper, layers: Layers, novel: NDArray[np.bool_], executor: Executor
) -> Found:
    layout = plan.layout
    found = find_regions(layers, novel, plan.job.settings.min_area, (layout.cells * layout.overlap) ** 2)
    if not found.regions:
        return found
    sample = sample_regions(found.ranks, len(found.regions), layout.cells, layout.columns)
    notes = compute(executor, partial(_describe, patches, mapper, *sample))
    names = dict(zip(plan.job.ontology.codes, plan.job.ontology.names, strict=True))
    regions = tuple(
        replace(region, nearest_class=names[code], suggested_name=note.suggested_name, group=note.group)
        for region, note, code in zip(found.regions, notes, commonest_codes(found.ranks, layers.classes), strict=True)
    )
    return replace(found, regions=regions)


def commonest_codes(ranks: NDArray[np.int32], classes: NDArray[np.integer]) -> list[int]:
    """For each region in order of rank, the class that the map gives to most of it."""
    inside, base = ranks > 0, int(classes.max()) + 1
    pairs, cells = np.unique(ranks[inside].astype(np.int64) * base + classes[inside], return_counts=True)
    rank, code = np.divmod(pairs[np.argsort(-cells, kind="stable")], base)
    return [int(one) for one in code[np.unique(rank, return_index=True)[1]]]


def sample_regions(
    ranks: NDArray[np.int32], count: int, k: int, columns: int
) -> tuple[Indices, Indices, NDArray[np.bool_]]:
    """A few patches of each region, the fullest first: their indices, their regions from 0, and (n, k, k) cells."""
    row, col = np.nonzero(ranks)
    pairs, cells = np.unique((row // k * columns + col // k) * count + ranks[row, col] - 1, return_counts=True)
    index, owner = np.divmod(pairs, count)
    order = np.lexsort((lottery(index, 0), -cells, owner))
    index, owner = index[order], owner[order]
    turn = np.arange(len(owner)) - np.searchsorted(owner, owner)
    chosen = turn < min(PATCHES_A_REGION, max(1, PATCHES_IN_ALL // count))
    index, owner = index[chosen], owner[chosen]
    share = np.zeros((len(index), k, k), bool)
    for one, (i, j), region in zip(share, np.column_stack(np.divmod(index, columns)) * k, owner, strict=True):
        inside = ranks[i : i + k, j : j + k] == region + 1
        one[: inside.shape[0], : inside.shape[1]] = inside
    return index, owner, share


def _describe(
    patches: Patches, mapper: Mapper, index: Indices, owner: Indices, share: NDArray[np.bool_]
) -> list[RegionNote]:
    features = patches.embed(index)
    device = features.embedding.device
    with DEVICE_LOCK, torch.no_grad():
        owners, shares = (torch.from_numpy(values).to(device) for values in (owner, share))
        return describe_regions(mapper.novelty.to(device), features, owners, shares)
