"""Classify whole patches: fit on a pool, then score any patch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from rsmap.encoder import Features
from rsmap.oats import PromptBank, Tensors, active_stages
from rsmap.oats.paper import PaperModel, fit_paper
from rsmap.profile import Profile
from rsmap.settings import Settings

Embed = Callable[[Tensor, int], Features]
"""Takes rows of the features that it came with, and a view."""


@dataclass(frozen=True)
class PatchModel(Tensors):
    """What was fitted on the pool."""

    head: PaperModel
    diagnostics: dict[str, Any]

    def predict(self, features: Features, embed: Embed | None = None) -> Tensor:
        """(n, C) class probabilities."""
        return self.head.probabilities(features.embedding.float())


def fit_patches(
    features: Features,
    bank: PromptBank,
    settings: Settings,
    *,
    profile: Profile | None = None,
    shots: tuple[Features, Tensor] | None = None,
    known: Tensor | None = None,
    embed: Embed | None = None,
) -> PatchModel:
    """Fit on the pool. `shots` are examples with their class indices; `known` is near 0 for novel patches."""
    pool = features.embedding.float()
    bank, classes = bank.to(pool.device), len(bank.prototypes)
    examples = pool[:0], pool.new_zeros(0, classes)
    if shots:
        examples = shots[0].embedding.float(), torch.eye(classes).to(pool)[shots[1]]
    weights = pool.new_ones(len(pool)) if known is None else known
    return PatchModel(fit_paper(pool, weights, examples, bank, active_stages(settings), settings.oats), {})
