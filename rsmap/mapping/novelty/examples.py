"""Examples vouch for the ground that looks like them, and cast doubt on ground that looks like none of them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d

from rsmap.encoder import Features
from rsmap.mapping.layout import Layout
from rsmap.mapping.novelty.patches import directions, joined
from rsmap.mapping.novelty.tokens import LEAST_SPREAD, colour_ratios, on_tokens, sample_tokens
from rsmap.mapping.samples import Shots
from rsmap.oats import Tensors
from rsmap.oats.space import Space
from rsmap.ood.witnesses import example_ranks

MOST_EXAMPLES = 1024
PATCHES, TOKENS = 512, 256  # of the pool, among which examples are ranked
REACH = 0.1  # the share of the pool over which an example's word fades
SUSPECT = 0.75
LEAST_RANK = 0.0025
DOUBT_WEIGHT, MOST_DOUBT = 0.8, 2.0


@dataclass(frozen=True)
class Places(Tensors):
    """Where patches or tokens are compared with examples."""

    space: Space
    layout: Layout
    spread: Tensor
    """Of each colour statistic over the pool."""

    def points(self, features: Features) -> Tensor:
        """(n, t, t, d). One token is too little to compare, so its surroundings and its patch are."""
        patch = directions(self.space, joined(features))[:, None, None]
        if not self.layout.fine:
            return patch
        colour = colour_ratios(on_tokens(features.colour, features.semantic.shape[1], self.layout.overlap))
        around = avg_pool2d(colour.permute(0, 3, 1, 2), 3, 1, 1, count_include_pad=False).permute(0, 2, 3, 1)
        return torch.cat([around / self.spread, patch.expand(*around.shape[:3], -1)], -1)


@dataclass(frozen=True)
class Witnesses(Tensors):
    places: Places
    points: Tensor
    excess: Tensor
    """How novel each example itself would be. It is known ground, so that much is taken off its look-alikes."""
    pool: Tensor
    doubt_weight: float = 0.0
    usual_rank: float = 0.0

    def correction(self, features: Features) -> Tensor:
        """(n, t, t) to add to the scores."""
        points = self.places.points(features)
        index, ranks = example_ranks(points.flatten(0, 2), self.points, self.pool)
        doubt = (_log_rank(ranks) - self.usual_rank).clamp(-MOST_DOUBT, MOST_DOUBT)
        say = (-ranks / REACH).exp()
        vouched = (say * self.excess[index]).sum(1) / say.sum(1).clamp_min(1)
        return (self.doubt_weight * doubt - vouched).view(points.shape[:3])


def fit_witnesses(
    features: Features, shots: Shots, read: Callable[[Features], Tensor], space: Space, layout: Layout, weight: float
) -> Witnesses:
    """`read` gives the (n, t, t) scores that are to be corrected; `weight` is the say of doubt."""
    sample = features[:: -(-len(features) // PATCHES)]
    tokens = sample_tokens(sample, layout.overlap)
    colour = colour_ratios(on_tokens(sample.colour, sample.semantic.shape[1], layout.overlap).flatten(0, 2)[tokens])
    places = Places(space, layout, colour.std(0, correction=0).clamp_min(LEAST_SPREAD))
    pool = places.points(sample).flatten(0, 2)[tokens[:TOKENS] if layout.fine else slice(None)]

    side = features.semantic.shape[1] if layout.fine else 1
    token = ((0.5 + (shots.position.nan_to_num(0.5) - 0.5) / layout.overlap) * side).long().clamp(0, side - 1)
    index = ((shots.patch * side + token[:, 0]) * side + token[:, 1]).unique()
    index = index[:: -(-len(index) // MOST_EXAMPLES)]
    rows, row = (index // side**2).unique(return_inverse=True)
    held, index = shots.features[rows], row * side**2 + index % side**2
    scores = read(held).flatten()[index]
    # An example that is merely on the high side of ordinary must not excuse what is truly novel beside it.
    excess = scores * torch.sigmoid(8 * (scores - SUSPECT))
    witnesses = Witnesses(places, places.points(held).flatten(0, 2)[index], excess.relu(), pool)
    if not layout.fine:
        return witnesses  # the score of a patch already holds its distance from the examples
    usual = float(_log_rank(example_ranks(pool, witnesses.points, pool)[1]).mean())
    # Examples that leave most of the scene out, as those of one region do, say nothing against the rest.
    coverage = math.exp(-math.exp(usual) / REACH)
    return replace(witnesses, doubt_weight=weight * DOUBT_WEIGHT * coverage, usual_rank=usual)


def _log_rank(ranks: Tensor) -> Tensor:
    return torch.log(ranks + LEAST_RANK).mean(1)
