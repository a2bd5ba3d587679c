"""Nearest neighbours in the pool."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize

from rsmap.oats.tensors import TINY

BATCH = 2048


@dataclass(frozen=True)
class Neighbours:
    """For each of n patches, k members of the pool and weights that sum to 1."""

    index: Tensor
    weights: Tensor

    def mean(self, values: Tensor) -> Tensor:
        """Average the pool's (pool, K) values over each patch's neighbours, as (n, K)."""
        return embedding_bag(self.index, values.contiguous(), per_sample_weights=self.weights, mode="sum")


def nearest(queries: Tensor, pool: Tensor, count: int, skip: int = 0) -> Neighbours:
    """The `count` most similar of the pool's unit rows, after the first `skip`; a member of the pool is its own first.

    Weights fall to zero at the first neighbour left out, so rounding that swaps the last two changes nothing.
    """
    first, last = min(skip, len(pool) - 1), min(skip + count + 1, len(pool))
    found = [(batch @ pool.T).topk(last) for batch in queries.split(BATCH)]
    similarity, index = torch.cat([one.values for one in found]), torch.cat([one.indices for one in found])
    weights = similarity[:, first:] - similarity[:, -1:] + TINY
    return Neighbours(index[:, first:].contiguous(), normalize(weights, p=1, dim=1))


def diffuse(values: Tensor, graph: Neighbours, sharing: float, steps: int = 10) -> Tensor:
    """Spread the pool's (n, K) values over its own graph."""
    spread = values
    for _ in range(steps):
        spread = values.lerp(graph.mean(spread), sharing)
    return spread
