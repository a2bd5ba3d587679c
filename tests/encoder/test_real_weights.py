"""With OpenAI's CLIP, which the first run downloads."""

import open_clip
import pytest
import torch
from rasterio.windows import Window

from rsmap.encoder import embed_text
from rsmap.encoder.source import load_model
from rsmap.paths import bundled
from rsmap.scene import open_scene
from tests.encoder.models import by_open_clip, encoder_of, lowest_cosine


@pytest.fixture(scope="module")
def clip():
    return load_model("clip")


def real_patches(side):
    scene = open_scene(bundled("sample_tiles") / "virginia_coast.tif")
    corners = [(100, 100), (300, 500), (600, 300), (850, 1100)]
    return torch.stack([torch.from_numpy(scene.read(Window(col, row, side, side)).rgb) for row, col in corners])


def test_the_default_preset_is_what_open_clip_calls_openai(clip):
    source = open_clip.get_pretrained_cfg("ViT-B-32-quickgelu", "openai")
    assert source["hf_hub"].strip("/").replace("/", "--") in str(clip.checkpoint)
    assert [tuple(clip.model.visual.preprocess_cfg[key]) for key in ("mean", "std")] == [source["mean"], source["std"]]


def test_text_cut_to_its_length_equals_encode_text(clip):
    prompts = ["water", "a satellite photo of fields of maize, with a road between them", "very " * 100 + "long", ""]
    expected = clip.model.encode_text(open_clip.tokenize(prompts), normalize=True)
    spec = encoder_of("clip").spec
    assert torch.allclose(embed_text(spec, prompts[:2]), expected[:2], atol=1e-5)
    assert torch.allclose(embed_text(spec, prompts), expected, atol=1e-5)


@pytest.mark.parametrize(("patch", "size"), [(112, 224), (64, 160)])
def test_embeddings_are_those_of_open_clip_at_the_same_input_size(clip, patch, size):
    encoder, patches = encoder_of("clip", patch), real_patches(patch)
    assert (encoder.spec.input_size, encoder.spec.integers) == (size, size < 224)
    model = clip.model
    if size < 224:
        model = open_clip.create_model("ViT-B-32-quickgelu", str(clip.checkpoint), force_image_size=size).eval()
    assert lowest_cosine(encoder.encode_patches(patches).embedding, by_open_clip(model, patches)) >= 0.995
