"""The class probabilities of cells, at either detail."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from torch import Tensor

from rsmap.encoder import Features
from rsmap.mapping.fine import (
    Evidence,
    FineModel,
    Tokens,
    build_evidence,
    fit_fine,
    fused_views,
    unpack,
)
from rsmap.mapping.layout import Canvas, Layout
from rsmap.mapping.patches import PatchModel, fit_patches
from rsmap.mapping.review import Spot, cell_spots, patch_spots
from rsmap.mapping.samples import Embed, Pool, Shots
from rsmap.mapping.smoothing import Links, link
from rsmap.oats import PromptBank, Tensors
from rsmap.ontology import Ontology
from rsmap.profile import Profile
from rsmap.settings import Settings

CONTEXT_FLOOR = 0.02
"""Bounds what a patch's result can hold against a class that covers only a corner of it."""
ORDINARY = 0.8
"""How known a patch must be for a label to be asked in it."""
ALIKE_PATCHES = 0.05
"""The squared distance between embeddings at which neighbours stop smoothing each other."""


@dataclass(frozen=True)
class Classifier(Tensors):
    patches: PatchModel
    fine: FineModel | None = None
    context: float = 1.0
    """The weight of a patch's result in its cells."""
    views: int = 1
    """That each token is averaged over."""

    @property
    def rounds(self) -> int:
        """Of smoothing, in all."""
        return 1 if self.fine is None else self.fine.settings.rounds * (2 if self.fine.teaching else 1)

    def confidence(self, best: Tensor) -> Tensor:
        """From the probability of the best class."""
        return (self.fine.confidence(best) if self.fine else best).clamp(0, 1)

    def tokens(self, features: Features, embed: Embed | None) -> Tokens:
        return fused_views(features, embed, self.views) if embed and self.views > 1 else unpack(features)

    def read(self, tokens: Tokens, canvas: Canvas, places: Tensor, embed: Embed | None) -> tuple[Tensor, Links]:
        """(m, h, w, C) probabilities, and the links along which they were smoothed."""
        features = tokens.features
        if self.fine:
            reading = self.fine.read(tokens, _context(self.patches, self.context, features, embed), canvas, places)
            return reading.probabilities, reading.links
        guide = canvas.cells(features.embedding[:, None, None]) / ALIKE_PATCHES**0.5
        links = link(guide, canvas.cells(features.valid) > 0)
        return links.smooth(canvas.patches(self.patches.predict(features, embed)), self.rounds), links


@dataclass(frozen=True)
class Fitted:
    classifier: Classifier
    confidences: Tensor
    """Of a sample of the pool's cells."""
    spots: tuple[Spot, ...]
    diagnostics: dict[str, Any] = field(default_factory=dict)


def context_weight(ontology: Ontology, settings: Settings, layout: Layout) -> float:
    """Tokens know covers. They do not know whole scenes, such as an airport, nor what is asked of OATS by name."""
    by_patch = (
        not layout.fine or ontology.detail == "patch" or settings.method == "paper" or settings.prior == "uniform"
    )
    return 1.0 if by_patch else 0.0 if settings.method == "zero-shot" else settings.fine.context


def fit_classifier(
    pool: Pool,
    known: Tensor,
    ontology: Ontology,
    bank: PromptBank,
    profile: Profile | None,
    shots: Shots | None,
    settings: Settings,
    layout: Layout,
) -> Fitted:
    """`known` is near 0 for the pool's novel patches."""
    weight, count = context_weight(ontology, settings, layout), settings.fine.review_spots
    # A point labels its cell. Where a patch holds many covers, it says little of the patch.
    labelled = (shots.features[shots.patch], shots.label) if shots and weight >= 1 else None
    embed = pool.embed if weight >= 1 else None
    patches = fit_patches(pool.features, bank, settings, profile=profile, shots=labelled, known=known, embed=embed)
    if not layout.fine:
        probabilities = patches.predict(pool.features, embed)
        return Fitted(
            Classifier(patches), probabilities.amax(1), patch_spots(pool.features, probabilities, shots, count)
        )
    options, plain = settings.fine, settings.method == "zero-shot"
    if plain:
        options, shots = options.model_copy(update={"consensus": 0.0, "contrast": 0.0}), None
    evidence = build_evidence(ontology, bank, profile) if settings.method == "full" else Evidence(bank.prototypes)
    fine, sample, cells = fit_fine(
        pool, shots, evidence, partial(_context, patches, weight), layout, options, settings.seed
    )
    # Nobody can label the ground under a cloud, and novel regions are reviewed in their own layer.
    seen = cells.new_tensor([not land.unobserved for land in ontology.classes])[sample.probabilities.argmax(1)].bool()
    seen &= known[cells // layout.cells**2] > ORDINARY
    spots = cell_spots(
        pool.features, cells[seen], sample[seen], fine.teaching.examples if fine.teaching else None, count
    )
    views = settings.oats.views.count if settings.quality == "best" else 1
    diagnostics = {
        "profile_familiarity": evidence.head and round(float(evidence.head.familiarity(pool.features).mean()), 3),
        "examples_told_by_the_others": fine.teaching and round(fine.teaching.held_out_accuracy, 3),
    }
    confidences = fine.confidence(sample.probabilities.amax(1))
    return Fitted(Classifier(patches, fine, weight, views), confidences, spots, diagnostics)


def _context(patches: PatchModel, weight: float, features: Features, embed: Embed | None = None) -> Tensor:
    return weight * (patches.predict(features, embed if weight >= 1 else None) + CONTEXT_FLOOR).log()
