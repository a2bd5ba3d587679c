"""Fit once on the pool; then score any block of patches, with the same result in whatever block they lie."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

from rsmap.encoder import EncoderSpec, Features, embed_text
from rsmap.mapping.layout import Layout, tile
from rsmap.mapping.novelty import NoveltyModel, fit_novelty
from rsmap.mapping.patches import PatchModel, fit_patches
from rsmap.mapping.review import Spot
from rsmap.mapping.samples import Embed, Pool, Shots
from rsmap.oats import PromptBank, Tensors, accept_threshold, build_bank, shortlist
from rsmap.ontology import Ontology
from rsmap.profile import Profile
from rsmap.settings import Settings


@dataclass(frozen=True)
class Cells:
    """Maps of (h, w) cells. Where `cover` is 0 the others mean nothing."""

    top3: Tensor
    """(3, h, w) class indices, best first; -1 where the ontology has fewer classes."""
    confidence: Tensor
    ood: Tensor
    cloud: Tensor
    cover: Tensor
    """The share of the cell's pixels that hold data."""


@dataclass(frozen=True)
class Mapper(Tensors):
    layout: Layout
    bank: PromptBank
    patches: PatchModel
    novelty: NoveltyModel
    halo: int
    """Patches that a block needs on each side, for its own cells to be right."""
    accept_threshold: float
    """A cell is accepted where its confidence is this or more."""
    novel_threshold: float
    """A cell is novel where its ood score is above this."""
    review: tuple[Spot, ...]
    diagnostics: dict[str, Any]


@torch.no_grad()
def fit_mapper(
    pool: Pool,
    ontology: Ontology,
    spec: EncoderSpec,
    profile: Profile | None,
    shots: Shots | None,
    settings: Settings,
    layout: Layout,
) -> Mapper:
    """All tensors lie on the device that is to do the work."""
    text = partial(embed_text, spec)
    bank = build_bank(ontology, text, settings).to(pool.features.embedding.device)
    group = profile.groups.get("novelty") if profile else None
    with torch.enable_grad():
        novelty = fit_novelty(
            pool.features,
            ontology,
            bank,
            text,
            settings,
            profile=group,
            shots=shots,
            layout=layout,
            embed=pool.embed,
        )
    labelled = (shots.features[shots.patch], shots.label) if shots else None
    patches = fit_patches(pool.features, bank, settings, profile=profile, shots=labelled, known=novelty.known)
    accept = accept_threshold(patches.predict(pool.features).amax(1), settings.coverage, settings.max_risk)
    return Mapper(layout, bank, patches, novelty, layout.reach, accept, novelty.threshold, (), {})


@torch.no_grad()
def score_block(
    mapper: Mapper, features: Features, shape: tuple[int, int], origin: tuple[int, int], embed: Embed | None = None
) -> Cells:
    """Score `shape` patches, row by row, of which the first is patch `origin` of the scene. Empty patches are zero."""
    present = features.valid.flatten(1).any(1)
    layout = mapper.layout
    probabilities = layout.spread(mapper.patches.predict(features)[:, None, None], present, shape)
    ood = mapper.novelty.calibrate(layout.spread(mapper.novelty.score(features)[..., None], present, shape)[..., 0])
    cover = tile(features.valid, shape)
    return Cells(
        shortlist(probabilities).permute(2, 0, 1), probabilities.amax(-1), ood, torch.zeros_like(cover).bool(), cover
    )
