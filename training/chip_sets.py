"""The benchmark chips as features, with the part that is held out of all tuning and profiles."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from rsmap.encoder import EncoderSpec, Features, load_encoder, plan_encoder
from rsmap.examples import find_chips
from rsmap.paths import replacing
from rsmap.scene import read_chip
from rsmap.settings import Settings

SIDES = {"eurosat": 64, "ucmerced": 224, "resisc45": 224}
FIRST = 400
"""Of each folder, the chips that are used."""


def held_out(labels: Tensor) -> Tensor:
    """Every fourth chip of each class."""
    places = torch.nn.functional.one_hot(labels).cumsum(0).gather(1, labels[:, None])[:, 0]
    return places % 4 == 0


@dataclass(frozen=True)
class ChipSet:
    name: str
    data: Path
    device: str

    @cached_property
    def folders(self) -> list[list[Path]]:
        """In the order of the ontology's classes."""
        found = find_chips(self.data / "chips" / self.name)
        return [found[folder][:FIRST] for folder in sorted(found, key=str.lower)]

    @cached_property
    def labels(self) -> Tensor:
        return torch.tensor([label for label, paths in enumerate(self.folders) for _ in paths])

    @cached_property
    def spec(self) -> EncoderSpec:
        # Best quality encodes alike on every device.
        return plan_encoder(Settings(quality="best"), SIDES[self.name], 1)

    def encode(self, chosen: Tensor, view: int = 0) -> Features:
        """The chips where `chosen` is true."""
        paths = [path for paths in self.folders for path in paths]
        pixels = np.stack([read_chip(paths[row], SIDES[self.name]) for row in chosen.nonzero()[:, 0].tolist()])
        return load_encoder(self.spec, self.device).encode_patches(pixels, view).to("cpu")

    def stored(self, work: Path, view: int = 0) -> Features:
        """Every chip in the base view, and the held-out ones in the others. Each is encoded once."""
        path = work / f"{self.name}-view-{view}.safetensors"
        if not path.exists():
            with replacing(path) as temporary:
                save_file(self.encode(held_out(self.labels) | (view == 0), view).pack(), temporary)
        return Features.unpack(load_file(path))
