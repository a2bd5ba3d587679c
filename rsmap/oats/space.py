"""The pool's own coordinates: the principal components of the embedding and the earlier layers together."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from rsmap.oats.tensors import TINY, Tensors, eigen

# Keeps a feature that hardly varies in the pool, as on open sea, from being scaled up to pure noise.
SPREAD_FLOOR = 0.1
LEAST_SPREAD = 1e-4
SKETCH_ROWS = 1024
GRAPH_DIMENSIONS = 96
GRAPH_WHITENING = 0.35


@dataclass(frozen=True)
class Space(Tensors):
    """From F joined features to d uncorrelated coordinates whose mean variance over the pool is 1."""

    mean: Tensor
    scale: Tensor
    basis: Tensor
    """(F, d)"""
    variances: Tensor
    """(d,) largest first."""

    def coordinates(self, vectors: Tensor) -> Tensor:
        """(n, F) to (n, d)."""
        standard = (vectors - self.mean).mul_(self.scale)
        lengths: Tensor = standard.norm(dim=1, keepdim=True)
        return standard @ self.basis / lengths.clamp_min(TINY)

    def directions(self, coordinates: Tensor) -> Tensor:
        """Unit rows to find neighbours with: the leading coordinates, partly whitened so that no one of them rules."""
        whitened = coordinates * (self.variances + 0.01) ** -GRAPH_WHITENING
        return normalize(whitened[:, :GRAPH_DIMENSIONS], dim=1)


def fit_space(vectors: Tensor, embedding_width: int, appearance_weight: float, dimensions: int) -> Space:
    """`vectors` is (n, F): each embedding, followed by the patch's appearance if it has one."""
    mean = vectors.mean(0)
    centred = vectors - mean
    spread = centred.square().mean(0).sqrt()
    parts = zip(spread.tensor_split([embedding_width]), (1.0, appearance_weight), strict=True)
    scale = torch.cat(
        [
            weight / len(part) ** 0.5 / (part + SPREAD_FLOOR * part.mean()).clamp_min(LEAST_SPREAD)
            for part, weight in parts
            if len(part)
        ]
    )
    standard = normalize(centred.mul_(scale), dim=1)
    variances, basis = principal_axes(standard, min(dimensions, *standard.shape))
    unit = variances.mean().clamp_min(TINY)
    return Space(mean, scale, basis / unit.sqrt(), variances / unit)


def principal_axes(rows: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The leading (count,) second moments and (F, count) axes of (n, F) rows, by subspace iteration.

    The start is the same on every device. The first step only has to come near, so it sees a sample of the rows.
    """
    basis = torch.randn(rows.shape[1], count, generator=torch.Generator().manual_seed(0)).to(rows)
    for seen in (rows[:: max(1, len(rows) // SKETCH_ROWS)], rows):
        basis = torch.linalg.qr((seen.T @ (seen @ basis)).cpu()).Q.to(rows)
    projected = rows @ basis
    variances, rotation = eigen(projected.T @ projected / len(rows))
    return variances, basis @ rotation
