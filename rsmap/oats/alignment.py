"""Shrinkage alignment of the embeddings to the pool (eq. 21-24)."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from rsmap.oats.tensors import TINY, eigen
from rsmap.settings.oats import AlignmentSettings


def fit_alignment(embeddings: Tensor, settings: AlignmentSettings) -> Tensor:
    """Eq. 21-24: the (D, D) operator (1 - beta) I + beta A, from (n, D) embeddings.

    Eigenvalues are taken relative to their mean. Those of unit vectors are tiny, so A would otherwise swamp
    the identity whatever beta is.
    """
    centred = embeddings - embeddings.mean(0)
    values, vectors = eigen(centred.T @ centred / len(centred))
    shrunk = (1 - settings.shrinkage) * values / (values.mean() + TINY) + settings.shrinkage
    scales = 1 - settings.blend + settings.blend * torch.pow(shrunk, -settings.power)
    return vectors * scales @ vectors.T


def align(embeddings: Tensor, operator: Tensor) -> Tensor:
    """Eq. 24, for image embeddings and text prototypes alike."""
    return normalize(embeddings @ operator, dim=-1)
