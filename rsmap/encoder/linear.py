"""A linear layer with its activation or its residual, on the fastest kernel that the device has."""

from typing import Literal

import torch
from torch import Tensor
from torch.nn.functional import gelu, linear, silu

Activation = Literal["none", "gelu", "swish"]
TYPICAL_ROWS = 1024


class Linear:
    """On a CPU, oneDNN lays the weights out once and fuses the step that follows into the product."""

    def __init__(self, weight: Tensor, bias: Tensor, device: torch.device, dtype: torch.dtype) -> None:
        self.weight, self.bias = weight.to(device, dtype).contiguous(), bias.to(device, dtype)
        self.fused = device.type == "cpu" and torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
        if self.fused:
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight, TYPICAL_ROWS)

    def __call__(self, rows: Tensor, activation: Activation = "none") -> Tensor:
        result: Tensor
        if self.fused:
            exact = "none" if activation == "gelu" else ""
            result = torch.ops.mkldnn._linear_pointwise(
                rows.contiguous(), self.weight, self.bias, activation, [], exact
            )
            return result
        result = linear(rows, self.weight, self.bias)
        return result if activation == "none" else gelu(result) if activation == "gelu" else silu(result, inplace=True)

    def added_to(self, residual: Tensor, rows: Tensor) -> Tensor:
        if not self.fused:
            return self(rows).add_(residual)
        result: Tensor = torch.ops.mkldnn._linear_pointwise.binary(
            rows.contiguous(), residual.contiguous(), self.weight, self.bias, "add"
        )
        return result
