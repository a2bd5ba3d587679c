"""Dual-prompt alignment: the prompts, the consistency map and the score (RS-OOD eq. 9-12, 17-18)."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rsmap.ood.spatial import SpatialEnhancer
from rsmap.settings.ood import PaperSettings


@dataclass(frozen=True)
class Labelled:
    """Feature maps (n, t, t, D) with their class indices (n,)."""

    maps: Tensor
    label: Tensor

    def __len__(self) -> int:
        return len(self.label)

    def __getitem__(self, index: Tensor) -> "Labelled":
        return Labelled(self.maps[index], self.label[index])


def feature_maps(embedding: Tensor, tokens: Tensor) -> Tensor:
    """The paper's F_v: (n, t, t, D) tokens plus their patches' (n, D) embeddings, so both meet the same prompts."""
    return F.normalize(F.normalize(tokens, dim=-1) + embedding[:, None, None], dim=-1)


def blend_outliers(examples: Labelled, generator: torch.Generator) -> Tensor:
    """Maps that belong to no class: each example blended with one of another class, or with noise if there is none."""
    other = (examples.label[:, None] != examples.label).cpu()
    if other.any():
        partners = examples.maps[torch.multinomial(other.float(), 1, generator=generator)[:, 0]]
    else:
        partners = F.normalize(torch.randn(examples.maps.shape, generator=generator), dim=-1).to(examples.maps)
    return F.normalize(examples.maps + partners, dim=-1)


def score_terms(consistency: Tensor) -> Tensor:
    """The three terms of eq. 12 for (n, t, t) consistency maps, each in 0..1: (n, 3)."""
    flat = consistency.flatten(1)
    shares = (flat + 1e-6) / (flat + 1e-6).sum(1, keepdim=True)
    entropy = -(shares * shares.log()).sum(1) / math.log(max(2, flat.shape[1]))
    return torch.stack([1 - flat.amax(1), 1 - flat.mean(1), entropy], dim=1)


class DualPrompts(nn.Module):
    """Global, category and OOD prompts, held in the embedding space, and the spatial enhancer before them."""

    def __init__(self, centroids: Tensor, names: Tensor, outliers: Tensor, settings: PaperSettings, seed: int) -> None:
        """Eq. 17-18, from the (C, D) class centroids, the class names' embeddings and (n, t, t, D) outlier maps."""
        super().__init__()
        generator = torch.Generator().manual_seed(seed)
        device, centroids, outliers = centroids.device, centroids.cpu(), outliers.cpu()

        def jitter(rows: Tensor) -> nn.Parameter:
            return nn.Parameter(rows + settings.noise * torch.randn(rows.shape, generator=generator))

        centre = centroids.mean(0)
        self.settings = settings
        self.names = nn.Buffer(settings.name_weight * names)
        self.general = jitter(centre.expand(settings.global_prompts, -1))
        self.category = jitter(centroids)
        self.unknown = jitter(outliers.mean((1, 2))[torch.arange(settings.ood_prompts) % len(outliers)])
        self.term_logits = nn.Parameter(torch.tensor(settings.score_weights).log())
        self.enhancer = SpatialEnhancer(centre, outliers.shape[1], settings.noise, generator)
        self.to(device)

    def units(self) -> tuple[Tensor, Tensor, Tensor]:
        """The paper's T(p): unit global, category and OOD prompts. A category prompt keeps its class's name."""
        general, category, unknown = (
            F.normalize(prompts, dim=-1) for prompts in (self.general, self.category + self.names, self.unknown)
        )
        return general, category, unknown

    def enhance(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        """The enhanced maps, and the patch feature f_v (n, D) pooled from them."""
        if not self.settings.spatial:
            return maps, F.normalize(maps.mean((1, 2)), dim=-1)
        maps, shares = self.enhancer(maps)
        return maps, F.normalize(torch.einsum("nij,nijd->nd", shares, maps), dim=-1)

    def logits(self, pooled: Tensor) -> Tensor:
        """Eq. 15: (n, C) class logits of pooled features."""
        return self.settings.temperature * pooled @ self.units()[1].T

    def consistency(self, maps: Tensor) -> Tensor:
        """Eq. 9-11 on enhanced maps: (n, t, t). A place is inconsistent where an OOD prompt beats all others."""
        general, category, unknown = ((maps @ prompts.T).amax(-1).clamp_min(0) for prompts in self.units())
        return general * category * (torch.maximum(general, category) >= unknown)

    def combine(self, consistency: Tensor) -> Tensor:
        """Eq. 12: (n,) scores in 0..1. The learnable weights stay positive and sum to one."""
        return score_terms(consistency) @ self.term_logits.softmax(0)

    def forward(self, maps: Tensor) -> Tensor:
        """The OOD score of each patch: (n,)."""
        return self.combine(self.consistency(self.enhance(maps)[0]))
