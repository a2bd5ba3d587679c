"""What a cell looks like, as a point: cells of one cover lie close together, whatever the cover is called."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from rsmap.encoder import Features
from rsmap.mapping.layout import Canvas
from rsmap.mapping.samples import Embed, evenly
from rsmap.oats import Tensors
from rsmap.oats.space import principal_axes

AXES = 24
TOKEN_SAMPLE = 4096
# A plain scene's noise must not be scaled up until it looks like structure.
LEAST_COLOUR_SPREAD = (0.15, 0.04, 0.04, 0.3, 0.3, 0.3, 0.3)
PARTS = (3, 4, AXES, AXES)
"""The widths of colour, roughness, texture and meaning."""


def colour_ratios(colour: Tensor, black: float = 0.02) -> Tensor:
    """(..., 7) statistics of cells as logarithms: brightness, two hues, and four measures of roughness."""
    logs = (colour[..., :3].float() + black).log()
    return torch.cat([logs.mean(-1, keepdim=True), logs.diff(dim=-1), (colour[..., 3:].float() + 0.003).log()], -1)


@dataclass(frozen=True)
class Projection(Tensors):
    """Onto the leading axes of a sample. The squared length of the result is 1 on average."""

    basis: Tensor
    offset: Tensor

    def __call__(self, vectors: Tensor) -> Tensor:
        return vectors @ self.basis - self.offset


def fit_projection(rows: Tensor, count: int, whitening: float = 0.25) -> Projection:
    """Axes beyond those that the (n, F) rows span are zero."""
    mean = rows.mean(0)
    variances, basis = principal_axes(rows - mean, min(count, *rows.shape))
    gain = (variances + 1e-4) ** -whitening
    basis = basis * gain / ((variances + 1e-4) * gain**2).sum().sqrt()
    basis = pad(basis, (0, count - basis.shape[1]))
    return Projection(basis, mean @ basis)


@dataclass(frozen=True)
class Tokens:
    """Features with their tokens unpacked, once for all who read them."""

    features: Features
    semantic: Tensor
    local: Tensor


def unpack(features: Features) -> Tokens:
    return Tokens(features, features.semantic_tokens(), features.local_tokens())


def fused_views(features: Features, embed: Embed, count: int) -> Tokens:
    """Each token as the mean of so many views, turned and mirrored. Empty patches cost no view."""
    tokens, rows = unpack(features), features.present().nonzero()[:, 0]
    for view in range(1, count):
        other = unpack(embed(rows, view))
        tokens.semantic[rows] += other.semantic
        tokens.local[rows] += other.local
    return Tokens(features, normalize(tokens.semantic, dim=-1), normalize(tokens.local, dim=-1))


def token_sample(features: Features) -> tuple[Tensor, Tensor]:
    """Unit semantic and local tokens, scattered over the patches."""
    index = evenly(features.local.shape[:3].numel(), TOKEN_SAMPLE, features.local.device)
    semantic, local = (part.flatten(0, 2)[index].float() for part in (features.semantic, features.local))
    return normalize(semantic, dim=1), normalize(local, dim=1)


@dataclass(frozen=True)
class Looks(Tensors):
    """Fitted on the scene, so that each of the four `PARTS` has a mean squared length of 1 there."""

    texture: Projection
    meaning: Projection
    colour_mean: Tensor
    colour_scale: Tensor

    def of_tokens(self, tokens: Tokens) -> Tensor:
        return torch.cat([self.texture(tokens.local), self.meaning(tokens.semantic)], -1)

    def of_cells(self, features: Features, canvas: Canvas) -> Tensor:
        return canvas.cells((colour_ratios(features.colour) - self.colour_mean) * self.colour_scale)


def fit_looks(features: Features) -> Looks:
    semantic, local = token_sample(features)
    ratios = colour_ratios(features.colour[features.valid > 0])
    spread = torch.maximum(ratios.std(0, correction=0), ratios.new_tensor(LEAST_COLOUR_SPREAD))
    widths = ratios.new_tensor([width for width in PARTS[:2] for _ in range(width)])
    return Looks(
        fit_projection(local, AXES), fit_projection(semantic, AXES), ratios.mean(0), 1 / (spread * widths.sqrt())
    )


def weighed(looks: Tensor, weights: tuple[float, float, float, float]) -> Tensor:
    """Looks with a weight on each part, scaled so that their mean squared length is still 1."""
    weight = looks.new_tensor([weight for weight, width in zip(weights, PARTS, strict=True) for _ in range(width)])
    return looks * (weight / math.hypot(*weights))
