"""Novelty at fine detail: the evidence of words for each token, shared among tokens of like colour and texture."""

from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample, normalize

from rsmap.encoder import Features
from rsmap.encoder.device import pooled
from rsmap.mapping import fine
from rsmap.mapping.novelty.patches import directions
from rsmap.mapping.novelty.words import Words
from rsmap.mapping.samples import evenly
from rsmap.oats import Tensors
from rsmap.oats.space import Space, fit_space
from rsmap.oats.tensors import TINY
from rsmap.settings.ood import OodSettings

SAMPLE = 4096
DIMENSIONS = 32
COLOUR_WEIGHT = 0.8
LEAST_SPREAD = 0.02
LOOKS, SHARPNESS, STEPS = 128, 20.0, 2
TOKEN_SAY = 0.7  # in what a token shows; the rest is its patch's
ALONE = 1.1  # what a token's own margin must make up for having no support from its look-alikes
UNIT = 1.65  # the margin of novel ground
PER_EVEN, PER_UNSHARED = 0.2, 1.0  # more fits by chance where more lies outside, and where less is shared
KEPT_SHIFT, MOST_KEPT = 0.3, 0.75  # a scene that is suspect throughout may be so because of a large event


def on_tokens(cells: Tensor, side: int, overlap: float) -> Tensor:
    """(n, k, k, S) values of the stride window at the (n, t, t) tokens of the patch; beyond it, its rim's."""
    maps = cells.float().permute(0, 3, 1, 2)
    if overlap == 1:
        return pooled(maps, side).permute(0, 2, 3, 1)
    zoom = (overlap * torch.eye(2, 3).to(maps)).expand(len(maps), 2, 3)
    places = affine_grid(zoom, [len(maps), 1, side, side], align_corners=False)
    return grid_sample(maps, places, padding_mode="border", align_corners=False).permute(0, 2, 3, 1)


def sample_tokens(features: Features, overlap: float) -> Tensor:
    """Flat indices of a bounded sample of the tokens that hold data, in random order."""
    valid = on_tokens(features.valid[..., None], features.semantic.shape[1], overlap).flatten()
    index = (valid >= valid.max() / 2).nonzero()[:, 0]
    return index[evenly(len(index), SAMPLE, index.device)]


def meanings(semantic: Tensor, embedding: Tensor) -> Tensor:
    """What tokens show, in the space of the texts, given their patches' embeddings."""
    tokens = semantic.to(embedding, copy=True)
    return tokens.mul_(TOKEN_SAY / tokens.norm(dim=-1, keepdim=True).clamp_min(TINY)).add_((1 - TOKEN_SAY) * embedding)


# The constants of this file were measured with this black level.
colour_ratios = partial(fine.colour_ratios, black=0.01)


@dataclass(frozen=True)
class Looks(Tensors):
    """The kinds of colour and texture that the pool's tokens have."""

    texture: Space
    mean: Tensor
    spread: Tensor
    centres: Tensor
    """(K, d) unit rows."""

    def points(self, local: Tensor, colour: Tensor) -> Tensor:
        texture = directions(self.texture, normalize(local.float(), dim=1))
        hue = (colour_ratios(colour)[:, :3] - self.mean) / self.spread
        return normalize(torch.cat([texture, COLOUR_WEIGHT * hue], 1), dim=1)

    def shares(self, points: Tensor) -> Tensor:
        """(n, K): how much of each kind each token is."""
        return (points @ (SHARPNESS * self.centres.T)).softmax(1)


def fit_looks(local: Tensor, colour: Tensor) -> Looks:
    """A few steps of soft k-means, which rounding cannot tip as it can hard ones. Tokens come in random order."""
    texture = fit_space(normalize(local.float(), dim=1), local.shape[1], 0, DIMENSIONS)
    ratios = colour_ratios(colour)[:, :3]
    looks = Looks(texture, ratios.mean(0), ratios.std(0, correction=0).clamp_min(LEAST_SPREAD), torch.empty(0))
    points = looks.points(local, colour)
    looks = replace(looks, centres=points[:LOOKS].clone())
    for _ in range(STEPS):
        looks = replace(looks, centres=normalize(looks.shares(points).T @ points, dim=1))
    return looks


@dataclass(frozen=True)
class TokenScore(Tensors):
    words: Words
    looks: Looks
    logits: Tensor
    """(K, texts) the mean logits of each kind of token."""
    sharing: float
    level: float
    unit: float
    overlap: float

    def read(self, features: Features) -> Tensor:
        """(n, t, t) scores."""
        colour = on_tokens(features.colour, features.semantic.shape[1], self.overlap).flatten(0, 2)
        shares = self.looks.shares(self.looks.points(features.local.flatten(0, 2), colour))
        own = self.words.logits(meanings(features.semantic, features.embedding[:, None, None]).flatten(0, 2))
        shared = own.lerp(shares @ self.logits, self.sharing)
        # Something small in a large scene has no kind of its own, and its look-alikes would drown it.
        margin = self.words.margin(shared, colour[:, :3]).maximum(self.words.margin(own, colour[:, :3]) - ALONE)
        return (margin.view(features.semantic.shape[:3]) - self.level) / self.unit


def fit_token_score(features: Features, words: Words, overlap: float, options: OodSettings) -> TokenScore:
    index, side = sample_tokens(features, overlap), features.semantic.shape[1]
    colour, local = on_tokens(features.colour, side, overlap).flatten(0, 2)[index], features.local.flatten(0, 2)[index]
    looks = fit_looks(local, colour)
    shares = looks.shares(looks.points(local, colour))
    own = words.logits(meanings(features.semantic.flatten(0, 2)[index], features.embedding[index // side**2]))
    logits = normalize(shares.T, p=1, dim=1) @ own
    level = words.level(own.lerp(shares @ logits, options.sharing), colour[:, :3])
    level -= min(MOST_KEPT, KEPT_SHIFT * (level - words.floor))
    unit = UNIT + PER_EVEN * max(-2, words.even) + PER_UNSHARED * (1 - options.sharing)
    return TokenScore(words, looks, logits, options.sharing, level, unit, overlap)
