"""What an image tower hands back, and the tower for models that only open_clip can run."""

import copy
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d, layer_norm

# Shares of the model's depth. Early layers know texture, and late ones know things.
LOCAL_DEPTHS = (1 / 6, 1 / 3, 1 / 2)
APPEARANCE_DEPTHS = (1 / 3, 1 / 2, 5 / 6)


@dataclass(frozen=True)
class Pass:
    embedding: Tensor
    """(n, D)"""
    semantic: Tensor
    """(n, t * t, D)"""
    layers: dict[float, Tensor]
    """(n, t * t, W) standardised tokens at each of the depths."""


class OpenClipTower:
    """Any open_clip image tower. Its tokens cannot be compared with text, so each takes the patch's embedding."""

    TOKENS, WIDTH = 7, 256

    def __init__(self, visual: Any, device: torch.device, dtype: torch.dtype) -> None:
        self.visual, self.device, self.dtype = copy.deepcopy(visual).to(device), device, dtype

    def __call__(self, images: Tensor) -> Pass:
        with torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32):
            output = self.visual.forward_intermediates(images)
        maps, embedding = output["image_intermediates"], output["image_features"].float()
        layers = {}
        for depth in {*LOCAL_DEPTHS, *APPEARANCE_DEPTHS}:
            tokens = adaptive_avg_pool2d(maps[int(depth * len(maps))].float(), self.TOKENS).flatten(2).mT
            # The stages of a convolutional network differ in width.
            tokens = adaptive_avg_pool2d(tokens, (self.TOKENS**2, self.WIDTH))
            layers[depth] = layer_norm(tokens, (self.WIDTH,))
        return Pass(embedding, embedding[:, None].expand(-1, self.TOKENS**2, -1), layers)
