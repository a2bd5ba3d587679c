"""The patches that a fit sees: the pool, and the examples."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from rsmap.encoder import Features

Embed = Callable[[Tensor, int], Features]
"""Takes rows of the features that it came with, and a view."""


def evenly(count: int, most: int, device: torch.device, seed: int = 0) -> Tensor:
    """At most so many of `count` indices, scattered, and the same on every device."""
    return torch.randperm(count, generator=torch.Generator().manual_seed(seed % 2**64))[:most].to(device)


@dataclass(frozen=True)
class Pool:
    """A sample of the patches that hold data."""

    features: Features
    index: Tensor
    """(n,) the place of each patch in its grid, row by row."""
    embed: Embed | None = None

    def __getitem__(self, rows: Tensor) -> "Pool":
        embed = self.embed
        return Pool(self.features[rows], self.index[rows], embed and (lambda some, view: embed(rows[some], view)))


@dataclass(frozen=True)
class Shots:
    """m examples, which lie in n patches."""

    features: Features
    """Of the n patches; one patch may hold many examples."""
    patch: Tensor
    """(m,) rows of `features`."""
    position: Tensor
    """(m, 2) down and across the patch's stride window, in 0..1. NaN means the whole patch, as for a chip."""
    label: Tensor
    """(m,) class indices."""
    weight: Tensor
    """(m,) 1 for a point; the points that stand for one polygon weigh less."""
    index: Tensor | None = None
    """(n,) the place of each patch in the grid of the one scene being mapped, -1 for a chip; otherwise None."""

    def __len__(self) -> int:
        return len(self.label)
