"""The weights of CLIP's transformers, rearranged once into the form that runs fastest. Their function is unchanged.

Each layer norm's gain and shift move into the linear layer behind it. The residual stream is turned by a random
rotation, which spreads CLIP's few huge channels over all of them, so that one fixed 8-bit scale suits every token.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict
from torch import Tensor, nn

# Raise it whenever the arrangement changes: cached files are named by it.
LAYOUT_VERSION = 1
QUICK_GELU_SLOPE = 1.702
PLAIN_IMAGE_KEYS = {"class_embedding", "positional_embedding", "proj", "conv1", "ln_pre", "transformer", "ln_post"}
PLAIN_BLOCK_KEYS = 12

Weights = Mapping[str, Tensor]
Layer = tuple[Tensor, Tensor]


class Design(BaseModel):
    """A transformer of CLIP's original design, which rsmap runs from its bare weights."""

    model_config = ConfigDict(frozen=True)
    depth: int
    heads: int
    quick_gelu: bool


def image_design(visual: Any) -> Design | None:
    """None for an open_clip image tower that is no plain vision transformer."""
    plain = {key.split(".")[0] for key in visual.state_dict()} == PLAIN_IMAGE_KEYS and visual.pool_type == "tok"
    return _design(visual.transformer) if plain else None


def text_design(model: Any) -> Design | None:
    """None unless the model reads text causally and takes its meaning from the end token."""
    causal = getattr(model, "attn_mask", None) is not None and getattr(model, "text_pool_type", "") == "argmax"
    return _design(model.transformer) if causal and isinstance(model.text_projection, Tensor) else None


def _design(transformer: Any) -> Design | None:
    block = transformer.resblocks[0]
    if len(block.state_dict()) != PLAIN_BLOCK_KEYS or block.ln_1.eps != 1e-5 or not hasattr(block.mlp, "gelu"):
        return None
    activation = block.mlp.gelu
    quick = type(activation).__name__ == "QuickGELU"
    exact = isinstance(activation, nn.GELU) and activation.approximate == "none"
    return (
        Design(depth=len(transformer.resblocks), heads=block.attn.num_heads, quick_gelu=quick)
        if quick or exact
        else None
    )


def image_weights(weights: Weights, design: Design) -> dict[str, Tensor]:
    """From the state dict of open_clip's image tower."""
    stem, positions = weights["conv1.weight"].flatten(1), weights["positional_embedding"]
    basis = _rotation(len(stem))
    layers = {
        "stem": (stem, torch.zeros(len(stem))),
        "entry": _behind(weights, "ln_pre", basis),
        "head": _reading(weights, basis, "ln_post", weights["proj"].T),
    }
    others = {"basis": basis, "first": weights["class_embedding"] + positions[0], "positions": positions[1:]}
    return _flat(layers | _blocks(weights, basis, design), others)


def text_weights(weights: Weights, design: Design) -> dict[str, Tensor]:
    """From the state dict of the whole open_clip model."""
    basis = _rotation(len(weights["ln_final.bias"]))
    layers = {
        "entry": (basis, torch.zeros(len(basis))),
        "head": _reading(weights, basis, "ln_final", weights["text_projection"].T),
    }
    others = {"words": weights["token_embedding.weight"], "positions": weights["positional_embedding"]}
    return _flat(layers | _blocks(weights, basis, design), others)


def _blocks(weights: Weights, basis: Tensor, design: Design) -> dict[str, Layer]:
    # QuickGELU is swish with a steeper slope; moving the slope into the weights leaves a stock kernel.
    slope, layers = QUICK_GELU_SLOPE if design.quick_gelu else 1, dict[str, Layer]()
    for index in range(design.depth):
        block = f"transformer.resblocks.{index}"
        attend, merge, widen, narrow = (
            (weights[f"{block}.{name}weight"], weights[f"{block}.{name}bias"])
            for name in ("attn.in_proj_", "attn.out_proj.", "mlp.c_fc.", "mlp.c_proj.")
        )
        layers |= {
            f"{index}.attend": _reading(weights, basis, f"{block}.ln_1", *attend),
            f"{index}.merge": (basis @ merge[0], basis @ merge[1]),
            f"{index}.widen": _reading(weights, basis, f"{block}.ln_2", widen[0] * slope, widen[1] * slope),
            f"{index}.narrow": (basis @ narrow[0] / slope, basis @ narrow[1]),
        }
    return layers


def _behind(weights: Weights, norm: str, weight: Tensor, bias: Tensor | float = 0) -> Layer:
    """A layer that takes over the gain and shift of the layer norm before it."""
    return weight * weights[f"{norm}.weight"], bias + weight @ weights[f"{norm}.bias"]


def _reading(weights: Weights, basis: Tensor, norm: str, weight: Tensor, bias: Tensor | float = 0) -> Layer:
    """The same, for a layer that reads the rotated stream."""
    weight, bias = _behind(weights, norm, weight, bias)
    return weight @ basis.T, bias


def _flat(layers: Mapping[str, Layer], others: Weights) -> dict[str, Tensor]:
    tensors = dict(others)
    for name, (weight, bias) in layers.items():
        tensors |= {f"{name}.weight": weight, f"{name}.bias": bias}
    return {name: tensor.contiguous() for name, tensor in tensors.items()}


def _rotation(width: int) -> Tensor:
    """An orthogonal matrix that leaves the vector of ones alone, and so commutes with a bare layer norm."""
    drawn = torch.from_numpy(np.random.RandomState(0).standard_normal((2, width, width)))
    drawn[..., 0] = 1
    bases, triangles = torch.linalg.qr(drawn)
    one, other = bases * triangles.diagonal(dim1=1, dim2=2).sign()[:, None]
    rotation: Tensor = (one @ other.T).float()
    return rotation
