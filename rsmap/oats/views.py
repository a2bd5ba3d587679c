"""Adaptive multi-view fusion (eq. 18-20)."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from rsmap.oats.tensors import entropy, margin
from rsmap.settings.oats import ViewSettings


def view_weights(probabilities: Tensor, settings: ViewSettings) -> Tensor:
    """Eq. 18-19: (M, n, C) class probabilities of M views give (M, n) weights.

    Agreement is the chance that a view and one of the others draw the same class.
    """
    others = (probabilities.sum(0) - probabilities) / max(len(probabilities) - 1, 1)
    quality = (
        settings.confidence_weight * probabilities.amax(-1)
        + settings.margin_weight * margin(probabilities)
        + settings.agreement_weight * (probabilities * others).sum(-1)
        - settings.entropy_weight * entropy(probabilities)
    )
    return (quality / settings.temperature).softmax(0)


def fuse_views(embeddings: Tensor, probabilities: Tensor, settings: ViewSettings) -> Tensor:
    """Eq. 20: (M, n, D) embeddings and their (M, n, C) probabilities give (n, D) unit rows."""
    return normalize(torch.einsum("mn,mnd->nd", view_weights(probabilities, settings), embeddings), dim=-1)
