"""Small tensor tools that several stages share."""

from dataclasses import dataclass, fields, replace
from typing import Self

import torch
from torch import Tensor

TINY = 1e-8


@dataclass(frozen=True)
class Tensors:
    """A frozen record whose tensors, nested records included, move between devices together."""

    def to(self, device: str | torch.device) -> Self:
        """A copy on `device`."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(self, **{name: v.to(device) for name, v in values.items() if isinstance(v, Tensor | Tensors)})


@dataclass(frozen=True)
class Affine(Tensors):
    """Logits that are linear in their input."""

    directions: Tensor
    bias: Tensor

    def logits(self, vectors: Tensor) -> Tensor:
        """(n, D) to (n, C)."""
        return vectors @ self.directions.T + self.bias


def entropy(probabilities: Tensor) -> Tensor:
    """In nats, over the last axis."""
    return -torch.xlogy(probabilities, probabilities).sum(-1)


def margin(probabilities: Tensor) -> Tensor:
    """The lead of the best class over the second, over the last axis."""
    best = torch.nn.functional.pad(probabilities, (0, 1)).topk(2).values
    return best[..., 0] - best[..., 1]


def eigen(covariance: Tensor) -> tuple[Tensor, Tensor]:
    """Eigenvalues, largest first, and their vectors as columns. On the CPU, since MPS has no solver."""
    values, vectors = torch.linalg.eigh(covariance.cpu())
    return values.flip(0).clamp_min(0).to(covariance), vectors.flip(1).to(covariance)


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    """The mean of (n, K) rows under (n,) weights."""
    return weights @ values / weights.sum().clamp_min(TINY)
