"""What a profile keeps for fine detail: a small network that corrects the evidence of text."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import gelu, normalize

from rsmap.encoder import Features
from rsmap.mapping.fine.looks import Tokens, colour_ratios
from rsmap.mapping.layout import Canvas
from rsmap.oats import Tensors

TRANSFER_RIDGE = 0.15
# A patch is strange, or familiar, at this share of the likeness that the profile's own patches have to it.
STRANGE, FAMILIAR = 0.7, 1.05


def patch_inputs(features: Features) -> Tensor:
    """(n, D + 7): the embedding, and the colour that a cell's own is seen against."""
    return torch.cat([features.embedding, colour_ratios(features.colour).mean((1, 2))], 1)


@dataclass(frozen=True)
class Head(Tensors):
    """One layer gives C corrections and H hidden units, which `output` adds to them."""

    semantic: Tensor
    """(D, C + H), and so for the other inputs."""
    local: Tensor
    patch: Tensor
    colour: Tensor
    bias: Tensor
    output: Tensor
    """(H, C)"""
    prototypes: Tensor
    """(C, D) the text of the classes that it was trained on."""
    centre: Tensor
    landmarks: Tensor
    """(K, L * W) unit directions from `centre`: kinds of appearance that it has seen."""
    usual_likeness: Tensor
    strange_weight: Tensor
    """Of its corrections, on imagery unlike any that it was trained on."""

    def corrections(self, tokens: Tokens, canvas: Canvas) -> Tensor:
        """(m, h, w, C) to add to logits, with a mean of zero."""
        features, classes = tokens.features, len(self.prototypes)
        layer = canvas.tokens(tokens.semantic @ self.semantic + tokens.local @ self.local)
        layer += canvas.patches(patch_inputs(features) @ self.patch + self.bias)
        layer += canvas.cells(colour_ratios(features.colour)) @ self.colour
        corrections = layer[..., :classes] + gelu(layer[..., classes:]) @ self.output
        return corrections - corrections.mean(-1, keepdim=True)

    def familiarity(self, features: Features) -> Tensor:
        """(n,) from 0 for imagery unlike any that it was trained on, to 1."""
        share = likeness(features, self.centre, self.landmarks) / self.usual_likeness
        return ((share - STRANGE) / (FAMILIAR - STRANGE)).clamp(0, 1)

    def transfer(self, prototypes: Tensor, rows: list[int]) -> Tensor:
        """(C, C') to carry corrections to other classes; `rows` places each among the head's own, or is -1.

        A class with other wording is written as a mix of the head's classes, in the space of the texts.
        """
        centre, row = self.prototypes.mean(0), torch.tensor(rows, device=prototypes.device)
        own = self.prototypes - centre
        gram, identity = own @ own.T, torch.eye(len(own)).to(own)
        ridge = TRANSFER_RIDGE * gram.diag().mean() + 1e-6
        mix = torch.linalg.solve(gram + ridge * identity, own @ (prototypes - centre).T)
        return torch.where(row >= 0, identity[:, row], mix)


def directions(features: Features, centre: Tensor) -> Tensor:
    return normalize(features.appearance.flatten(1).float() - centre, dim=1)


def likeness(features: Features, centre: Tensor, landmarks: Tensor) -> Tensor:
    return (directions(features, centre) @ landmarks.T).amax(1)
