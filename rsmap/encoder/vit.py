"""CLIP's vision transformer, run from its weights so that one pass also gives a map of tokens."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn.functional import interpolate, layer_norm, scaled_dot_product_attention

from rsmap.encoder.card import Transformer
from rsmap.encoder.linear import Activation, Linear
from rsmap.encoder.towers import APPEARANCE_DEPTHS, LOCAL_DEPTHS, Pass

QUICK_GELU_SLOPE = 1.702


def standardise(tokens: Tensor) -> Tensor:
    return layer_norm(tokens, tokens.shape[-1:])


def _behind_norm(weights: Mapping[str, Tensor], norm: str, weight: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
    """A linear layer that takes over the gain and shift of the layer norm before it."""
    return weight * weights[f"{norm}.weight"], bias + weight @ weights[f"{norm}.bias"]


class Block:
    def __init__(
        self, weights: Mapping[str, Tensor], design: Transformer, device: torch.device, dtype: torch.dtype
    ) -> None:
        self.heads = design.heads
        # QuickGELU is swish with a steeper slope; moving the slope into the weights leaves a stock kernel.
        slope = QUICK_GELU_SLOPE if design.quick_gelu else 1
        self.activation: Activation = "swish" if design.quick_gelu else "gelu"
        attend = _behind_norm(weights, "ln_1", weights["attn.in_proj_weight"], weights["attn.in_proj_bias"])
        widen = _behind_norm(weights, "ln_2", weights["mlp.c_fc.weight"] * slope, weights["mlp.c_fc.bias"] * slope)
        self.attend, self.widen = Linear(*attend, device, dtype), Linear(*widen, device, dtype)
        self.merge = Linear(weights["attn.out_proj.weight"], weights["attn.out_proj.bias"], device, dtype)
        self.narrow = Linear(weights["mlp.c_proj.weight"] / slope, weights["mlp.c_proj.bias"], device, dtype)

    def split(self, standardised: Tensor) -> tuple[Tensor, ...]:
        """Queries, keys and values, each (n, heads, tokens, width / heads)."""
        return self.attend(standardised).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4).unbind()

    def finish(self, tokens: Tensor, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        tokens = self.merge.added_to(tokens, _join(scaled_dot_product_attention(queries, keys, values)))
        return self.narrow.added_to(tokens, self.widen(standardise(tokens), self.activation))


def _join(heads: Tensor) -> Tensor:
    return heads.transpose(1, 2).flatten(2)


class VisionTransformer:
    def __init__(
        self, weights: Mapping[str, Tensor], design: Transformer, size: int, device: torch.device, dtype: torch.dtype
    ) -> None:
        self.token_size, self.side, self.dtype = design.token_size, size // design.token_size, dtype
        stem, head = weights["conv1.weight"].flatten(1), weights["proj"].T
        self.stem = Linear(stem, torch.zeros(len(stem)), device, dtype)
        self.head = Linear(*_behind_norm(weights, "ln_post", head, torch.zeros(len(head))), device, dtype)
        positions = weights["positional_embedding"]
        self.first = (weights["class_embedding"] + positions[0]).to(device, dtype)
        self.positions = _resized(positions[1:], self.side).to(device, dtype)
        self.gain, self.shift = (weights[f"ln_pre.{part}"].to(device, dtype) for part in ("weight", "bias"))
        blocks: dict[int, dict[str, Tensor]] = {}
        for key, tensor in weights.items():
            if key.startswith("transformer.resblocks."):
                _, _, index, name = key.split(".", 3)
                blocks.setdefault(int(index), {})[name] = tensor
        self.blocks = [Block(blocks[index], design, device, dtype) for index in sorted(blocks)]
        last = len(self.blocks) - 1
        self.taps = {depth: min(round(depth * len(blocks)), last) for depth in (*LOCAL_DEPTHS, *APPEARANCE_DEPTHS)}

    def __call__(self, images: Tensor) -> Pass:
        """Normalised images (n, 3, size, size)."""
        squares = images.to(self.dtype).unflatten(3, (self.side, -1)).unflatten(2, (self.side, -1))
        tokens = self.stem(squares.permute(0, 2, 4, 1, 3, 5).flatten(3).flatten(1, 2)) + self.positions
        tokens = torch.cat([self.first.expand(len(tokens), 1, -1), tokens], 1)
        tokens = layer_norm(tokens, tokens.shape[-1:], self.gain, self.shift)
        layers: dict[float, Tensor] = {}
        for index, block in enumerate(self.blocks):
            standardised = standardise(tokens)
            layers |= {depth: standardised[:, 1:] for depth, tap in self.taps.items() if tap == index}
            queries, keys, values = block.split(standardised)
            if block is not self.blocks[-1]:
                tokens = block.finish(tokens, queries, keys, values)
        # Of the last block only the class token is needed whole.
        embedding = block.finish(tokens[:, :1], queries[:, :, :1], keys, values)
        # The other tokens attend to their own likes, with no residual and no MLP: that keeps each on its own ground.
        likes = [part[:, :, 1:] for part in (queries, keys, values)]
        dense = torch.stack([scaled_dot_product_attention(part, part, likes[2]) for part in likes]).sum(0)
        output = self.head(standardise(torch.cat([embedding, block.merge(_join(dense))], 1)))
        return Pass(output[:, 0], output[:, 1:], layers)


def _resized(positions: Tensor, side: int) -> Tensor:
    """A square grid of position embeddings at another size, as open_clip makes it."""
    grid = positions.T.unflatten(1, (math.isqrt(len(positions)), -1))
    return interpolate(grid[None], (side, side), mode="bicubic", antialias=True)[0].flatten(1).T
