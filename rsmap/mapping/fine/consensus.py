"""Cells that look alike, anywhere in the scene, pool their evidence."""

from dataclasses import dataclass

from torch import Tensor
from torch.nn.functional import normalize

from rsmap.mapping.fine.looks import weighed
from rsmap.oats import Tensors

KINDS = 96
WEIGHTS = (1.5, 0.5, 1.0, 0.8)
SOFTNESS = 0.06
# Few rounds, and soft ones: rounding on another device then cannot grow into another clustering.
ROUNDS = 4
FAINTEST = -30.0  # below this, products become denormal numbers, which are very slow on a CPU


@dataclass(frozen=True)
class Consensus(Tensors):
    """K kinds of look, each with the mean of its cells' values."""

    centres: Tensor
    values: Tensor

    def of(self, looks: Tensor) -> Tensor:
        """(..., C) what the look-alikes of these cells say."""
        return _membership(weighed(looks, WEIGHTS), self.centres) @ self.values


def fit_consensus(looks: Tensor, values: Tensor) -> Consensus:
    """Soft k-means on (n, d) cells in random order."""
    points = weighed(looks, WEIGHTS)
    centres = points[:KINDS]
    for _ in range(ROUNDS):
        centres = normalize(_membership(points, centres).T, p=1, dim=1, eps=1e-20) @ points
    return Consensus(centres, normalize(_membership(points, centres).T, p=1, dim=1, eps=1e-20) @ values)


def _membership(points: Tensor, centres: Tensor) -> Tensor:
    nearness = (points @ (centres.T * (2 / SOFTNESS))).sub_(centres.square().sum(1) / SOFTNESS)
    return nearness.sub_(nearness.amax(-1, keepdim=True)).clamp_min_(FAINTEST).softmax(-1)
