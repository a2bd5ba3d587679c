"""Which device does the work, and at what precision."""

import re
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d

from rsmap.errors import ModelError


def pick_device(name: str) -> str:
    """The device that `--device` names, checked; for `auto`, CUDA, else MPS, else the CPU."""
    name = name.strip().lower()
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    if name == "cpu" or (name == "mps" and torch.backends.mps.is_available()):
        return name
    match = re.fullmatch(r"cuda(?::(\d+))?", name)
    if match and int(match[1] or 0) < torch.cuda.device_count():
        return name
    present = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    present += ["mps"] * torch.backends.mps.is_available()
    raise ModelError(f"there is no device {name} here; give --device one of {', '.join(present)}")


def has_integer_kernels(device: torch.device) -> bool:
    """Whether oneDNN multiplies 8-bit matrices here about twice as fast as floats."""
    wide = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return device.type == "cpu" and wide and torch.backends.mkldnn.is_available()


def upload(values: Tensor | NDArray[Any], device: torch.device) -> Tensor:
    """Copy to the device without waiting for the work that is queued there."""
    return staged(values, device).to(device, non_blocking=device.type == "cuda")


def staged(values: Tensor | NDArray[Any], device: torch.device) -> Tensor:
    """In memory that the device can fetch by itself. Any thread may prepare this while another one computes."""
    tensor = torch.as_tensor(values)
    if device.type != "cuda" or tensor.is_cuda or tensor.is_pinned():
        return tensor
    with torch.cuda.device(device):
        pinned = torch.empty(tensor.shape, dtype=tensor.dtype, pin_memory=True)
    np.copyto(pinned.numpy(), tensor.numpy())  # torch would start a team of threads for each thread that copies
    return pinned


def fast_dtype(device: torch.device) -> torch.dtype:
    """Half precision where the hardware has it. A CPU without bf16 units would only imitate it, slowly."""
    if device.type != "cpu":
        return torch.float16
    units = torch.cpu._is_avx512_bf16_supported() and torch.backends.mkldnn.is_available()
    return torch.bfloat16 if units and torch.ops.mkldnn._is_mkldnn_bf16_supported() else torch.float32


def pooled(maps: Tensor, size: int | tuple[int, int]) -> Tensor:
    """The means of (..., h, w) over `size` boxes. MPS refuses sizes that do not divide, so it uses the CPU."""
    return adaptive_avg_pool2d(maps.cpu() if maps.device.type == "mps" else maps, size).to(maps.device)
