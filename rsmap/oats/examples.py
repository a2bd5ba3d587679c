"""The evidence that labelled examples give, from one a class upwards."""

from dataclasses import dataclass

import torch
from torch import Tensor

from rsmap.oats.discriminant import CENTRE_COUNT, fit_discriminant
from rsmap.oats.space import Space
from rsmap.oats.tensors import Affine, Tensors
from rsmap.settings.oats import ExampleSettings


@dataclass(frozen=True)
class Taught(Tensors):
    """Two linear models, both zero for a class without examples.

    The discriminant finds a class that fills the pool, which lies at its centre and so has no direction. The
    regression finds the others from fewer examples.
    """

    discriminant: Affine
    regression: Tensor
    """(C, d) over directions."""

    def logits(self, coordinates: Tensor, directions: Tensor) -> Tensor:
        """(n, C)"""
        return self.discriminant.logits(coordinates) + directions @ self.regression.T


def teach(x: Tensor, labels: Tensor, space: Space, total: int, settings: ExampleSettings) -> Taught:
    """From the examples' (m, d) coordinates and (m, C) one-hot labels; `total` patches formed the space."""
    counts = labels.sum(0)
    fitted = fit_discriminant(labels.T @ x, counts, space.variances.diag(), x.new_tensor(total), settings.ridge)
    # Each example's own noise lengthens its class's mean. Left in, the class with the plainest example wins everywhere.
    noise = (x @ fitted.precision * x).sum(1) @ labels / (counts + CENTRE_COUNT) ** 2
    plain = fitted.affine(settings.discriminant_weight)
    directions = space.directions(x)
    moment = directions.T @ directions + settings.regression_ridge * torch.eye(directions.shape[1], device=x.device)
    return Taught(
        Affine(plain.directions, plain.bias + settings.discriminant_weight * noise / 2),
        settings.regression_weight * labels.T @ directions @ torch.linalg.inv(moment),
    )
