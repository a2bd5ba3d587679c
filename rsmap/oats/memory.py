"""What a profile keeps for patch classification."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot

from rsmap.oats.space import Space, fit_space
from rsmap.oats.tensors import Tensors
from rsmap.settings.oats import SelfTrainingSettings

MAX_LANDMARKS = 256
PATCHES_PER_LANDMARK = 10
LEAST_MEMBERS = 4
CLUSTERING_ROUNDS = 10


@dataclass(frozen=True)
class Memory(Tensors):
    """A broad pool in brief. Each of K landmarks is the mean of several similar patches; C classes were fitted."""

    space: Space
    usual_energy: Tensor
    """The mean squared coordinate of patches like the pool's that the space was not fitted on."""
    class_means: Tensor
    class_counts: Tensor
    class_examples: Tensor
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


def learn_memory(
    vectors: Tensor, embedding_width: int, guessed: Tensor, labels: Tensor, settings: SelfTrainingSettings
) -> Memory:
    """Sum up (n + m, F) vectors: a pool with its (n, C) `guessed` classes, then examples with (m, C) `labels`."""

    def space_of(rows: Tensor) -> Space:
        return fit_space(rows, embedding_width, settings.appearance_weight, settings.dimensions)

    space, assignments = space_of(vectors), torch.cat([guessed, labels])
    coordinates = space.coordinates(vectors)
    members = cluster(space.directions(coordinates))
    average = normalize(members.T, p=1, dim=1)
    held_out = torch.arange(len(vectors), device=vectors.device) % 5 == 4
    trial = space_of(vectors[~held_out]).coordinates(vectors[held_out]) if held_out.any() else coordinates
    return Memory(
        space=space,
        usual_energy=trial.square().mean(),
        class_means=normalize(assignments.T, p=1, dim=1) @ coordinates,
        class_counts=assignments.sum(0),
        class_examples=labels.sum(0),
        landmark_coordinates=average @ coordinates,
        landmark_embeddings=normalize(average @ vectors[:, :embedding_width], dim=1),
        landmark_counts=members.sum(0),
        landmark_classes=average @ assignments,
    )
