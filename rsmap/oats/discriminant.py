"""Linear discriminant analysis from soft assignments."""

from dataclasses import dataclass

import torch
from torch import Tensor

from rsmap.oats.tensors import Affine

# Each mean is drawn to the centre as if by this many patches, so a class without members has logits of zero.
CENTRE_COUNT = 1.0


@dataclass(frozen=True)
class Discriminant:
    """Gaussians with one mean a class and a shared covariance."""

    means: Tensor
    counts: Tensor
    precision: Tensor

    def affine(self, weight: float = 1.0) -> Affine:
        """The log-likelihood of each class against that of a class at the centre, times `weight`."""
        directions = weight * self.means @ self.precision
        return Affine(directions, -(directions * self.means).sum(1) / 2)

    def held_out_logits(self, coordinates: Tensor, assignments: Tensor) -> Tensor:
        """(n, C) logits of the patches that it was fitted on, each left out of the means that it helped to form.

        Otherwise a patch votes for its own label, and in many dimensions a wrong label never changes.
        """
        lengths = (coordinates @ self.precision * coordinates).sum(1, keepdim=True)
        distances = lengths - 2 * self.affine().logits(coordinates)
        stretch = (self.counts + CENTRE_COUNT) / (self.counts + CENTRE_COUNT - assignments)
        return (lengths - distances * stretch**2) / 2


def fit_discriminant(sums: Tensor, counts: Tensor, moment: Tensor, total: Tensor, ridge: float) -> Discriminant:
    """From each class's (C, d) sum and (C,) count, and the (d, d) second moment of all `total` patches."""
    means = sums / (counts[:, None] + CENTRE_COUNT)
    within = moment - (means.T * counts / total) @ means
    identity = torch.eye(len(moment), device=moment.device)
    return Discriminant(means, counts, torch.linalg.inv(within + ridge * identity))
