"""Fine detail, fitted on the pool: evidence, agreement among look-alikes, smoothing, and the examples."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from rsmap.encoder import Features
from rsmap.mapping.fine.consensus import Consensus, fit_consensus
from rsmap.mapping.fine.evidence import Evidence
from rsmap.mapping.fine.looks import Looks, Tokens, fit_looks, unpack, weighed
from rsmap.mapping.fine.teaching import Points, Teaching, teach
from rsmap.mapping.layout import Canvas, Layout
from rsmap.mapping.samples import Pool, Shots, evenly
from rsmap.mapping.smoothing import Links, link
from rsmap.oats import Tensors
from rsmap.settings.fine import FineSettings

PATCH_SAMPLE, CELL_SAMPLE, ANCHOR_SAMPLE = 512, 8192, 512
MOST_EXAMPLES = 1024
EDGE_WEIGHTS, EDGE_SHARPNESS = (2.0, 0.5, 1.0, 0.0), 3.0
HALF_TRUST = 25
"""With so many patches, half of what differs between token positions is the model's doing and not the ground's."""
CORRECTION_CONSENSUS = 0.6
"""A profile's corrections know colour, so they need less of the consensus than text does."""
TEMPERATURE = 1.3
ODDS_POWER, ODDS_GAIN = 0.6, 0.25
"""Whole scenes are easier or harder than they seem to the model, so without examples its odds are flattened."""

Context = Callable[[Features], Tensor]
"""(n, C) logits that each patch gives to all of its cells."""


@dataclass(frozen=True)
class Reading:
    """(m, h, w) cells."""

    looks: Tensor
    links: Links
    probabilities: Tensor


@dataclass(frozen=True)
class FineModel(Tensors):
    evidence: Evidence
    looks: Looks
    settings: FineSettings
    position_bias: Tensor
    """(t, t, F) what a token's place in the patch adds to its values. Left in, it would draw the patch grid."""
    consensus: Consensus | None = None
    teaching: Teaching | None = None

    def read(self, tokens: Tokens, context: Tensor, canvas: Canvas, places: Tensor) -> Reading:
        """`places` are the (n, 2) rows and columns of the patches in the scene, or NaN."""
        looks, text, corrections = self.unpooled(tokens, context, canvas)
        logits = text + corrections
        if self.consensus:
            logits = self.consensus.of(looks).add_(self.own_part(text, corrections))
        links = link(weighed(looks, EDGE_WEIGHTS) * EDGE_SHARPNESS, canvas.cells(tokens.features.valid) > 0)
        probabilities = (links.smooth(logits, self.settings.rounds) / TEMPERATURE).softmax(-1)
        reading = Reading(looks, links, self.evidence.optics.flood(probabilities, tokens.features, canvas))
        if self.teaching:
            scores = self.teaching.scores(points_of(reading, canvas, places)).view_as(probabilities)
            return Reading(looks, links, self.teaching.probabilities(links.smooth(scores, self.settings.rounds)))
        return reading

    def confidence(self, best: Tensor) -> Tensor:
        """How often a class is right that has this probability."""
        return best if self.teaching else torch.sigmoid(ODDS_POWER * best.logit(1e-6) + ODDS_GAIN)

    def unpooled(self, tokens: Tokens, context: Tensor, canvas: Canvas) -> tuple[Tensor, Tensor, Tensor]:
        """The cells' looks, the logits of text, and the profile's corrections."""
        values = canvas.tokens(self.token_values(tokens) - self.position_bias)
        text, looks = values.tensor_split([context.shape[1]], -1)
        text = text + canvas.patches(self.evidence.of_patches(tokens.features) + context)
        corrections = self.evidence.corrections(tokens, canvas)
        return torch.cat([self.looks.of_cells(tokens.features, canvas), looks], -1), text, corrections

    def token_values(self, tokens: Tokens) -> Tensor:
        return torch.cat([self.evidence.of_tokens(tokens), self.looks.of_tokens(tokens)], -1)

    def own_part(self, text: Tensor, corrections: Tensor) -> Tensor:
        """What a cell keeps of its own logits; the consensus supplies the rest."""
        share = self.settings.consensus
        return (1 + self.settings.contrast) * (1 - share) * text + (1 - CORRECTION_CONSENSUS * share) * corrections


def points_of(reading: Reading, canvas: Canvas, places: Tensor) -> Points:
    """Every cell, in a row."""
    steps = (torch.arange(canvas.layout.cells, device=places.device) + 0.5) / canvas.layout.cells
    inside = torch.stack(torch.meshgrid(steps, steps, indexing="ij"), -1)
    parts = reading.looks, canvas.cells(places[:, None, None] + inside), reading.probabilities
    return Points(*(part.flatten(0, 2) for part in parts))


def fit_fine(
    pool: Pool,
    shots: Shots | None,
    evidence: Evidence,
    context: Context,
    layout: Layout,
    settings: FineSettings,
    seed: int = 0,
) -> tuple[FineModel, Points, Tensor]:
    """The model; a random sample of the pool's cells as it maps them; and their flat places in `pool.features`."""
    rows = evenly(len(pool.features), PATCH_SAMPLE, pool.index.device)
    features, canvas, area = pool.features[rows], Canvas(layout), layout.cells**2
    tokens, hints = unpack(features), context(features)
    model = FineModel(evidence, fit_looks(features), settings, torch.zeros(()))
    by_place = model.token_values(tokens).mean(0)
    model = replace(model, position_bias=(by_place - by_place.mean((0, 1))) * len(rows) / (len(rows) + HALF_TRUST))
    held = (features.valid.flatten() > 0).nonzero()[:, 0]
    cells = held[evenly(len(held), CELL_SAMPLE, held.device, seed)]
    if settings.consensus or settings.contrast:
        looks, text, corrections = (part.flatten(0, 2)[cells] for part in model.unpooled(tokens, hints, canvas))
        # A token takes on some of all the ground around it; enlarging its departure from the mean undoes that.
        whole = text + settings.contrast * (text - text.mean(0)) + corrections
        model = replace(model, consensus=fit_consensus(looks, whole - model.own_part(text, corrections)))
    places = _places(pool.index[rows], layout, located=shots is None or shots.index is not None)
    sample = points_of(model.read(tokens, hints, canvas, places), canvas, places)[cells]
    if shots:
        examples = _examples(model, shots, context, canvas)
        teaching = teach(*examples, sample[:ANCHOR_SAMPLE], settings.example_noise)
        model = replace(model, teaching=teaching)
        sample = replace(sample, probabilities=teaching.probabilities(teaching.scores(sample)))
    return model, sample, rows[cells // area] * area + cells % area


def _places(index: Tensor, layout: Layout, located: bool) -> Tensor:
    places = torch.stack([index // layout.columns, index % layout.columns], 1).float()
    return places.masked_fill((index[:, None] < 0) | (not located), torch.nan)


def _examples(model: FineModel, shots: Shots, context: Context, canvas: Canvas) -> tuple[Points, Tensor, Tensor]:
    """The examples' cells, labels and weights. A chip gives four cells."""
    whole = shots.position[:, 0].isnan()
    quarters = shots.position.new_tensor([[0.25, 0.25], [0.25, 0.75], [0.75, 0.25], [0.75, 0.75]])
    source = torch.cat([(~whole).nonzero()[:, 0], whole.nonzero()[:, 0].repeat(len(quarters))])
    position = torch.cat([shots.position[~whole], quarters.repeat_interleave(int(whole.sum()), 0)])
    kept = _fair_share(shots.label[source], MOST_EXAMPLES)
    source, position, side = source[kept], position[kept], canvas.layout.cells
    used, patch = shots.patch[source].unique(return_inverse=True)
    index = torch.full_like(used, -1) if shots.index is None else shots.index[used]
    features, places = shots.features[used], _places(index, canvas.layout, located=True)
    row, column = (position * side).long().clamp_max(side - 1).T
    cells = points_of(model.read(unpack(features), context(features), canvas, places), canvas, places)
    weights = shots.weight[source] / (1 + whole[source])
    return cells[(patch * side + row) * side + column], shots.label[source], weights


def _fair_share(labels: Tensor, most: int) -> Tensor:
    """At most so many positions: small classes keep all of theirs, and large ones a scattered sample."""
    order = evenly(len(labels), len(labels), labels.device)
    turn = torch.nn.functional.one_hot(labels[order]).cumsum(0).gather(1, labels[order, None])[:, 0]
    return order[turn.argsort(stable=True)[:most]].sort().values
