"""What a profile keeps for patch classification, and the class evidence that it gives any ontology."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot

from rsmap.oats.bank import PromptBank
from rsmap.oats.discriminant import Discriminant, fit_discriminant
from rsmap.oats.space import Space
from rsmap.oats.tensors import Affine, Tensors
from rsmap.settings.oats import SelfTrainingSettings

MAX_LANDMARKS = 256
PATCHES_PER_LANDMARK = 10
LEAST_MEMBERS = 4
CLUSTERING_ROUNDS = 10
NAMING_ROUNDS = 10
# What it costs a class, in probability, to take a landmark that the profile gave to another.
LABEL_FLOOR = 0.002


@dataclass(frozen=True)
class Memory(Tensors):
    """A broad pool in brief. Each of K landmarks is the mean of several similar patches; C classes were fitted."""

    space: Space
    class_means: Tensor
    class_counts: Tensor
    landmark_coordinates: Tensor
    landmark_embeddings: Tensor
    landmark_counts: Tensor
    landmark_classes: Tensor
    """(K, C) probabilities."""

    def pack(self) -> dict[str, Tensor]:
        """Flat, with the matrices in half precision."""
        parts = {f.name: getattr(record, f.name) for record in (self, self.space) for f in fields(record)}
        return {name: part.half() if part.dim() == 2 else part for name, part in parts.items() if name != "space"}

    @classmethod
    def unpack(cls, tensors: Mapping[str, Tensor]) -> Self:
        """The inverse of `pack`."""
        parts = {name: tensor.float() for name, tensor in tensors.items()}
        return cls(Space(**{f.name: parts.pop(f.name) for f in fields(Space)}), **parts)


def cluster(directions: Tensor) -> Tensor:
    """(n, K) one-hot membership by spherical k-means. No cluster is so small that it would publish a patch."""
    count = max(1, min(MAX_LANDMARKS, len(directions) // PATCHES_PER_LANDMARK))
    centres = directions[torch.linspace(0, len(directions) - 1, count).long()]
    for _ in range(CLUSTERING_ROUNDS):
        members = one_hot((directions @ centres.T).argmax(1), len(centres)).to(directions)
        kept = members.sum(0) >= min(LEAST_MEMBERS, len(directions))
        centres, previous = normalize(members.T @ directions, dim=1)[kept], centres[kept]
    # Kept clusters can only gain members when the others' are shared out among the same centres.
    return one_hot((directions @ previous.T).argmax(1), len(previous)).to(directions)


def learn_memory(space: Space, coordinates: Tensor, embeddings: Tensor, assignments: Tensor) -> Memory:
    """Sum up n patches, given their (n, C) classes."""
    members = cluster(space.directions(coordinates))
    average = normalize(members.T, p=1, dim=1)
    return Memory(
        space=space,
        class_means=normalize(assignments.T, p=1, dim=1) @ coordinates,
        class_counts=assignments.sum(0),
        landmark_coordinates=average @ coordinates,
        landmark_embeddings=normalize(average @ embeddings, dim=1),
        landmark_counts=members.sum(0),
        landmark_classes=average @ assignments,
    )


def recall(memory: Memory, rows: Sequence[int], bank: PromptBank, settings: SelfTrainingSettings) -> Affine:
    """Logits over the memory's coordinates for the bank's classes; `rows` places each in the memory, or is -1.

    A class that the memory was not fitted on names landmarks by its text, above all those that no class of this
    ontology has a claim to, and takes its mean from them.
    """
    row = torch.tensor(rows, device=memory.class_counts.device)
    matched, moment, total = row >= 0, memory.space.variances.diag(), memory.class_counts.sum()
    sums = memory.class_means * memory.class_counts[:, None]
    if matched.all():
        fitted = fit_discriminant(sums, memory.class_counts, moment, total, settings.ridge)
        return Discriminant(fitted.means[row], fitted.counts[row], fitted.precision).affine()
    claimed = memory.landmark_classes[:, row] * matched
    free = (1 - claimed.sum(1, keepdim=True)).clamp_min(0)
    anchor = bank.logits(memory.landmark_embeddings) + (torch.where(matched, claimed, free) + LABEL_FLOOR).log()
    logits, x = anchor, memory.landmark_coordinates
    for _ in range(NAMING_ROUNDS):
        pull = logits.softmax(1) * memory.landmark_counts[:, None]
        fitted = fit_discriminant(pull.T @ x, pull.sum(0), moment, total, settings.ridge)
        logits = anchor + settings.final.discriminant * fitted.held_out_logits(x, pull)
    return fitted.affine()
