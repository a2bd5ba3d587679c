"""What one encoder pass keeps of each patch. None of it knows of classes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize


def quantise(vectors: Tensor) -> Tensor:
    """Directions as int8. Lengths are dropped, so no scale has to be kept."""
    vectors = vectors.float()
    return (vectors * (127 / vectors.abs().amax(-1, keepdim=True).clamp_min(1e-12))).round().to(torch.int8)


@dataclass(frozen=True)
class Features:
    """n patches, each with t x t tokens over the whole patch and k x k cells over its stride window."""

    embedding: Tensor
    """(n, D) float32 unit rows, in the space of the text embeddings."""
    appearance: Tensor
    """(n, L, W) float16: the mean token at L depths of the model, early to late."""
    semantic: Tensor
    """(n, t, t, D) int8: the direction of each token in the space of the text embeddings."""
    local: Tensor
    """(n, t, t, T) int8: each token's earlier layers, which know its own ground more than the patch's."""
    colour: Tensor
    """(n, k, k, S) float16: see `colour.cell_colours`."""
    valid: Tensor
    """(n, k, k) float16: the share of each cell's pixels that hold data."""
    water: Tensor
    """(n, k, k) float16: the share that infrared bands show as water; zero where there are no such bands."""

    def present(self) -> Tensor:
        """(n,) which patches hold data."""
        return self.valid.flatten(1).any(1)

    def semantic_tokens(self) -> Tensor:
        """(n, t, t, D) float32 unit vectors."""
        return normalize(self.semantic.float(), dim=-1)

    def local_tokens(self) -> Tensor:
        """(n, t, t, T) float32 unit vectors."""
        return normalize(self.local.float(), dim=-1)

    def __len__(self) -> int:
        return len(self.embedding)

    def __getitem__(self, index: Any) -> "Features":
        return self.map(lambda tensor: tensor[index])

    def to(self, device: str | torch.device) -> "Features":
        return self.map(lambda tensor: tensor.to(device))

    def map(self, change: Callable[[Tensor], Tensor]) -> "Features":
        return Features(**{name: change(tensor) for name, tensor in self.pack().items()})

    def pack(self) -> dict[str, Tensor]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def unpack(cls, tensors: Mapping[str, Tensor]) -> "Features":
        return cls(**{field.name: tensors[field.name] for field in fields(cls)})

    @classmethod
    def cat(cls, parts: Sequence["Features"]) -> "Features":
        return cls(**{field.name: torch.cat([getattr(part, field.name) for part in parts]) for field in fields(cls)})
