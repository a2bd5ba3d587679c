"""Novelty at fine detail: the evidence of words for each token, shared among tokens of like colour and texture."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d, affine_grid, avg_pool2d, grid_sample, normalize

from rsmap.encoder import Features
from rsmap.mapping.novelty.patches import diffuse, directions, joined
from rsmap.mapping.novelty.words import MARGIN_FLOOR, Words
from rsmap.oats import Tensors
from rsmap.oats.graph import nearest
from rsmap.oats.space import Space, fit_space
from rsmap.ood.calibration import ordinary_level
from rsmap.settings.ood import OodSettings

SAMPLE = 2048
DIMENSIONS = 32
COLOUR_WEIGHT = 0.8
LEAST_SPREAD = 0.02
MARGIN_UNIT = 1.85


def on_tokens(cells: Tensor, side: int, overlap: float) -> Tensor:
    """(n, k, k, S) values of the stride window at the (n, t, t) tokens of the patch; beyond it, its rim's."""
    maps = cells.float().permute(0, 3, 1, 2)
    if overlap == 1:
        return adaptive_avg_pool2d(maps, side).permute(0, 2, 3, 1)
    zoom = (overlap * torch.eye(2, 3).to(maps)).expand(len(maps), 2, 3)
    places = affine_grid(zoom, [len(maps), 1, side, side], align_corners=False)
    return grid_sample(maps, places, padding_mode="border", align_corners=False).permute(0, 2, 3, 1)


def sample_tokens(features: Features, overlap: float) -> Tensor:
    """Flat indices of a bounded, even sample of the tokens that hold data."""
    valid = on_tokens(features.valid[..., None], features.semantic.shape[1], overlap).flatten()
    index = (valid >= valid.max() / 2).nonzero()[:, 0]
    return index[torch.randperm(len(index), generator=torch.Generator().manual_seed(0))[:SAMPLE]]


def _colour(features: Features, overlap: float) -> tuple[Tensor, Tensor]:
    """The tokens' (n * t * t, 3) colour, and their (n, t, t, S) statistics as logarithms and ratios."""
    colour = on_tokens(features.colour, features.semantic.shape[1], overlap)
    logs = (colour[..., :3] + 0.01).log()
    ratios = torch.cat([logs.mean(-1, keepdim=True), logs.diff(dim=-1), (colour[..., 3:] + 0.003).log()], -1)
    return colour[..., :3].flatten(0, 2), ratios


def meanings(semantic: Tensor, embedding: Tensor) -> Tensor:
    """What tokens show, in the space of the texts: half from the token and half from its patch."""
    return (normalize(semantic.float(), dim=-1) + embedding) / 2


@dataclass(frozen=True)
class Looks(Tensors):
    """Where tokens lie by texture and colour."""

    texture: Space
    mean: Tensor
    spread: Tensor

    def standard(self, colour: Tensor) -> Tensor:
        return (colour - self.mean) / self.spread

    def points(self, local: Tensor, colour: Tensor) -> Tensor:
        texture = directions(self.texture, normalize(local.float(), dim=1))
        return normalize(torch.cat([texture, COLOUR_WEIGHT * self.standard(colour)[:, :3]], 1), dim=1)


@dataclass(frozen=True)
class TokenScore(Tensors):
    space: Space
    words: Words
    looks: Looks
    points: Tensor
    logits: Tensor
    level: float
    overlap: float
    options: OodSettings

    def read(self, features: Features) -> tuple[Tensor, Tensor]:
        """(n, t, t) scores, and (n, t, t, d) points at which to compare tokens with examples."""
        rgb, colour = _colour(features, self.overlap)
        points = self.looks.points(features.local.flatten(0, 2), colour.flatten(0, 2))
        near = nearest(points, self.points, 2 * self.options.neighbours, skip=1)
        own = self.words.logits(meanings(features.semantic, features.embedding[:, None, None]).flatten(0, 2))
        margin = self.words.margin(own.lerp(near.mean(self.logits), self.options.sharing), rgb)
        # One token is too little to compare with an example: its surroundings and its patch are compared.
        around = avg_pool2d(self.looks.standard(colour).permute(0, 3, 1, 2), 3, 1, 1, count_include_pad=False)
        patch = directions(self.space, joined(features))[:, None, None].expand(*colour.shape[:3], -1)
        context = torch.cat([around.permute(0, 2, 3, 1), patch], -1)
        return (margin.view(colour.shape[:3]) - self.level) / MARGIN_UNIT, context


def fit_token_score(features: Features, space: Space, words: Words, overlap: float, options: OodSettings) -> TokenScore:
    index = sample_tokens(features, overlap)
    rgb, colour = _colour(features, overlap)
    colour, local = colour.flatten(0, 2)[index], features.local.flatten(0, 2)[index]
    texture = fit_space(normalize(local.float(), dim=1), local.shape[1], 0, DIMENSIONS)
    looks = Looks(texture, colour.mean(0), colour.std(0, correction=0).clamp_min(LEAST_SPREAD))
    points = looks.points(local, colour)
    patch = index // features.semantic.shape[1] ** 2
    own = words.logits(meanings(features.semantic.flatten(0, 2)[index], features.embedding[patch]))
    logits = diffuse(own, nearest(points, points, 2 * options.neighbours, skip=1), options.sharing, steps=1)
    level = ordinary_level(words.margin(logits, rgb[index]), MARGIN_FLOOR)
    return TokenScore(space, words, looks, points, logits, level, overlap, options)
