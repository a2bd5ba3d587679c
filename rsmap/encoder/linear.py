"""Linear layers with the step before or after them, on the fastest kernels that the device has."""

from typing import Literal

import torch
from torch import Tensor
from torch.nn.functional import gelu, layer_norm, linear, silu

Activation = Literal["none", "gelu", "swish"]
TYPICAL_ROWS = 1024
# Standardised, rotated tokens are near Gaussian. In 8 bits, cutting them off here loses least.
DEVIATIONS = 4.2
ZERO, STEP = 128, DEVIATIONS / 127


def standardise(tokens: Tensor) -> Tensor:
    return layer_norm(tokens, tokens.shape[-1:])


class Linear:
    """On a CPU, oneDNN lays the weights out once and fuses the step that follows into the product."""

    def __init__(self, weight: Tensor, bias: Tensor, device: torch.device, dtype: torch.dtype) -> None:
        self.weight, self.bias = weight.to(device, dtype), bias.to(device, dtype, copy=True)
        self.fused = device.type == "cpu" and torch.backends.mkldnn.is_available()
        if self.fused:
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight, TYPICAL_ROWS)

    def __call__(self, rows: Tensor, activation: Activation = "none") -> Tensor:
        result: Tensor
        if self.fused:
            result = torch.ops.mkldnn._linear_pointwise(rows.contiguous(), self.weight, self.bias, *_fused(activation))
        else:
            result = linear(rows, self.weight, self.bias)
            if activation != "none":
                result = gelu(result) if activation == "gelu" else silu(result, inplace=True)
        return result

    def of_standardised(self, tokens: Tensor, activation: Activation = "none") -> Tensor:
        return self(standardise(tokens), activation)

    def added_to(self, residual: Tensor, rows: Tensor) -> Tensor:
        if not self.fused:
            return self(rows).add_(residual)
        result: Tensor = torch.ops.mkldnn._linear_pointwise.binary(
            rows.contiguous(), residual.contiguous(), self.weight, self.bias, "add"
        )
        return result


class IntegerLinear:
    """A layer behind a layer norm, in 8-bit integers. No scale depends on the data, so none depends on the batch."""

    def __init__(self, weight: Tensor, bias: Tensor, dtype: torch.dtype) -> None:
        # Without VNNI, a CPU sums neighbouring products in 16 bits; a bound on each pair of weights rules out overflow.
        largest = torch.maximum(weight.abs().amax(1), (weight[:, ::2] + weight[:, 1::2]).abs().amax(1))
        self.scales = largest.clamp_min(1e-12) / 127
        levels = (weight / self.scales[:, None]).round_().to(torch.int8)
        self.weight = torch.ops.onednn.qlinear_prepack(levels, [TYPICAL_ROWS, weight.shape[1]])
        self.zeros, self.bias, self.dtype = torch.zeros(len(weight), dtype=torch.long), bias.clone(), dtype
        # The layer norm itself scales and shifts to 0..255; the half makes the cast round.
        self.gain, self.shift = (torch.full(weight.shape[1:], value) for value in (1 / STEP, ZERO + 0.5))

    def of_standardised(self, tokens: Tensor, activation: Activation = "none") -> Tensor:
        levels = layer_norm(tokens.float(), self.gain.shape, self.gain, self.shift).clamp_(0, 255).to(torch.uint8)
        result: Tensor = torch.ops.onednn.qlinear_pointwise(
            levels, STEP, ZERO, self.weight, self.scales, self.zeros, self.bias, 1.0, 0, self.dtype, *_fused(activation)
        )
        return result


def _fused(activation: Activation) -> tuple[str, list[float], str]:
    """oneDNN's name, parameters and algorithm."""
    return activation, [], "none" if activation == "gelu" else ""
