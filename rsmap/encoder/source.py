"""What `--model` names, and loading it through open_clip with nothing left to chance."""

import functools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rsmap.errors import ModelError


@dataclass(frozen=True)
class Preset:
    architecture: str
    repository: str
    file: str


PRESETS = {
    "clip": Preset("ViT-B-32-quickgelu", "timm/vit_base_patch32_clip_224.openai", "open_clip_model.safetensors"),
    # GeoRSCLIP's B/32 and L/14 were tuned from OpenAI's weights, so they keep QuickGELU.
    "georsclip": Preset("ViT-B-32-quickgelu", "Zilun/GeoRSCLIP", "ckpt/RS5M_ViT-B-32.pt"),
    "georsclip-l14": Preset("ViT-L-14-quickgelu", "Zilun/GeoRSCLIP", "ckpt/RS5M_ViT-L-14.pt"),
    "georsclip-h14": Preset("ViT-H-14", "Zilun/GeoRSCLIP", "ckpt/RS5M_ViT-H-14.pt"),
    # The activation is the one that RemoteCLIP's README builds.
    "remoteclip": Preset("ViT-B-32", "chendelong/RemoteCLIP", "RemoteCLIP-ViT-B-32.pt"),
    "remoteclip-l14": Preset("ViT-L-14", "chendelong/RemoteCLIP", "RemoteCLIP-ViT-L-14.pt"),
}
CONFIG = "open_clip_config.json"
_FORMS = f"a preset ({', '.join(PRESETS)}), ARCHITECTURE:TAG, ARCHITECTURE:FILE or hf-hub:OWNER/NAME"
_LOADING = threading.Lock()


@dataclass(frozen=True)
class Loaded:
    model: Any
    architecture: str
    checkpoint: Path


def local_files(name: str) -> list[Path]:
    """The files on this machine that `name` stands for; a change in them makes another model."""
    if name.lower() in PRESETS:
        return []
    for path in (Path(name), Path(name.partition(":")[2] or name)):
        if path.is_dir():
            return sorted(file.resolve() for file in path.iterdir() if file.is_file())
        if path.is_file():
            return [file.resolve() for file in (path, path.with_name(CONFIG)) if file.is_file()]
    return []


def load_model(name: str) -> Loaded:
    """Both towers, on the CPU. Every weight comes from the checkpoint, or this fails."""
    with _LOADING:
        return _load(name, tuple(file.stat().st_mtime_ns for file in local_files(name)))


@functools.lru_cache(maxsize=1)
def _load(name: str, _changed: tuple[int, ...]) -> Loaded:
    import open_clip

    architecture, checkpoint, preprocess = _locate(name)
    with _explained(f"{checkpoint} does not hold the weights of {architecture}", "check the file and the architecture"):
        model = open_clip.create_model(
            architecture,
            pretrained=None if ":" in architecture else str(checkpoint),
            force_preprocess_cfg=preprocess,
            require_pretrained=True,
        )
        if ":" in architecture:
            # open_clip picks among a folder's files by its own rule; the one that was asked for must win.
            open_clip.load_checkpoint(model, str(checkpoint))
    load_tokenizer(architecture)  # so that a missing one is found out before the slow work
    return Loaded(model.eval().requires_grad_(False), architecture, checkpoint)


@functools.lru_cache(maxsize=1)
def load_tokenizer(architecture: str) -> Any:
    import open_clip

    with _explained(f"the tokenizer of {architecture} cannot be loaded", "check the network, or install transformers"):
        return open_clip.get_tokenizer(architecture)


def release_model() -> None:
    """Give back the memory of the last model that `load_model` loaded."""
    _load.cache_clear()


def download(repository: str, file: str) -> Path:
    """A file of a Hugging Face repository. One that is in the cache costs no request."""
    import huggingface_hub

    cached = huggingface_hub.try_to_load_from_cache(repository, file)
    if isinstance(cached, str):
        return Path(cached)
    with _explained(f"{file} cannot be downloaded from {repository}", "check the network, or give --model a file"):
        return Path(huggingface_hub.hf_hub_download(repository, file))


def _locate(name: str) -> tuple[str, Path, dict[str, Any] | None]:
    """open_clip's name for the architecture, the checkpoint, and preprocessing other than the architecture's."""
    import open_clip

    if preset := PRESETS.get(name.lower()):
        return preset.architecture, download(preset.repository, preset.file), None
    if Path(name).exists():
        return *_locate_on_disk(Path(name)), None
    architecture, _, weights = name.partition(":")
    if architecture == "hf-hub":
        with _explained(f"{name} cannot be downloaded", "check the name and the network"):
            return name, Path(open_clip.pretrained.download_pretrained_from_hf(weights)), None
    if architecture not in open_clip.list_models():
        raise ModelError(f"model {name} is no file and no known name; give --model {_FORMS}")
    if Path(weights).is_file():
        return architecture, Path(weights), None
    config = open_clip.get_pretrained_cfg(architecture, weights)
    if not config:
        tags = ", ".join(open_clip.list_pretrained_tags_by_model(architecture)) or "it has none"
        raise ModelError(f"model {name} names no weights; follow {architecture}: with a file or a tag ({tags})")
    if config.get("quick_gelu", False) != open_clip.get_model_config(architecture).get("quick_gelu", False):
        right = f"{architecture}-quickgelu" if config.get("quick_gelu") else architecture.removesuffix("-quickgelu")
        raise ModelError(f"the {weights} weights were trained with another activation; use --model {right}:{weights}")
    with _explained(f"{name} cannot be downloaded", "check the network, or give --model a file"):
        checkpoint = Path(open_clip.download_pretrained(config))
    return architecture, checkpoint, {key: config[key] for key in ("mean", "std") if key in config}


def _locate_on_disk(path: Path) -> tuple[str, Path]:
    if path.is_dir():
        found = [file for suffix in ("safetensors", "bin", "pth") for file in sorted(path.glob(f"*.{suffix}"))]
        if not found or not (path / CONFIG).is_file():
            raise ModelError(f"model folder {path} must hold {CONFIG} and a .safetensors, .bin or .pth checkpoint")
        return f"local-dir:{path}", found[0]
    if path.with_name(CONFIG).is_file():
        return f"local-dir:{path.parent}", path
    for preset in PRESETS.values():
        if path.suffix == ".pt" and path.name == Path(preset.file).name:
            return preset.architecture, path
    # Weights do not say which activation they were trained with, and a wrong one gives no error.
    raise ModelError(f"{path} does not say its architecture; name it, as in --model ViT-B-32-quickgelu:{path}")


@contextmanager
def _explained(cause: str, remedy: str) -> Iterator[None]:
    """open_clip, torch and the hub raise errors of many types, most of them many lines long."""
    try:
        yield
    except Exception as error:
        detail = " ".join(str(error).split())[:160]
        raise ModelError(f"{cause} ({detail}); {remedy}") from error
