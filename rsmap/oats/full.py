"""The full method: an anchor from text, profile and examples, refined on the pool."""

from dataclasses import dataclass

import torch
from torch import Tensor

from rsmap.oats.bank import PromptBank
from rsmap.oats.examples import Taught, teach
from rsmap.oats.recall import Recalled
from rsmap.oats.selftraining import Members, Refined, self_train
from rsmap.oats.space import Space, fit_space
from rsmap.oats.tensors import Tensors
from rsmap.settings.oats import SelfTrainingSettings


@dataclass(frozen=True)
class Anchor(Tensors):
    """What is known of a patch whatever else the pool holds."""

    bank: PromptBank
    recalled: Recalled | None
    taught: Taught

    def logits(self, vectors: Tensor, coordinates: Tensor, directions: Tensor) -> Tensor:
        """(n, C), from each patch's vector and its place in the pool's space."""
        logits = self.bank.logits(vectors[:, : self.bank.prototypes.shape[1]])
        logits = logits + self.taught.logits(coordinates, directions)
        return logits + self.recalled.logits(vectors) if self.recalled else logits


@dataclass(frozen=True)
class FullModel(Tensors):
    """Scores vectors: a patch's unit embedding, followed by its appearance."""

    space: Space
    anchor: Anchor
    refined: Refined

    def probabilities(self, vectors: Tensor) -> Tensor:
        """(n, F) to (n, C)."""
        x = self.space.coordinates(vectors)
        directions = self.space.directions(x)
        return self.refined.probabilities(self.anchor.logits(vectors, x, directions), x, directions)


def fit_full(
    pool: Tensor,
    weights: Tensor,
    examples: tuple[Tensor, Tensor],
    bank: PromptBank,
    recalled: Recalled | None,
    uniform: bool,
    settings: SelfTrainingSettings,
) -> FullModel:
    """Fit on the pool's (n, F) vectors. `examples` are (m, F) vectors and (m, C) one-hot labels."""
    vectors, labels = torch.cat([pool, examples[0]]), examples[1]
    space = fit_space(vectors, bank.prototypes.shape[1], settings.appearance_weight, settings.dimensions)
    x = space.coordinates(vectors)
    anchor = Anchor(bank, recalled, teach(x[len(pool) :], labels, space, len(x), settings.examples))
    weights = torch.cat([weights, weights.new_full((len(labels),), settings.examples.count)])
    directions = space.directions(x)
    members = Members(x, directions, anchor.logits(vectors, x, directions), weights, labels)
    return FullModel(space, anchor, self_train(members, uniform, settings))
