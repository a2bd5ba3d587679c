"""Confidence-guided self-training (RS-OOD eq. 20-25, stopped by eq. 26-28)."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from rsmap.ood.drift import measure_drift
from rsmap.ood.prompts import DualPrompts, Labelled
from rsmap.ood.training import train

Views = Callable[[Tensor, int], Tensor]
"""Feature maps (n, t, t, D) of some of the pool's patches in one view; view 0 is the base."""

BATCH = 256


@dataclass(frozen=True)
class Round:
    """What one round of self-training saw."""

    threshold: float
    accepted: int
    drift: float
    drift_limit: float


def predict(prompts: DualPrompts, maps: Tensor) -> tuple[Tensor, Tensor]:
    """Class probabilities (n, C) and OOD scores (n,)."""
    maps, pooled = prompts.enhance(maps)
    return prompts.logits(pooled).softmax(1), prompts.combine(prompts.consistency(maps))


def adaptive_threshold(probabilities: Tensor, label: Tensor, sigmas: float) -> float:
    """Eq. 21-22, over the examples that are classified correctly. With none, nothing can pass it."""
    confidence, guess = probabilities.max(1)
    correct = confidence[guess == label]
    return float(correct.mean() - sigmas * correct.std(correction=0)) if len(correct) else 1.0


def view_consistency(prompts: DualPrompts, views: Views, index: Tensor, guess: Tensor) -> Tensor:
    """Eq. 24: the share of flipped and turned views that keep each patch's class."""
    guesses = [predict(prompts, views(index, view))[0].argmax(1) for view in range(1, prompts.settings.views + 1)]
    return (torch.stack(guesses) == guess).float().mean(0)


def pseudo_label(prompts: DualPrompts, examples: Labelled, views: Views, pool_size: int) -> tuple[Labelled, float]:
    """Eq. 20-24: the pool's patches that pass every test, and the confidence threshold that they passed."""
    settings, device = prompts.settings, examples.label.device
    own_probabilities, own_scores = predict(prompts, examples.maps)
    threshold = adaptive_threshold(own_probabilities, examples.label, settings.confidence_sigmas)
    parts = [predict(prompts, views(batch, 0)) for batch in torch.arange(pool_size, device=device).split(BATCH)]
    probabilities, scores = (torch.cat(part) for part in zip(*parts, strict=True))
    confidence, guess = probabilities.max(1)
    # A novel patch can be confidently wrong, so it must also be as consistent as an example.
    passed = (
        (torch.special.entr(probabilities).sum(1) < settings.max_entropy)
        & (confidence > threshold)
        & (scores <= own_scores.max())
    )
    # Other views cost encoder time, so only the best candidates are tried.
    index = scores.argsort(stable=True)
    index = index[passed[index]][: settings.candidates]
    if len(index):
        index = index[view_consistency(prompts, views, index, guess[index]) > settings.min_consistency]
    return Labelled(views(index, 0), guess[index]), threshold


def self_train(
    prompts: DualPrompts, examples: Labelled, views: Views, pool_size: int, seed: int
) -> tuple[DualPrompts, list[Round]]:
    """Train on pseudo-labels until the rounds are spent, none pass, or they drift from the examples."""
    settings, rounds = prompts.settings, []
    for _ in range(settings.rounds):
        pseudo, threshold = pseudo_label(prompts, examples, views, pool_size)
        if not len(pseudo):
            break
        own, mined = (prompts.enhance(patches.maps)[1] for patches in (examples, pseudo))
        drift, limit = measure_drift(own, mined, settings.drift_components, settings.drift_sigmas, seed)
        rounds.append(Round(threshold, len(pseudo), drift, limit))
        if drift > limit:
            break
        prompts = train(prompts, examples, seed, pseudo)
    return prompts, rounds
