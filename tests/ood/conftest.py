from dataclasses import dataclass

import pytest
import torch
from torch.nn.functional import normalize

from rsmap.ood.prompts import Labelled


@dataclass
class World:
    """Feature maps scattered round six centres that share a common direction, as a real encoder's do."""

    centres: torch.Tensor
    generator: torch.Generator

    def draw(self, classes, each):
        label = torch.tensor(classes).repeat_interleave(each)
        patch = self.centres[label] + 0.03 * torch.randn(len(label), 32, generator=self.generator)
        noise = 0.03 * torch.randn(len(label), 7, 7, 32, generator=self.generator)
        return Labelled(normalize(patch[:, None, None] + noise, dim=-1), label)


@pytest.fixture
def world():
    generator = torch.Generator().manual_seed(0)
    return World(normalize(torch.eye(32)[:6] + torch.eye(32)[31], dim=1), generator)
