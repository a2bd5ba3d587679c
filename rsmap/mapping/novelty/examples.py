"""Examples vouch for the ground that looks like them, and cast doubt on ground that looks like none of them."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from rsmap.mapping.samples import Shots
from rsmap.oats import Tensors
from rsmap.ood.witnesses import example_ranks

MOST_EXAMPLES = 1024
REACH = 0.1  # the share of the pool over which an example's word fades
LEAST_RANK = 0.0025
MOST_DOUBT = 2.0


@dataclass(frozen=True)
class Witnesses(Tensors):
    points: Tensor
    excess: Tensor
    """How novel each example itself would be. It is known ground, so that much is taken off its look-alikes."""
    pool: Tensor
    doubt_weight: float
    usual_rank: float = 0.0

    def correction(self, points: Tensor) -> Tensor:
        """What to add to the scores of (n, d) points."""
        index, ranks = example_ranks(points, self.points, self.pool)
        doubt = (_log_rank(ranks) - self.usual_rank).clamp(-MOST_DOUBT, MOST_DOUBT)
        return self.doubt_weight * doubt - (self.excess[index] * (-ranks / REACH).exp()).mean(1)


def fit_witnesses(
    shots: Shots, scores: Tensor, points: Tensor, pool: Tensor, overlap: float, doubt_weight: float
) -> Witnesses:
    """`scores` (n, t, t) and `points` (n, t, t, d) are of the examples' patches; `pool` holds (p, d) points."""
    side = scores.shape[1]
    token = ((0.5 + (shots.position.nan_to_num(0.5) - 0.5) / overlap) * side).long().clamp(0, side - 1)
    index = ((shots.patch * side + token[:, 0]) * side + token[:, 1]).unique()
    index = index[:: -(-len(index) // MOST_EXAMPLES)]
    witnesses = Witnesses(points.flatten(0, 2)[index], scores.flatten()[index].relu(), pool, doubt_weight)
    return replace(witnesses, usual_rank=float(_log_rank(example_ranks(pool, witnesses.points, pool)[1]).median()))


def _log_rank(ranks: Tensor) -> Tensor:
    return torch.log(ranks + LEAST_RANK).mean(1)
