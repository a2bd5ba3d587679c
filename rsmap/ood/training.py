"""Few-shot training of the prompts (RS-OOD eq. 13-18, 25, and the recipe of section IV-B)."""

import copy

import torch
from torch import Tensor
from torch.nn import functional as F

from rsmap.ood.prompts import DualPrompts, Labelled, blend_outliers
from rsmap.settings.ood import PaperSettings


def initial_prompts(examples: Labelled, names: Tensor, settings: PaperSettings, seed: int) -> DualPrompts:
    """Eq. 17-18. A class without examples starts from the mean of all examples, and its name tells it apart."""
    pooled = F.normalize(examples.maps.mean((1, 2)), dim=-1)
    members = F.one_hot(examples.label, len(names)).to(pooled).T
    counts = members.sum(1, keepdim=True)
    centroids = torch.where(counts > 0, members @ pooled / counts.clamp_min(1), pooled.mean(0))
    generator = torch.Generator().manual_seed(seed)
    outliers = blend_outliers(examples, generator)[torch.randperm(len(examples), generator=generator)]
    return DualPrompts(centroids, names, outliers, settings, seed)


def global_loss(prompts: DualPrompts, known: Tensor, outliers: Tensor) -> Tensor:
    """Eq. 14 on known and outlier maps. The same labels train eq. 12's weights, which no other loss reaches."""
    maps, pooled = prompts.enhance(torch.cat([known, outliers]))
    is_outlier = torch.arange(len(maps), device=maps.device) >= len(known)
    general, _, unknown = prompts.units()
    logits = torch.stack([(prompts.settings.temperature * pooled @ p.T).logsumexp(1) for p in (general, unknown)], 1)
    scores = prompts.combine(prompts.consistency(maps).detach()).clamp(1e-6, 1 - 1e-6)
    return F.cross_entropy(logits, is_outlier.long()) + F.binary_cross_entropy(scores, is_outlier.float())


def category_loss(prompts: DualPrompts, examples: Labelled) -> Tensor:
    """Eq. 15."""
    return F.cross_entropy(prompts.logits(prompts.enhance(examples.maps)[1]), examples.label)


def diversity_loss(prompts: DualPrompts) -> Tensor:
    """Eq. 16 without its minus sign, which would reward the likeness that the text says it prevents."""
    general, category, _ = prompts.units()
    return (general @ category.T).mean()


def prompt_loss(prompts: DualPrompts, examples: Labelled, generator: torch.Generator) -> Tensor:
    """Eq. 13."""
    settings = prompts.settings
    return (
        settings.global_weight * global_loss(prompts, examples.maps, blend_outliers(examples, generator))
        + settings.category_weight * category_loss(prompts, examples)
        + settings.diversity_weight * diversity_loss(prompts)
    )


@torch.inference_mode(False)
@torch.enable_grad()
def train(prompts: DualPrompts, examples: Labelled, seed: int, pseudo: Labelled | None = None) -> DualPrompts:
    """A trained copy of the prompts: by eq. 13, or with pseudo-labelled patches by eq. 25."""
    settings, generator = prompts.settings, torch.Generator().manual_seed(seed)
    start, prompts = list(prompts.parameters()), copy.deepcopy(prompts).requires_grad_()
    optimiser = torch.optim.AdamW(prompts.parameters(), lr=settings.learning_rate)
    for _ in range(settings.epochs):
        batches = torch.randperm(len(examples), generator=generator).split(settings.batch_size)
        extras = torch.randperm(len(pseudo or ()), generator=generator).tensor_split(len(batches))
        for batch, extra in zip(batches, extras, strict=True):
            loss = prompt_loss(prompts, examples[batch], generator)
            if pseudo is not None and len(extra):
                moved = sum((now - then).square().sum() for now, then in zip(prompts.parameters(), start, strict=True))
                loss += settings.pseudo_weight * prompt_loss(prompts, pseudo[extra], generator)
                loss += settings.anchor_weight * moved
            optimiser.zero_grad()
            torch.autograd.backward(loss, inputs=list(prompts.parameters()))
            optimiser.step()
    return prompts.requires_grad_(False)
