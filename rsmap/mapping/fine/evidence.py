"""What text and a profile say of each cell, whatever else the scene holds."""

from dataclasses import dataclass

from torch import Tensor

from rsmap.encoder import Features
from rsmap.errors import ProfileError
from rsmap.mapping.fine.head import Head
from rsmap.mapping.fine.looks import Tokens
from rsmap.mapping.layout import Canvas
from rsmap.oats import PromptBank, Tensors
from rsmap.ontology import Ontology
from rsmap.profile import Profile

GROUP = "fine"
"""The name of the head in a profile."""
LOGIT_SCALE = 100.0
PATCH_SHARE = 1 / 3
INFRARED_SAY = 0.9
WATER_NAMES = ("water", "open water", "surface water", "water body", "water bodies")


@dataclass(frozen=True)
class Evidence(Tensors):
    prototypes: Tensor
    head: Head | None = None
    transfer: Tensor | None = None
    water: int | None = None
    """The class that infrared bands can vouch for."""

    def of_tokens(self, tokens: Tokens) -> Tensor:
        """(n, t, t, C): the tokens' part of the logits of text."""
        return tokens.semantic @ (self.prototypes.T * LOGIT_SCALE * (1 - PATCH_SHARE))

    def of_patches(self, features: Features) -> Tensor:
        """(n, C): the patches' part."""
        return features.embedding @ (self.prototypes.T * LOGIT_SCALE * PATCH_SHARE)

    def corrections(self, tokens: Tokens, canvas: Canvas) -> Tensor | float:
        """(m, h, w, C): what the profile adds."""
        if self.head is None or self.transfer is None:
            return 0.0
        weight = self.head.strange_weight + (1 - self.head.strange_weight) * self.head.familiarity(tokens.features)
        return self.head.corrections(tokens, canvas) @ self.transfer * canvas.patches(weight[:, None])

    def flood(self, probabilities: Tensor, features: Features, canvas: Canvas) -> Tensor:
        """Muddy water on fields looks like fields. Where infrared shows water, that outweighs all that is visible."""
        if self.water is None:
            return probabilities
        say = INFRARED_SAY * canvas.cells(features.water).float()
        probabilities = probabilities * (1 - say[..., None])
        probabilities[..., self.water] += say
        return probabilities


def water_class(ontology: Ontology) -> int | None:
    """Only a class for all water will do: infrared does not tell a river from the sea."""
    names = [name.lower().replace("_", " ") for name in ontology.names]
    return next((names.index(name) for name in WATER_NAMES if name in names), None)


def build_evidence(bank: PromptBank, profile: Profile | None, water: int | None = None) -> Evidence:
    if profile is None or GROUP not in profile.groups:
        return Evidence(bank.prototypes, water=water)
    group = profile.groups[GROUP]
    try:
        head = Head(**{name: tensor.to(bank.prototypes) for name, tensor in group.tensors.items()})
    except TypeError as error:
        raise ProfileError(f"the profile {profile.name} holds no usable fine detail; fit it again") from error
    return Evidence(bank.prototypes, head, head.transfer(bank.prototypes, group.rows(bank.fingerprints)), water)
