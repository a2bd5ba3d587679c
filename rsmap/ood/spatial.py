"""Spatial feature enhancement of the token map (RS-OOD eq. 4-8)."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

KERNEL = 7
REDUCTION = 16


def prompt_count(width: int, side: int) -> int:
    """Eq. 7: how many spatial prompts serve a side x side map of `width` channels."""
    return max(1, min(2 * math.ceil(math.log2(width)), side * side // 16))


def context_radius(side: int) -> int:
    """Eq. 8, with the side of the token map for `patch_size`: only that gives the paper's radius of 3."""
    return max(1, side // 2)


def gaussian_context(scores: Tensor, radius: int) -> Tensor:
    """Eq. 5-6: (n, t, t) scores, Gaussian-weighted and divided by the number of neighbours inside the map."""
    offsets = torch.arange(-radius, radius + 1, device=scores.device) ** 2
    weights = torch.exp(-(offsets[:, None] + offsets) / (2 * (radius / 3) ** 2))[None, None]
    maps = scores[:, None]
    neighbours = F.conv2d(torch.ones_like(maps[:1]), torch.ones_like(weights), padding=radius)
    return (F.conv2d(maps, weights, padding=radius) / neighbours)[:, 0]


class SpatialEnhancer(nn.Module):
    """Channel attention, spatial attention and spatial prompts. Both attentions start out flat."""

    def __init__(self, centre: Tensor, side: int, noise: float, generator: torch.Generator) -> None:
        super().__init__()
        width, hidden = len(centre), max(1, len(centre) // REDUCTION)
        self.squeeze = nn.Parameter(torch.randn(width, hidden, generator=generator))
        self.expand = nn.Parameter(torch.zeros(hidden, width))
        self.kernel = nn.Parameter(torch.zeros(1, 2, KERNEL, KERNEL))
        self.prompts = nn.Parameter(centre + noise * torch.randn(prompt_count(width, side), width, generator=generator))

    def channel_attention(self, maps: Tensor) -> Tensor:
        """(n, t, t, D) maps with each channel gated, as in CBAM."""
        pooled = torch.stack([maps.mean((1, 2)), maps.amax((1, 2))])
        gates = torch.sigmoid((F.relu(pooled @ self.squeeze) @ self.expand).sum(0))
        return maps * gates[:, None, None]

    def spatial_attention(self, maps: Tensor) -> Tensor:
        """Eq. 4: (n, t, t) weights from the mean and the maximum over channels."""
        pooled = torch.stack([maps.mean(-1), maps.amax(-1)], dim=1)
        return torch.sigmoid(F.conv2d(pooled, self.kernel, padding=KERNEL // 2))[:, 0]

    def forward(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        """The attended unit maps (n, t, t, D), and the share (n, t, t) that each place has in its patch."""
        attended = self.channel_attention(maps)
        units = F.normalize(attended, dim=-1)
        match = (1 + (units @ F.normalize(self.prompts, dim=-1).T).amax(-1)) / 2
        context = gaussian_context(self.spatial_attention(attended) * match, context_radius(maps.shape[1]))
        return units, context / context.sum((1, 2), keepdim=True)
