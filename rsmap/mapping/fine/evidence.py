"""What text and a profile say of each cell, whatever else the scene holds."""

from dataclasses import dataclass, field

from torch import Tensor

from rsmap.encoder import Features
from rsmap.errors import ProfileError
from rsmap.mapping.fine.head import Head
from rsmap.mapping.fine.looks import Tokens
from rsmap.mapping.fine.optics import Optics, optics_of
from rsmap.mapping.layout import Canvas
from rsmap.oats import PromptBank, Tensors
from rsmap.ontology import Ontology
from rsmap.profile import Profile

GROUP = "fine"
"""The name of the head in a profile."""
LOGIT_SCALE = 100.0
PATCH_SHARE = 1 / 3


@dataclass(frozen=True)
class Evidence(Tensors):
    prototypes: Tensor
    head: Head | None = None
    transfer: Tensor | None = None
    optics: Optics = field(default_factory=Optics)

    def of_tokens(self, tokens: Tokens) -> Tensor:
        """(n, t, t, C): the tokens' part of the logits of text."""
        return tokens.semantic @ (self.prototypes.T * LOGIT_SCALE * (1 - PATCH_SHARE))

    def of_patches(self, features: Features) -> Tensor:
        """(n, C): the patches' part."""
        return features.embedding @ (self.prototypes.T * LOGIT_SCALE * PATCH_SHARE)

    def text(self, tokens: Tokens, canvas: Canvas) -> Tensor:
        """(m, h, w, C): both parts, on cells."""
        return canvas.tokens(self.of_tokens(tokens)) + canvas.patches(self.of_patches(tokens.features))

    def corrections(self, tokens: Tokens, canvas: Canvas) -> Tensor:
        """(m, h, w, C): what the profile and the cells' colours add."""
        features = tokens.features
        if self.head is None or self.transfer is None:
            learnt = self.prototypes.new_zeros(*canvas.cells(features.valid).shape, len(self.prototypes))
        else:
            weight = self.head.strange_weight + (1 - self.head.strange_weight) * self.head.familiarity(features)
            learnt = self.head.corrections(tokens, canvas) @ self.transfer * canvas.patches(weight[:, None])
        return self.optics.darken(learnt, features, canvas)


def build_evidence(ontology: Ontology, bank: PromptBank, profile: Profile | None) -> Evidence:
    if profile is None or GROUP not in profile.groups:
        return Evidence(bank.prototypes, optics=optics_of(ontology))
    group = profile.groups[GROUP]
    try:
        head = Head(**{name: tensor.to(bank.prototypes) for name, tensor in group.tensors.items()})
    except TypeError as error:
        raise ProfileError(f"the profile {profile.name} holds no usable fine detail; fit it again") from error
    return Evidence(
        bank.prototypes, head, head.transfer(bank.prototypes, group.rows(bank.fingerprints)), optics_of(ontology)
    )
