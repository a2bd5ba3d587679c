"""Fixtures for every folder's tests."""

import json
import os

import pytest

TINY = {
    "embed_dim": 32,
    "quick_gelu": True,
    "vision_cfg": {"image_size": 56, "patch_size": 8, "layers": 2, "width": 32, "head_width": 16},
    "text_cfg": {"context_length": 77, "vocab_size": 49408, "layers": 1, "width": 32, "heads": 2},
}


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """Tests neither read nor fill the user's cache. Commands that they start inherit this one."""
    os.environ["RSMAP_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    yield os.environ["RSMAP_CACHE"]
    del os.environ["RSMAP_CACHE"]


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """A value for --model: a folder with a tiny open_clip model of seeded random weights."""
    import open_clip
    import torch
    from safetensors.torch import save_file

    folder = tmp_path_factory.mktemp("tiny")
    torch.manual_seed(0)
    save_file(open_clip.CLIP(**TINY).state_dict(), folder / "open_clip_model.safetensors")
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": TINY}))
    return str(folder)
