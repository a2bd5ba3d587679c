"""Where a label would help most."""

from dataclasses import dataclass

import torch
from torch import Tensor

CANDIDATES = 1024
# Confident cells count too: on strange ground the map can be sure and wrong.
BASE_NEED = 0.5
LABEL_NOISE = 0.05


@dataclass(frozen=True)
class Spot:
    row: int
    """Of the pool."""
    y: float
    """Down the patch's stride window, in 0..1."""
    x: float
    guess: int
    """The class index that the map gives it."""


def most_helpful(covariance: Tensor, confidence: Tensor, count: int) -> list[int]:
    """Of n candidates, those whose labels would in turn remove most of the doubt that is left about all of them.

    `confidence` is (n,). `covariance` is of the cells that have labels already, followed by the candidates.
    """
    covariance, need = covariance.cpu().double(), (BASE_NEED + 1 - confidence).cpu().double()
    labelled = len(covariance) - len(need)
    known, across = covariance[:labelled].tensor_split([labelled], 1)
    left = covariance[labelled:, labelled:]
    left -= across.T @ torch.linalg.solve(known + LABEL_NOISE * torch.eye(labelled), across)
    chosen: list[int] = []
    for _ in range(min(count, len(left))):
        gain = need @ left.square() / (left.diag() + LABEL_NOISE)
        gain[chosen] = -1
        chosen.append(best := int(gain.argmax()))
        left.addr_(left[best].clone(), -left[best] / (left[best, best] + LABEL_NOISE))
    return chosen
