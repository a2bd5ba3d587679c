"""Smoothing that stops at edges in the imagery."""

import torch
from torch import Tensor


def smooth(values: Tensor, guide: Tensor, valid: Tensor, rounds: int) -> Tensor:
    """Average (h, w, C) values with their four neighbours, `rounds` times over.

    A neighbour weighs exp(-d^2), where d is its distance in the (h, w, G) `guide`. Cells that are not `valid`
    have no say. No value travels farther than `rounds` cells.
    """
    down = (-(guide[1:] - guide[:-1]).square().sum(-1)).exp() * (valid[1:] & valid[:-1])
    across = (-(guide[:, 1:] - guide[:, :-1]).square().sum(-1)).exp() * (valid[:, 1:] & valid[:, :-1])
    down, across = down[..., None], across[..., None]

    def gather(field: Tensor) -> Tensor:
        total = field.clone()
        total[1:].addcmul_(down, field[:-1])
        total[:-1].addcmul_(down, field[1:])
        total[:, 1:].addcmul_(across, field[:, :-1])
        total[:, :-1].addcmul_(across, field[:, 1:])
        return total

    weight = gather(torch.ones_like(values[..., :1]))
    for _ in range(rounds):
        values = gather(values).div_(weight)
    return values
