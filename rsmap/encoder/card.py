"""The facts of a model, noted at its first use so that later runs need not import open_clip."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import nn

from rsmap.encoder.source import load_model, local_files
from rsmap.encoder.weights import LAYOUT_VERSION, rearrange
from rsmap.paths import cache_folder, replacing

_PLAIN_KEYS = {"class_embedding", "positional_embedding", "proj", "conv1", "ln_pre", "transformer", "ln_post"}
_PLAIN_BLOCK_KEYS = 12


class Transformer(BaseModel):
    """A vision transformer of CLIP's original design, which `vit` runs from its bare weights."""

    model_config = ConfigDict(frozen=True)
    token_size: int
    heads: int
    quick_gelu: bool


class ModelCard(BaseModel):
    model_config = ConfigDict(frozen=True)
    fingerprint: str
    input_size: int
    mean: tuple[float, ...]
    std: tuple[float, ...]
    transformer: Transformer | None

    @property
    def tower_path(self) -> Path:
        """The image tower's weights alone, for a plain transformer."""
        return cache_folder("models") / f"{self.fingerprint}-{LAYOUT_VERSION}.safetensors"


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:16]


def read_card(name: str) -> ModelCard:
    """The card of the model that `--model` names. The first call for a model loads it, and so checks it."""
    files = [(file, file.stat().st_size, file.stat().st_mtime_ns) for file in local_files(name)]
    path = cache_folder("models") / f"{digest(name, files)}.json"
    with suppress(FileNotFoundError, ValidationError, SafetensorError):  # what is missing or cut short is made again
        card = ModelCard.model_validate_json(path.read_bytes())
        if card.transformer:
            safe_open(card.tower_path, "np")
        return card
    card = _make_card(name)
    with replacing(path) as temporary:
        temporary.write_text(card.model_dump_json())
    return card


def _make_card(name: str) -> ModelCard:
    loaded = load_model(name)
    visual = loaded.model.visual
    preprocess, transformer = visual.preprocess_cfg, _plain_transformer(visual)
    mean, std, size = tuple(preprocess["mean"]), tuple(preprocess["std"]), preprocess["size"]
    with loaded.checkpoint.open("rb") as file:
        weights = hashlib.file_digest(file, "sha256").hexdigest()
    activations = sorted({type(module).__name__ for module in loaded.model.modules()} & {"GELU", "QuickGELU"})
    card = ModelCard(
        fingerprint=digest(weights, activations, mean, std),
        input_size=size if isinstance(size, int) else size[0],
        mean=mean,
        std=std,
        transformer=transformer,
    )
    if transformer:
        with replacing(card.tower_path) as temporary:
            save_file(rearrange(visual.state_dict(), transformer.quick_gelu), temporary)
    return card


def _plain_transformer(visual: Any) -> Transformer | None:
    if {key.split(".")[0] for key in visual.state_dict()} != _PLAIN_KEYS or visual.pool_type != "tok":
        return None
    block = visual.transformer.resblocks[0]
    activation = block.mlp.gelu
    quick = type(activation).__name__ == "QuickGELU"
    exact = isinstance(activation, nn.GELU) and activation.approximate == "none"
    if len(block.state_dict()) != _PLAIN_BLOCK_KEYS or block.ln_1.eps != 1e-5 or not (quick or exact):
        return None
    return Transformer(token_size=visual.patch_size[0], heads=block.attn.num_heads, quick_gelu=quick)
