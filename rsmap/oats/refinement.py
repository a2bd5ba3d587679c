"""Balanced transductive refinement (eq. 25-29 and 65)."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from rsmap.oats.tensors import TINY, Tensors, weighted_mean
from rsmap.settings.oats import RefinementSettings


@dataclass(frozen=True)
class Refinement(Tensors):
    """Eq. 27 unrolled over all rounds, so that it scores patches outside the pool exactly as those inside."""

    prototypes: Tensor
    """(C, D) unit rows: the last mu."""
    text_share: float
    directions: Tensor
    """(C, D): the prototypes of every round, each with the weight that is left to it."""
    bias: Tensor

    def scores(self, text_scores: Tensor, embeddings: Tensor) -> Tensor:
        """s + b of eq. 25, as (n, C)."""
        return self.text_share * text_scores + embeddings @ self.directions.T + self.bias


def update_prototypes(embeddings: Tensor, pull: Tensor, anchors: Tensor) -> Tensor:
    """Eq. 26 and 65: (n, D) embeddings, their (n, C) pull q^gamma and (C, D) anchors give (C, D) unit rows."""
    return normalize(pull.T @ embeddings + anchors, dim=1)


def balancing_bias(logits: Tensor, weights: Tensor, steps: int, step_size: float = 1.0) -> Tensor:
    """Eq. 28-29: the (C,) bias that moves the class shares of softmax((n, C) logits) towards equal."""
    bias = logits.new_zeros(logits.shape[1])
    for _ in range(steps):
        shares = weighted_mean((logits + bias).softmax(1), weights)
        bias = bias - step_size * ((shares + TINY).log() + math.log(len(bias)))
    return bias - bias.mean()


def refine(
    embeddings: Tensor, text_scores: Tensor, anchors: Tensor, weights: Tensor, settings: RefinementSettings
) -> Refinement:
    """Alternate assignments, prototypes and bias. `anchors` is lambda_mu u of eq. 65, plus any examples."""
    state = Refinement(normalize(anchors, dim=1), 1.0, torch.zeros_like(anchors), anchors.new_zeros(len(anchors)))
    keep, temperature = 1 - settings.blend, settings.temperature
    for _ in range(settings.rounds):
        logits = state.scores(text_scores, embeddings) / temperature
        pull = logits.softmax(1) ** settings.sharpness * weights[:, None]
        prototypes = update_prototypes(embeddings, pull, anchors)
        state = Refinement(
            prototypes,
            keep * state.text_share,
            keep * state.directions + settings.blend * prototypes,
            state.bias + temperature * balancing_bias(logits, weights, 1, settings.bias_step),
        )
    return state
