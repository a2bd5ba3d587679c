"""What --model names. The hub is offline throughout, and its cache is a folder that each test fills."""

import json
import subprocess
import sys
from dataclasses import replace

import huggingface_hub.constants
import open_clip
import pytest
import torch

from rsmap.encoder import Encoder, embed_text, text
from rsmap.encoder.card import read_card
from rsmap.encoder.source import PRESETS, release_model
from rsmap.errors import ModelError
from tests.conftest import TINY
from tests.encoder.models import by_open_clip, encoder_of, lowest_cosine, noise, random_model, save_folder

PATCHES = noise(2, 3, 56, 56)


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    """Returns a function that gives the path of a repository's file in the cache."""
    monkeypatch.setenv("RSMAP_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)

    def place(repository, file):
        folder, commit = tmp_path / "hub" / f"models--{repository.replace('/', '--')}", "a" * 40
        for path in (folder / "refs" / "main", folder / "snapshots" / commit / file):
            path.parent.mkdir(parents=True, exist_ok=True)
        (folder / "refs" / "main").write_text(commit)
        return path

    release_model()
    yield place
    release_model()


@pytest.fixture(scope="module")
def model():
    return random_model()


@pytest.fixture(scope="module")
def architecture(tmp_path_factory):
    """The tiny design, under a name that open_clip knows."""
    path = tmp_path_factory.mktemp("configs") / "Tiny.json"
    path.write_text(json.dumps(TINY))
    open_clip.add_model_config(path)
    return path.stem


def assert_loads(name, model):
    encoder = encoder_of(name)
    assert lowest_cosine(encoder.encode_patches(PATCHES).embedding, by_open_clip(model, PATCHES)) > 0.999
    expected = model.encode_text(open_clip.tokenize(["a lake"], model.context_length), normalize=True)
    assert torch.allclose(embed_text(encoder.spec, ["a lake"]), expected, atol=1e-5)


def test_presets_name_architectures_of_the_right_size_and_activation():
    configs = {name: open_clip.get_model_config(preset.architecture) for name, preset in PRESETS.items()}
    assert {name: (one["embed_dim"], one.get("quick_gelu", False)) for name, one in configs.items()} == {
        "clip": (512, True),
        "georsclip": (512, True),
        "georsclip-l14": (768, True),
        "georsclip-h14": (1024, False),
        "remoteclip": (512, False),
        "remoteclip-l14": (768, False),
    }


@pytest.mark.parametrize("name", ["georsclip", "remoteclip"])
def test_a_preset_loads_its_flat_state_dict_from_the_cache_or_by_its_file_name(
    hub, model, architecture, monkeypatch, name
):
    monkeypatch.setitem(PRESETS, name, preset := replace(PRESETS[name], architecture=architecture))
    torch.save(model.state_dict(), path := hub(preset.repository, preset.file))
    assert_loads(name.upper(), model)
    assert read_card(str(path)).fingerprint == read_card(name).fingerprint


@pytest.mark.parametrize(
    "text_config",
    [{"pool_type": "last"}, {"no_causal_mask": True}, {"proj_bias": True}, {"context_length": 20}],
    ids=str,
)
def test_a_text_tower_of_another_design_gives_open_clip_s_embeddings(tmp_path, text_config):
    config = TINY | {"text_cfg": TINY["text_cfg"] | text_config}
    other = random_model(config)
    assert_loads(save_folder(tmp_path / "model", other.state_dict(), config), other)


def test_a_hub_repository_loads_from_the_cache(hub, model):
    save_folder(hub("someone/tiny", "file").parent, model.state_dict())
    assert_loads("hf-hub:someone/tiny", model)


def test_a_training_checkpoint_loads_under_a_named_architecture(model, architecture, tmp_path):
    weights = {f"module.{key}": values for key, values in model.state_dict().items()}
    torch.save({"epoch": 3, "state_dict": weights}, tmp_path / "epoch_3.pt")
    assert_loads(f"{architecture}:{tmp_path / 'epoch_3.pt'}", model)
    with pytest.raises(ModelError, match="does not say its architecture"):
        read_card(str(tmp_path / "epoch_3.pt"))


def test_of_a_folder_s_checkpoints_the_one_named_is_loaded(model, tmp_path):
    save_folder(tmp_path / "model", random_model(seed=1).state_dict())
    torch.save(model.state_dict(), tmp_path / "model" / "tuned.pt")
    assert_loads(tmp_path / "model" / "tuned.pt", model)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("georsclip", "cannot be downloaded from Zilun/GeoRSCLIP.*give --model a file"),
        ("hf-hub:someone/absent", "cannot be downloaded"),
        ("ViT-B-32:laion2b_s34b_b79k", "cannot be downloaded"),
        ("ViT-B-32", "names no weights.*laion2b"),
        ("ViT-B-32:absent.pt", "names no weights"),
        ("ViT-B-32:openai", "another activation; use --model ViT-B-32-quickgelu:openai"),
        ("absent.pt", "no file and no known name"),
    ],
)
def test_without_weights_there_is_no_model(name, message):
    with pytest.raises(ModelError, match=message) as caught:
        read_card(name)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("fault", ["missing", "extra", "shape", "cut short"])
def test_weights_that_do_not_match_are_refused(model, tmp_path, fault):
    weights = model.state_dict() | {"extra": {"x": torch.ones(1)}, "shape": {"visual.proj": torch.ones(3)}}.get(
        fault, {}
    )
    if fault == "missing":
        del weights["visual.ln_post.bias"]
    name = save_folder(tmp_path / "model", weights)
    if fault == "cut short":
        file = tmp_path / "model" / "open_clip_model.safetensors"
        file.write_bytes(file.read_bytes()[:-100])
    with pytest.raises(ModelError, match="does not hold the weights of"):
        read_card(name)


def test_the_fingerprint_follows_weights_and_activation_but_not_the_path(model, tmp_path):
    weights, one, other = model.state_dict(), tmp_path / "one", tmp_path / "other"
    spec = encoder_of(save_folder(one, weights)).spec
    assert read_card(save_folder(other, weights)).fingerprint == spec.weights
    assert read_card(save_folder(other, weights, TINY | {"quick_gelu": False})).fingerprint != spec.weights
    save_folder(one, random_model(seed=1).state_dict())
    with pytest.raises(ModelError, match="changed during the run"):
        Encoder(spec, "cpu")


@pytest.mark.parametrize("pattern", ["*.json", "*image*", "*text*"])
def test_a_cached_file_that_was_cut_short_is_made_again(tiny_model, tmp_path, pattern):
    card, file = read_card(tiny_model), next((tmp_path / "cache" / "models").glob(pattern))
    whole = file.read_bytes()
    file.unlink()
    file.write_bytes(whole[:-9])
    assert (read_card(tiny_model), file.read_bytes()) == (card, whole)


def test_each_prompt_is_encoded_once_and_a_damaged_cache_is_named(tiny_model, tmp_path, monkeypatch):
    spec, asked, encode = encoder_of(tiny_model).spec, [], text._encode
    monkeypatch.setattr(text, "_encode", lambda name, prompts: asked.extend(prompts) or encode(name, prompts))
    first, second = embed_text(spec, ["sea", "it's a ?", "sea"]), embed_text(spec, ["forêt", "it's a ?", "sea"])
    assert asked == ["sea", "it's a ?", "forêt"]
    assert torch.equal(first[1:], second[1:])
    next((tmp_path / "cache" / "text").iterdir()).write_text("damaged" * 100)
    with pytest.raises(ModelError, match=r"\.sqlite cannot be used.*delete it"):
        embed_text(spec, ["sea"])


def test_a_later_run_does_not_import_open_clip(tiny_model):
    embed_text(encoder_of(tiny_model).spec, ["sea"])
    script = f"""
import sys
from rsmap.encoder import embed_text, load_encoder, plan_encoder
from rsmap.settings import Settings
spec = plan_encoder(Settings(model={tiny_model!r}), 112, 1)
load_encoder(spec, "cpu"), embed_text(spec, ["sea"])
assert "open_clip" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
