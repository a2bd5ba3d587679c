"""Prompt adaptation from confident patches (eq. 30-33)."""

import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot

from rsmap.settings.oats import SupportSettings


def support_sets(probabilities: Tensor, share: float) -> Tensor:
    """Eq. 30 as an (n, C) 0/1 matrix; tau_c keeps the most confident `share` of each class's patches."""
    assigned = one_hot(probabilities.argmax(1), probabilities.shape[1]).bool()
    thresholds = torch.where(assigned, probabilities, torch.nan).nanquantile(1 - share, dim=0)
    return (assigned & (probabilities >= thresholds)).to(probabilities.dtype)


def adapt_prototypes(
    prototypes: Tensor, embeddings: Tensor, support: Tensor, confusers: Tensor, settings: SupportSettings
) -> Tensor:
    """Eq. 31-33: (C, D) text prototypes move towards their support and away from their confusers' support."""
    centroids = normalize(support.T @ embeddings, dim=1)
    adapted = normalize((1 - settings.blend) * prototypes + settings.blend * centroids, dim=1)
    return normalize(adapted - settings.confuser_weight * confusers @ centroids, dim=1)
