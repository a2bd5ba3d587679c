"""The facts and the towers of a model, kept at its first use so that later runs load only what they need."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from rsmap.encoder.source import load_model, local_files, release_model
from rsmap.encoder.weights import LAYOUT_VERSION, Design, image_design, image_weights, text_design, text_weights
from rsmap.paths import cache_folder, replacing

Tower = Literal["image", "text"]


class ModelCard(BaseModel):
    model_config = ConfigDict(frozen=True)
    fingerprint: str
    architecture: str
    """As open_clip names it."""
    input_size: int
    token_size: int | None
    """The side in pixels of an image token, if the image tower is among the `designs`."""
    mean: tuple[float, ...]
    std: tuple[float, ...]
    designs: dict[Tower, Design]
    """The towers that are plain transformers. Any other is left to open_clip."""

    def tower_path(self, tower: Tower) -> Path:
        return cache_folder("models") / f"{self.fingerprint}-{tower}-{LAYOUT_VERSION}.safetensors"


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:16]


def read_card(name: str) -> ModelCard:
    """The card of the model that `--model` names. The first call for a model loads it, and so checks it."""
    files = [(file, file.stat().st_size, file.stat().st_mtime_ns) for file in local_files(name)]
    path = cache_folder("models") / f"{digest(name, files, LAYOUT_VERSION)}.json"
    with suppress(FileNotFoundError, ValidationError, SafetensorError):  # what is missing or cut short is made again
        card = ModelCard.model_validate_json(path.read_bytes())
        for tower in card.designs:
            safe_open(card.tower_path(tower), "np")
        return card
    card = _make_card(name)
    with replacing(path) as temporary:
        temporary.write_text(card.model_dump_json())
    return card


def _make_card(name: str) -> ModelCard:
    loaded = load_model(name)
    model, visual = loaded.model, loaded.model.visual
    preprocess = visual.preprocess_cfg
    mean, std, size = tuple(preprocess["mean"]), tuple(preprocess["std"]), preprocess["size"]
    with loaded.checkpoint.open("rb") as file:
        weights = hashlib.file_digest(file, "sha256").hexdigest()
    activations = sorted({type(module).__name__ for module in model.modules()} & {"GELU", "QuickGELU"})
    designs: dict[Tower, Design | None] = {"image": image_design(visual), "text": text_design(model)}
    card = ModelCard(
        fingerprint=digest(weights, activations, mean, std),
        architecture=loaded.architecture,
        input_size=size if isinstance(size, int) else size[0],
        token_size=visual.patch_size[0] if designs["image"] else None,
        mean=mean,
        std=std,
        designs={tower: design for tower, design in designs.items() if design},
    )
    for tower, design in card.designs.items():
        rearrange, module = (image_weights, visual) if tower == "image" else (text_weights, model)
        with replacing(card.tower_path(tower)) as temporary:
            save_file(rearrange(module.state_dict(), design), temporary)
    if card.designs == designs:
        release_model()
    return card
