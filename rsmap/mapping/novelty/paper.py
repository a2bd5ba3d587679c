"""RS-OOD as published, on the encoder's features."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from rsmap.encoder import Features
from rsmap.mapping.samples import Embed, Shots
from rsmap.oats import PromptBank, Tensors
from rsmap.ood.calibration import ordinary_level
from rsmap.ood.prompts import DualPrompts, Labelled, feature_maps
from rsmap.ood.selftraining import BATCH, Round, self_train
from rsmap.ood.training import initial_prompts, train
from rsmap.profile import Group
from rsmap.settings.ood import PaperSettings

STAND_INS = 4
MOST_EXAMPLES = 512
SPREADS_TO_ALARM = 12.0
PREFIX = "prompts."


def maps_of(features: Features) -> Tensor:
    return feature_maps(features.embedding, features.semantic.float())


def training_set(features: Features, probabilities: Tensor, shots: Shots | None) -> Labelled:
    """The examples; and for each class that has none, the patches most confidently given to it."""
    confidence, guess = probabilities.max(1)
    order = confidence.argsort(descending=True, stable=True)
    lacking = sorted(set(range(probabilities.shape[1])) - set(shots.label.tolist() if shots else ()))
    rows = torch.cat([order[:0], *(order[guess[order] == one][:STAND_INS] for one in lacking)])
    if not shots:
        return Labelled(maps_of(features[rows]), guess[rows])
    pairs = torch.stack([shots.patch, shots.label]).cpu().unique(dim=1).to(rows)
    patch, label = pairs[:, :: -(-pairs.shape[1] // MOST_EXAMPLES)]
    return Labelled(maps_of(Features.cat([shots.features[patch], features[rows]])), torch.cat([label, guess[rows]]))


def fit_prompts(
    features: Features,
    examples: Labelled,
    bank: PromptBank,
    profile: Group | None,
    embed: Embed | None,
    options: PaperSettings,
    seed: int,
) -> tuple[DualPrompts, list[Round]]:
    """Few-shot training from the profile's prompts or from the examples' centroids, then self-training on the pool."""

    def views(rows: Tensor, view: int) -> Tensor:
        return maps_of(embed(rows, view) if embed and view else features[rows])

    seed %= 2**64  # all that torch takes
    prompts = initial_prompts(examples, bank.prototypes, options, seed).requires_grad_(False)
    if profile:
        _restore(prompts, profile.tensors, profile.rows(bank.fingerprints))
    return self_train(train(prompts, examples, seed), examples, views, len(features), seed)


def stored_prompts(prompts: DualPrompts) -> dict[str, Tensor]:
    return {PREFIX + name: value.detach().half() for name, value in prompts.named_parameters()}


def _restore(prompts: DualPrompts, stored: Mapping[str, Tensor], rows: Sequence[int]) -> None:
    """Take the category prompts of the classes that the profile knows, and every other part that fits the settings."""
    for name, value in prompts.named_parameters():
        kept = stored.get(PREFIX + name)
        if kept is not None and name == "category":
            value.copy_(
                torch.stack([own if row < 0 else kept[row].to(own) for own, row in zip(value, rows, strict=True)])
            )
        elif kept is not None and kept.shape == value.shape:
            value.copy_(kept)


@dataclass(frozen=True)
class PaperScore(Tensors):
    prompts: DualPrompts
    fine: bool
    level: float = 0.0
    unit: float = 1.0

    def read(self, features: Features) -> Tensor:
        """Eq. 12 for each patch; at fine detail, averaged with each token's own inconsistency."""
        scores = [self._scores(features[start : start + BATCH]) for start in range(0, max(1, len(features)), BATCH)]
        return (torch.cat(scores) - self.level) / self.unit

    def to(self, device: str | torch.device) -> "PaperScore":
        return replace(self, prompts=copy.deepcopy(self.prompts).to(device))

    def _scores(self, features: Features) -> Tensor:
        consistency = self.prompts.consistency(self.prompts.enhance(maps_of(features))[0])
        scores = self.prompts.combine(consistency)[:, None, None]
        return (scores + 1 - consistency) / 2 if self.fine else scores


def paper_score(prompts: DualPrompts, features: Features, fine: bool) -> PaperScore:
    """The paper sets no threshold, so its scores are scaled by their spread over the more ordinary part of the pool."""
    scores = PaperScore(prompts, fine).read(features).flatten()
    level = ordinary_level(scores)
    return PaperScore(prompts, fine, level, max(0.01, SPREADS_TO_ALARM * (float(scores.median()) - level)))
