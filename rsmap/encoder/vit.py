"""CLIP's vision transformer, run from its weights so that one pass also gives a map of tokens."""

import math
from collections.abc import Mapping
from typing import TypeVar

import torch
from torch import Tensor
from torch.nn.functional import interpolate, scaled_dot_product_attention

from rsmap.encoder.card import Transformer
from rsmap.encoder.linear import Activation, IntegerLinear, Linear, standardise
from rsmap.encoder.towers import DEPTHS, Pass, Taps

Layer = TypeVar("Layer", bound=Linear | IntegerLinear)


class Block:
    def __init__(
        self,
        attend: Linear | IntegerLinear,
        merge: Linear,
        widen: Linear | IntegerLinear,
        narrow: Linear,
        design: Transformer,
    ) -> None:
        self.attend, self.merge, self.widen, self.narrow, self.heads = attend, merge, widen, narrow, design.heads
        self.activation: Activation = "swish" if design.quick_gelu else "gelu"

    def split(self, tokens: Tensor) -> tuple[Tensor, ...]:
        """Queries, keys and values, each (n, heads, tokens, width / heads)."""
        return self.attend.of_standardised(tokens).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4).unbind()

    def finish(self, tokens: Tensor, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        tokens = self.merge.added_to(tokens, _join(scaled_dot_product_attention(queries, keys, values)))
        return self.narrow.added_to(tokens, self.widen.of_standardised(tokens, self.activation))


def _join(heads: Tensor) -> Tensor:
    return heads.transpose(1, 2).flatten(2)


class VisionTransformer:
    """Takes the weights that `rearrange` makes. With `integers`, the layers behind a layer norm run in 8 bits."""

    def __init__(
        self,
        weights: Mapping[str, Tensor],
        design: Transformer,
        size: int,
        device: torch.device,
        dtype: torch.dtype,
        integers: bool,
    ) -> None:
        def layer(kind: type[Layer], name: str) -> Layer:
            return kind(weights[f"{name}.weight"], weights[f"{name}.bias"], device, dtype)

        self.side, self.dtype = size // design.token_size, dtype
        self.stem, self.entry, self.head = (layer(Linear, name) for name in ("stem", "entry", "head"))
        self.first = weights["first"].to(device, dtype, copy=True)
        self.positions = _resized(weights["positions"], self.side).to(device, dtype)
        wide, count = IntegerLinear if integers else Linear, sum(key.endswith("attend.bias") for key in weights)
        self.blocks = [
            Block(
                layer(wide, f"{index}.attend"),
                layer(Linear, f"{index}.merge"),
                layer(wide, f"{index}.widen"),
                layer(Linear, f"{index}.narrow"),
                design,
            )
            for index in range(count)
        ]
        self.tapped = {depth: min(round(depth * count), count - 1) for depth in DEPTHS}
        self.taps = Taps(weights["basis"], device, dtype)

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
        dense = block.merge(_join(first.add_(second).add_(third)))
        return Pass(self.head.of_standardised(embedding)[:, 0], self.head.of_standardised(dense), *self.taps(layers))


def _resized(positions: Tensor, side: int) -> Tensor:
    """A square grid of position embeddings at another size, as open_clip makes it."""
    grid = positions.T.unflatten(1, (math.isqrt(len(positions)), -1))
    return interpolate(grid[None], (side, side), mode="bicubic", antialias=True)[0].flatten(1).T.contiguous()
