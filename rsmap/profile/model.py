"""A profile in memory."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from safetensors.torch import save
from torch import Tensor


@dataclass(frozen=True)
class Group:
    """The statistics of one method. Tensors that have a row per class follow the order of `classes`."""

    tensors: Mapping[str, Tensor]
    classes: tuple[str, ...] = ()
    """Fingerprints of the classes' wording: a code alone says nothing about what a class means."""

    def rows(self, fingerprints: Sequence[str]) -> list[int]:
        """The row of each of these classes, or -1 where the profile was not fitted on that wording."""
        return [self.classes.index(one) if one in self.classes else -1 for one in fingerprints]


@dataclass(frozen=True)
class Profile:
    """Statistics fitted once on a broad pool, for one encoder."""

    name: str
    encoder: str
    """The fingerprint of the weights and the preprocessing."""
    groups: Mapping[str, Group] = field(default_factory=dict)
    ontology: str = ""
    """The name of the ontology that it was fitted with."""
    pixel_size: tuple[float, float] | None = None
    """The range of the imagery that it suits, in metres."""
    credit: str = ""
    """The data behind it, and who made that."""

    def header(self) -> dict[str, Any]:
        """All but the tensors, ready for JSON."""
        return {
            "name": self.name,
            "encoder": self.encoder,
            "ontology": self.ontology,
            "pixel_size": self.pixel_size,
            "credit": self.credit,
            "classes": {name: group.classes for name, group in self.groups.items()},
        }

    def flat_tensors(self) -> dict[str, Tensor]:
        """A copy of every tensor on the CPU, named `group/tensor`."""
        return {
            f"{name}/{key}": tensor.detach().cpu().contiguous().clone()
            for name, group in self.groups.items()
            for key, tensor in group.tensors.items()
        }

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything in the profile that can change a result."""
        classes = json.dumps(self.header()["classes"], sort_keys=True)
        return hashlib.sha256((self.encoder + classes).encode() + save(self.flat_tensors())).hexdigest()[:16]
