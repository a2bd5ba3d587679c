"""CLIP's vision transformer, run from its weights so that one pass also gives a map of tokens."""

import math

import torch
from torch import Tensor
from torch.nn.functional import interpolate, scaled_dot_product_attention

from rsmap.encoder.block import Block, Loader, join_heads
from rsmap.encoder.linear import standardise
from rsmap.encoder.towers import DEPTHS, Pass, Taps
from rsmap.encoder.weights import Design


class VisionTransformer:
    """Takes images of `side` by `side` tokens."""

    def __init__(self, loader: Loader, design: Design, side: int) -> None:
        weights, device, self.dtype, self.side = loader.weights, loader.device, loader.dtype, side
        self.stem, self.entry, self.head = (loader.linear(name) for name in ("stem", "entry", "head"))
        self.first = weights["first"].to(device, self.dtype, copy=True)
        self.positions = _resized(weights["positions"], side).to(device, self.dtype)
        self.blocks = [Block(loader, design, index) for index in range(design.depth)]
        self.tapped = {depth: min(round(depth * design.depth), design.depth - 1) for depth in DEPTHS}
        self.taps = Taps(weights["basis"], device, self.dtype)

    def __call__(self, images: Tensor) -> Pass:
        """Normalised images (n, 3, size, size)."""
        squares = images.unflatten(3, (self.side, -1)).unflatten(2, (self.side, -1)).permute(0, 2, 4, 1, 3, 5)
        squares = squares.to(self.dtype, memory_format=torch.contiguous_format).flatten(3).flatten(1, 2)
        tokens = torch.cat([self.first.expand(len(squares), 1, -1), self.stem(squares).add_(self.positions)], 1)
        tokens = self.entry.of_standardised(tokens)
        layers: dict[float, Tensor] = {}
        for index, block in enumerate(self.blocks):
            layers |= {depth: standardise(tokens[:, 1:]) for depth, tap in self.tapped.items() if tap == index}
            queries, keys, values = block.split(tokens)
            if block is not self.blocks[-1]:
                tokens = block.finish(tokens, queries, keys, values)
        # Of the last block only the class token is needed whole.
        embedding = block.finish(tokens[:, :1], queries[:, :, :1], keys, values)
        # The other tokens attend to their own likes, with no residual and no MLP: that keeps each on its own ground.
        likes = [part[:, :, 1:] for part in (queries, keys, values)]
        first, second, third = (scaled_dot_product_attention(part, part, likes[2]) for part in likes)
        dense = block.merge(join_heads(first.add_(second).add_(third)))
        return Pass(self.head.of_standardised(embedding)[:, 0], self.head.of_standardised(dense), *self.taps(layers))


def _resized(positions: Tensor, side: int) -> Tensor:
    """A square grid of position embeddings at another size, as open_clip makes it."""
    grid = positions.T.unflatten(1, (math.isqrt(len(positions)), -1))
    return interpolate(grid[None], (side, side), mode="bicubic", antialias=True)[0].flatten(1).T.contiguous()
