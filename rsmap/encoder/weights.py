"""A CLIP vision transformer's weights, rearranged once into the form that runs fastest. The function is unchanged.

Each layer norm's gain and shift move into the linear layer behind it. The residual stream is turned by a random
rotation, which spreads CLIP's few huge channels over all of them, so that one fixed 8-bit scale suits every token.
"""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

# Raise it whenever `rearrange` changes: cached files are named by it.
LAYOUT_VERSION = 1
QUICK_GELU_SLOPE = 1.702
BLOCKS = "transformer.resblocks"


def rearrange(weights: Mapping[str, Tensor], quick_gelu: bool) -> dict[str, Tensor]:
    """From open_clip's state dict of the image tower to what `VisionTransformer` takes."""
    basis = _rotation(len(weights["class_embedding"]))

    def behind(norm: str, weight: Tensor, bias: Tensor | float = 0) -> tuple[Tensor, Tensor]:
        return weight * weights[f"{norm}.weight"], bias + weight @ weights[f"{norm}.bias"]

    def reading(norm: str, weight: Tensor, bias: Tensor | float = 0) -> tuple[Tensor, Tensor]:
        weight, bias = behind(norm, weight, bias)
        return weight @ basis.T, bias

    stem, positions = weights["conv1.weight"].flatten(1), weights["positional_embedding"]
    layers = {
        "stem": (stem, torch.zeros(len(stem))),
        "entry": behind("ln_pre", basis),
        "head": reading("ln_post", weights["proj"].T),
    }
    # QuickGELU is swish with a steeper slope; moving the slope into the weights leaves a stock kernel.
    slope = QUICK_GELU_SLOPE if quick_gelu else 1
    for index in range(sum(key.endswith(".ln_1.bias") for key in weights)):
        block = f"{BLOCKS}.{index}"
        attend, merge, widen, narrow = (
            (weights[f"{block}.{name}weight"], weights[f"{block}.{name}bias"])
            for name in ("attn.in_proj_", "attn.out_proj.", "mlp.c_fc.", "mlp.c_proj.")
        )
        layers |= {
            f"{index}.attend": reading(f"{block}.ln_1", *attend),
            f"{index}.merge": (basis @ merge[0], basis @ merge[1]),
            f"{index}.widen": reading(f"{block}.ln_2", widen[0] * slope, widen[1] * slope),
            f"{index}.narrow": (basis @ narrow[0] / slope, basis @ narrow[1]),
        }
    tensors = {"basis": basis, "first": weights["class_embedding"] + positions[0], "positions": positions[1:]}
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
