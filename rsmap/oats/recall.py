"""The evidence that a profile gives for the classes of any ontology."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from rsmap.oats.bank import PromptBank
from rsmap.oats.discriminant import Discriminant, fit_discriminant
from rsmap.oats.memory import Memory
from rsmap.oats.space import Space
from rsmap.oats.tensors import TINY, Affine, Tensors
from rsmap.settings.oats import SelfTrainingSettings

NAMING_ROUNDS = 10
# What it costs a class, in probability, to take a landmark that the profile gave to another.
LABEL_FLOOR = 0.002
# A patch is strange, or familiar, where the profile's space holds this share of what it usually holds of one.
STRANGE, FAMILIAR = 0.8, 0.96
# A class learnt from examples keeps some say on strange ground, since they may be all that defines it.
TAUGHT_FLOOR = 0.3


@dataclass(frozen=True)
class Recalled(Tensors):
    """A profile's discriminant, which fades on imagery unlike its own."""

    space: Space
    usual_energy: Tensor
    discriminant: Affine
    floors: Tensor

    def logits(self, vectors: Tensor) -> Tensor:
        """(n, F) to (n, C)."""
        coordinates = self.space.coordinates(vectors)
        say = torch.maximum(familiarity(coordinates, self.usual_energy)[:, None], self.floors)
        return say * self.discriminant.logits(coordinates)


def familiarity(coordinates: Tensor, usual_energy: Tensor) -> Tensor:
    """(n,) in 0..1, from (n, d) coordinates in the profile's space."""
    held = coordinates.square().mean(1) / usual_energy.clamp_min(TINY)
    return ((held - STRANGE) / (FAMILIAR - STRANGE)).clamp(0, 1)


def recall(
    memory: Memory, rows: Sequence[int], bank: PromptBank, sample: Tensor, settings: SelfTrainingSettings
) -> Recalled:
    """The evidence for the bank's classes; `rows` places each among the memory's classes, or is -1.

    `sample` holds (n, F) vectors of the pool.
    """
    row, weight = torch.tensor(rows, device=memory.class_counts.device), settings.profile_weight
    if max(rows) < 0:
        # Landmarks named by text alone help only where the whole scene is like the profile's imagery.
        weight *= float(familiarity(memory.space.coordinates(sample), memory.usual_energy).mean())
    if min(rows) >= 0:
        every = _fit(memory, memory.class_means * memory.class_counts[:, None], memory.class_counts, settings)
        fitted = Discriminant(every.means[row], every.counts[row], every.precision)
    else:
        fitted = _name_landmarks(memory, row, bank, settings)
    floors = TAUGHT_FLOOR * ((row >= 0) & (memory.class_examples[row] > 0))
    return Recalled(memory.space, memory.usual_energy, fitted.affine(weight), floors)


def _name_landmarks(memory: Memory, row: Tensor, bank: PromptBank, settings: SelfTrainingSettings) -> Discriminant:
    """A class new to the profile takes landmarks by its text, above all those that no matched class has a claim to."""
    matched, x = row >= 0, memory.landmark_coordinates
    claimed = memory.landmark_classes[:, row] * matched
    free = (1 - claimed.sum(1, keepdim=True)).clamp_min(0)
    logits = anchor = (
        bank.logits(memory.landmark_embeddings) + (torch.where(matched, claimed, free) + LABEL_FLOOR).log()
    )
    for _ in range(NAMING_ROUNDS):
        pull = logits.softmax(1) * memory.landmark_counts[:, None]
        fitted = _fit(memory, pull.T @ x, pull.sum(0), settings)
        logits = anchor + settings.final.discriminant * fitted.held_out_logits(x, pull)
    return fitted


def _fit(memory: Memory, sums: Tensor, counts: Tensor, settings: SelfTrainingSettings) -> Discriminant:
    return fit_discriminant(sums, counts, memory.space.variances.diag(), counts.sum(), settings.ridge)
