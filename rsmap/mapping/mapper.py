"""Fit once on the pool; then score any block of patches, with the same result in whatever block they lie."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

from rsmap.encoder import EncoderSpec, Features, embed_text
from rsmap.mapping.classes import Classifier, context_weight, fit_classifier
from rsmap.mapping.clouds import Clouds, build_clouds
from rsmap.mapping.layout import Canvas, Layout, tile
from rsmap.mapping.novelty import NoveltyModel, fit_novelty
from rsmap.mapping.review import Spot
from rsmap.mapping.samples import Embed, Pool, Shots, evenly
from rsmap.oats import PromptBank, Tensors, accept_threshold, build_bank, shortlist
from rsmap.ontology import Ontology
from rsmap.profile import Profile
from rsmap.settings import Settings

NOVELTY_ROUNDS = 12
PATCH_NOVELTY = 0.35
"""The share of a cell's novelty that is its whole patch's: a few odd tokens are no event."""
FINE_POOL = 1024
"""Patches. Each has so many cells that more would add only time."""
UNDER_CLOUD = 0.01
"""What is left of a novelty score under cloud: enough to keep its order."""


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
    classifier: Classifier
    novelty: NoveltyModel
    hides: Tensor
    """(C,) which classes hide the ground."""
    clouds: Clouds | None
    """Where no class does."""
    smooth: bool
    halo: int
    """Patches that a block needs on each side, for its own cells to be right."""
    accept_threshold: float
    """A cell is accepted where its confidence is this or more."""
    novel_threshold: float
    """A cell is novel where its ood score is above this."""
    review: tuple[Spot, ...]
    diagnostics: dict[str, Any]


def pool_size(ontology: Ontology, settings: Settings, layout: Layout) -> int:
    """The most patches that a fit uses."""
    return min(settings.pool_size, FINE_POOL) if context_weight(ontology, settings, layout) < 1 else settings.pool_size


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
    device, text = pool.index.device, partial(embed_text, spec)
    rows = torch.arange(len(pool.index), device=device)
    if len(rows) > (size := pool_size(ontology, settings, layout)):
        rows = evenly(len(rows), size, device)
        pool = pool[rows]
    bank = build_bank(ontology, text, settings).to(device)
    group = profile.groups.get("novelty") if profile else None
    novelty = fit_novelty(
        pool.features, ontology, bank, text, settings, profile=group, shots=shots, layout=layout, embed=pool.embed
    )
    fitted = fit_classifier(pool, novelty.known, ontology, bank, profile, shots, settings, layout)
    classifier, hides = fitted.classifier, [land.unobserved for land in ontology.classes]
    halo = max(layout.halo(1, classifier.rounds), layout.halo(pool.features.local.shape[1], _novelty_rounds(layout)))
    if any(hides) and not layout.fine:
        halo += _novelty_rounds(layout)  # novelty is smoothed after the smoothed classes have veiled it
    return Mapper(
        layout=layout,
        bank=bank,
        classifier=classifier,
        novelty=novelty,
        hides=torch.tensor(hides, device=device),
        clouds=None if any(hides) else build_clouds(spec, profile if layout.fine else None).to(device),
        smooth=settings.smooth,
        halo=halo if settings.smooth else 0,
        accept_threshold=accept_threshold(fitted.confidences, settings.coverage, settings.max_risk),
        novel_threshold=novelty.threshold,
        review=tuple(Spot(int(rows[spot.row]), spot.y, spot.x, spot.guess) for spot in fitted.spots),
        diagnostics=classifier.patches.diagnostics | {"novelty": novelty.diagnostics} | fitted.diagnostics,
    )


@torch.no_grad()
def score_block(
    mapper: Mapper, features: Features, shape: tuple[int, int], origin: tuple[int, int], embed: Embed | None = None
) -> Cells:
    """Score `shape` patches, row by row, of which the first is patch `origin` of the scene. Empty patches are zero."""
    layout, present = mapper.layout, features.present()
    canvas = Canvas(layout, present, shape) if mapper.smooth else Canvas(layout)
    axes = (
        torch.arange(start, start + count, device=present.device) for start, count in zip(origin, shape, strict=True)
    )
    tokens = mapper.classifier.tokens(features, embed)
    probabilities, links = mapper.classifier.read(tokens, canvas, torch.cartesian_prod(*axes).float(), embed)
    top3 = shortlist(probabilities)
    cloud = mapper.clouds.find(tokens, canvas, links) if mapper.clouds else mapper.hides[top3[..., 0]]

    def veiled(scores: Tensor) -> Tensor:
        return torch.where(cloud[..., None] & (scores > 0), UNDER_CLOUD * scores, scores)

    raw = mapper.novelty.score(features)[..., None]
    scores = links.smooth(veiled(canvas.tokens(raw)), _novelty_rounds(layout))
    if layout.fine:
        scores = scores.lerp(canvas.patches(raw.mean((1, 2))), PATCH_NOVELTY)
    ood = mapper.novelty.calibrate(veiled(scores)[..., 0])
    maps = (top3, mapper.classifier.confidence(probabilities.amax(-1)), ood, cloud)
    top3, confidence, ood, cloud = (one[0] if mapper.smooth else tile(one, shape) for one in maps)
    return Cells(top3.permute(2, 0, 1), confidence, ood, cloud, tile(features.valid, shape))


def _novelty_rounds(layout: Layout) -> int:
    return min(NOVELTY_ROUNDS, layout.cells)
