"""A block of CLIP's transformers, of which both towers are made."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from rsmap.encoder.linear import Activation, IntegerLinear, Linear
from rsmap.encoder.weights import Design


@dataclass(frozen=True)
class Loader:
    """Makes layers from the weights that `weights` has rearranged."""

    weights: Mapping[str, Tensor]
    device: torch.device
    dtype: torch.dtype
    integers: bool = False
    """Whether the blocks' layers behind a layer norm run in 8 bits."""

    def linear(self, name: str) -> Linear:
        return Linear(self.weights[f"{name}.weight"], self.weights[f"{name}.bias"], self.device, self.dtype)

    def behind_norm(self, name: str) -> Linear | IntegerLinear:
        if not self.integers:
            return self.linear(name)
        return IntegerLinear(self.weights[f"{name}.weight"], self.weights[f"{name}.bias"], self.dtype)


class Block:
    def __init__(self, loader: Loader, design: Design, index: int) -> None:
        self.attend, self.widen = (loader.behind_norm(f"{index}.{name}") for name in ("attend", "widen"))
        self.merge, self.narrow = (loader.linear(f"{index}.{name}") for name in ("merge", "narrow"))
        self.heads = design.heads
        self.activation: Activation = "swish" if design.quick_gelu else "gelu"

    def split(self, tokens: Tensor) -> tuple[Tensor, ...]:
        """Queries, keys and values, each (n, heads, tokens, width / heads)."""
        parts: Tensor = self.attend.of_standardised(tokens).unflatten(-1, (3, self.heads, -1))
        return parts.permute(2, 0, 3, 1, 4).unbind()

    def finish(self, tokens: Tensor, queries: Tensor, keys: Tensor, values: Tensor, causal: bool = False) -> Tensor:
        attended = scaled_dot_product_attention(queries, keys, values, is_causal=causal)
        tokens = self.merge.added_to(tokens, join_heads(attended))
        return self.narrow.added_to(tokens, self.widen.of_standardised(tokens, self.activation))


def join_heads(heads: Tensor) -> Tensor:
    return heads.transpose(1, 2).flatten(2)
