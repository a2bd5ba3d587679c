"""The base, density and graph candidates, and their weights (eq. 36-37)."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from rsmap.oats.graph import Neighbours, nearest
from rsmap.oats.tensors import TINY, Tensors, entropy, margin
from rsmap.settings.oats import EnsembleSettings


@dataclass(frozen=True)
class Ensemble(Tensors):
    """The pool with its base probabilities, which any patch can be compared with."""

    embeddings: Tensor
    probabilities: Tensor
    weights: Tensor
    """Of the base, density and graph candidates."""
    neighbours: int

    def combine(self, embeddings: Tensor, base: Tensor) -> Tensor:
        """Eq. 37, as (n, C)."""
        near = nearest(embeddings, self.embeddings, self.neighbours)
        return torch.einsum("m,mnc->nc", self.weights, candidates(base, near.mean(self.probabilities)))


def candidates(base: Tensor, nearby: Tensor) -> Tensor:
    """(3, n, C): the base; the base re-ranked by each class's density `nearby`; and the two averaged."""
    density = ((base + TINY).log() + (nearby + TINY).log()).softmax(1)
    return torch.stack([base, density, (base + nearby) / 2])


def candidate_weights(probabilities: Tensor, near: Neighbours, settings: EnsembleSettings) -> Tensor:
    """Eq. 36, from the (M, n, C) candidates of the pool. The prior penalty is the divergence from equal shares."""
    agreement = torch.stack([(one * near.mean(one)).sum(1).mean() for one in probabilities])
    merit = (
        settings.confidence_weight * probabilities.amax(2).mean(1)
        + settings.margin_weight * margin(probabilities).mean(1)
        - settings.entropy_weight * entropy(probabilities).mean(1)
        + settings.agreement_weight * agreement
        - settings.prior_weight * (math.log(probabilities.shape[2]) - entropy(probabilities.mean(1)))
    )
    return merit.softmax(0)


def fit_ensemble(embeddings: Tensor, base: Tensor, settings: EnsembleSettings) -> Ensemble:
    """Weigh the candidates on the pool's (n, D) embeddings and (n, C) base probabilities."""
    near = nearest(embeddings, embeddings, settings.neighbours)
    weights = candidate_weights(candidates(base, near.mean(base)), near, settings)
    return Ensemble(embeddings, base, weights, settings.neighbours)
