"""Classify whole patches: fit on a pool, then score any patch."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from rsmap.encoder import Features
from rsmap.errors import ProfileError
from rsmap.mapping.patches_views import Viewer
from rsmap.mapping.samples import Embed, evenly
from rsmap.oats import PromptBank, Tensors, active_stages
from rsmap.oats.diagnostics import diagnose
from rsmap.oats.full import FullModel, fit_full
from rsmap.oats.memory import Memory, learn_memory
from rsmap.oats.paper import PaperModel, fit_paper
from rsmap.oats.recall import Recalled, recall
from rsmap.profile import Group, Profile
from rsmap.settings import Settings

GROUP = "patches"
"""The name of this method's statistics in a profile."""
SAMPLE = 1024
"""The most patches of the pool that are looked at for a mean or a quantile."""
ROUNDING = 1e-3
"""Keeps the limit of doubt off a patch's own confidence, where rounding would decide on its second view."""


@dataclass(frozen=True)
class PatchModel(Tensors):
    """What was fitted on the pool. A patch's probabilities do not depend on the patches scored with it."""

    viewer: Viewer
    head: FullModel | PaperModel
    views: int
    """Of every patch."""
    doubt: float
    """A patch whose base view is less confident than this gets a second view."""
    diagnostics: dict[str, Any]

    def predict(self, features: Features, embed: Embed | None = None) -> Tensor:
        """(n, C) probabilities. Without `embed`, from the base view alone. Empty patches never cost a view."""
        present = features.present()
        vectors = self.viewer.fused(self.viewer.vectors(features), present.nonzero()[:, 0], embed, self.views)
        probabilities = self.head.probabilities(vectors)
        rows = (present & (probabilities.amax(1) < self.doubt)).nonzero()[:, 0]
        if embed and len(rows):
            probabilities[rows] = self.head.probabilities(self.viewer.fused(vectors, rows, embed, 2)[rows])
        return probabilities


@torch.no_grad()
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
    stages, options = active_stages(settings), settings.oats
    bank = bank.to(features.embedding.device)
    viewer = Viewer(bank, "self-training" in stages and "appearance" in stages, options.views)
    all_views = "views" in stages and (settings.method == "paper" or settings.quality == "best")
    views = options.views.count if all_views else 1
    base = viewer.vectors(features)
    pool = viewer.fused(base, torch.arange(len(base), device=base.device), embed, views)
    weights = pool.new_ones(len(pool)) if known is None else known.to(pool)
    examples, sample = _examples(shots, viewer, pool), evenly(len(pool), SAMPLE, pool.device)
    head: FullModel | PaperModel
    if "self-training" in stages:
        recalled = _recalled(profile, pool[sample], bank, settings) if viewer.appearance else None
        head = fit_full(pool, weights, examples, bank, recalled, settings.prior == "uniform", options.self_training)
    else:
        head = fit_paper(pool, weights, examples, bank, stages, options)
    probabilities = head.probabilities(pool[sample])
    confidence, doubt = probabilities.amax(1), 0.0
    if "views" in stages and not all_views and settings.quality == "balanced":
        doubt = min(options.views.doubt, float(confidence.quantile(options.views.budget)) - ROUNDING)
    doubted = round(float((confidence < doubt).float().mean()), 4)
    diagnostics: dict[str, Any] = {"stages": list(stages), "views_per_patch": views + doubted}
    fused = pool[sample, : bank.prototypes.shape[1]] if embed and views > 1 else None
    diagnostics |= diagnose(probabilities, features.embedding[sample], fused, bank)
    return PatchModel(viewer, head, views, doubt, diagnostics)


@torch.no_grad()
def learn_patch_group(
    features: Features,
    bank: PromptBank,
    settings: Settings,
    *,
    profile: Profile | None = None,
    shots: tuple[Features, Tensor] | None = None,
    known: Tensor | None = None,
    embed: Embed | None = None,
) -> Group:
    """The statistics that a profile keeps under `GROUP`. Arguments are those of `fit_patches`."""
    model = fit_patches(features, bank, settings, profile=profile, shots=shots, known=known, embed=embed)
    viewer = Viewer(model.viewer.bank, True, settings.oats.views)
    pool = viewer.vectors(features)
    examples, labels = _examples(shots, viewer, pool)
    guessed, width = model.predict(features, embed), features.embedding.shape[1]
    memory = learn_memory(torch.cat([pool, examples]), width, guessed, labels, settings.oats.self_training)
    return Group(memory.pack(), bank.fingerprints)


def _examples(shots: tuple[Features, Tensor] | None, viewer: Viewer, pool: Tensor) -> tuple[Tensor, Tensor]:
    identity = torch.eye(len(viewer.bank.prototypes), device=pool.device)
    if shots is None:
        return pool[:0], identity[:0]
    return viewer.vectors(shots[0]).to(pool), identity[shots[1].to(pool.device)]


def _recalled(profile: Profile | None, sample: Tensor, bank: PromptBank, settings: Settings) -> Recalled | None:
    if profile is None or GROUP not in profile.groups:
        return None
    group = profile.groups[GROUP]
    memory = Memory.unpack(group.tensors).to(sample.device)
    if len(memory.space.mean) != sample.shape[1]:
        raise ProfileError(f"the profile {profile.name} holds other features than this run's; fit it again")
    return recall(memory, group.rows(bank.fingerprints), bank, sample, settings.oats.self_training)
