"""What an image tower hands back, and the tower for models that only open_clip can run."""

import copy
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rsmap.encoder.device import pooled
from rsmap.encoder.linear import Linear, standardise

# Shares of the model's depth. Early layers know texture, and late ones know things.
LOCAL_DEPTHS = (1 / 6, 1 / 3, 1 / 2)
APPEARANCE_DEPTHS = (1 / 3, 1 / 2, 5 / 6)
DEPTHS = {*LOCAL_DEPTHS, *APPEARANCE_DEPTHS}
LOCAL_WIDTH = 256


@dataclass(frozen=True)
class Pass:
    """The fields of `Features` with the same names, at full length and with the tokens in a row."""

    embedding: Tensor
    semantic: Tensor
    appearance: Tensor
    local: Tensor


class Taps:
    """Sums up the standardised tokens (n, t * t, W) at each of the depths. `basis` takes them to the model's own."""

    def __init__(self, basis: Tensor, device: torch.device, dtype: torch.dtype) -> None:
        width = len(LOCAL_DEPTHS) * len(basis)
        # A fixed random projection. NumPy's legacy generator is the one whose stream is promised never to change.
        signs = np.random.RandomState(0).randint(0, 2, (len(LOCAL_DEPTHS), len(basis), LOCAL_WIDTH)) * 2 - 1
        projection = (basis @ torch.from_numpy(signs / math.sqrt(width)).float()).flatten(0, 1).T.contiguous()
        self.project = Linear(projection, torch.zeros(LOCAL_WIDTH), device, dtype)
        self.basis = basis.to(device, copy=True)

    def __call__(self, layers: Mapping[float, Tensor]) -> tuple[Tensor, Tensor]:
        """Appearance and local tokens."""
        means = torch.stack([layers[depth].mean(1) for depth in APPEARANCE_DEPTHS], 1)
        return means.float() @ self.basis, self.project(torch.cat([layers[depth] for depth in LOCAL_DEPTHS], -1))


class OpenClipTower:
    """Any open_clip image tower. Its tokens cannot be compared with text, so each takes the patch's embedding."""

    TOKENS, WIDTH = 7, 256

    def __init__(self, visual: Any, device: torch.device, dtype: torch.dtype) -> None:
        self.visual, self.device, self.dtype = copy.deepcopy(visual).to(device), device, dtype
        self.taps = Taps(torch.eye(self.WIDTH), device, torch.float32)

    def __call__(self, images: Tensor) -> Pass:
        with torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32):
            output = self.visual.forward_intermediates(images)
        maps, embedding = output["image_intermediates"], output["image_features"].float()
        layers = {}
        for depth in DEPTHS:
            tokens = pooled(maps[int(depth * len(maps))].float(), self.TOKENS).flatten(2).mT
            # The stages of a convolutional network differ in width.
            layers[depth] = standardise(pooled(tokens, (self.TOKENS**2, self.WIDTH)))
        return Pass(embedding, embedding[:, None].expand(-1, self.TOKENS**2, -1), *self.taps(layers))
