"""Smoothing that stops at edges in the imagery."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Links:
    """How strongly each of (m, h, w) cells is tied to the one below it and to the one on its right."""

    down: Tensor
    across: Tensor

    def smooth(self, values: Tensor, rounds: int) -> Tensor:
        """Average (m, h, w, C) values with their four neighbours, so often. No value travels farther than that."""
        weight = self._gather(torch.ones_like(values[..., :1]))
        for _ in range(rounds):
            values = self._gather(values).div_(weight)
        return values

    def _gather(self, field: Tensor) -> Tensor:
        total = field.clone()
        total[:, 1:].addcmul_(self.down, field[:, :-1])
        total[:, :-1].addcmul_(self.down, field[:, 1:])
        total[:, :, 1:].addcmul_(self.across, field[:, :, :-1])
        total[:, :, :-1].addcmul_(self.across, field[:, :, 1:])
        return total


def link(guide: Tensor, valid: Tensor) -> Links:
    """A neighbour weighs exp(-d^2), where d is its distance in the (m, h, w, G) `guide`, or 0 if it is not `valid`."""

    def along(axis: int) -> Tensor:
        both = valid.unfold(axis, 2, 1).all(-1) if valid.shape[axis] > 1 else valid.narrow(axis, 0, 0)
        return ((-guide.diff(dim=axis).square_().sum(-1)).exp() * both)[..., None]

    return Links(along(1), along(2))
