import numpy as np
import open_clip
import pytest
import torch
from torch.nn.functional import layer_norm

from rsmap.encoder import Encoder, pick_device
from rsmap.encoder.colour import cell_colours
from rsmap.encoder.device import has_integer_kernels
from rsmap.encoder.linear import DEVIATIONS, IntegerLinear, Linear, standardise
from rsmap.errors import ModelError
from tests.conftest import TINY
from tests.encoder.models import by_open_clip, encoder_of, lowest_cosine, noise, random_model, save_folder

CPU = torch.device("cpu")
DEEP = TINY | {"vision_cfg": TINY["vision_cfg"] | {"layers": 6}}
CLOSE = 0.999  # leaves room for a CPU that computes in bf16


@pytest.fixture(scope="module")
def encoder(tiny_model):
    return encoder_of(tiny_model)


def assert_same(one, other):
    assert lowest_cosine(one.embedding, other.embedding) > CLOSE
    assert lowest_cosine(one.semantic, other.semantic) > 0.99
    assert lowest_cosine(one.local, other.local) > 0.99


@pytest.mark.parametrize("quick_gelu", [True, False])
@pytest.mark.parametrize("side", [20, 56, 130])
def test_embeddings_are_those_of_open_clip(tmp_path, monkeypatch, quick_gelu, side):
    monkeypatch.setattr("rsmap.encoder.image.fast_dtype", lambda device: torch.float32)
    config = TINY | {"quick_gelu": quick_gelu}
    model, patches = random_model(config), noise(3, 3, side, side)
    found = encoder_of(save_folder(tmp_path, model.state_dict(), config)).encode_patches(patches).embedding
    assert torch.allclose(found, by_open_clip(model, patches), atol=1e-5 if side == 56 else 3e-3)


def test_tokens_are_those_of_open_clip_s_own_layers(tmp_path):
    model, patches = random_model(DEEP), noise(2, 3, 56, 56)
    found = encoder_of(save_folder(tmp_path, model.state_dict(), DEEP)).encode_patches(patches)
    inputs = []
    for block in model.visual.transformer.resblocks:
        block.register_forward_pre_hook(lambda _, given: inputs.append(given[0][:, 1:]))
    by_open_clip(model, patches)
    means = torch.stack([layer_norm(inputs[index], (32,)).mean(1) for index in (2, 3, 5)], 1)
    assert lowest_cosine(found.appearance, means) > CLOSE

    signs = torch.from_numpy(np.random.RandomState(0).randint(0, 2, (96, 256)) * 2.0 - 1).float()
    local = torch.cat([layer_norm(inputs[index], (32,)) for index in (1, 2, 3)], -1) @ signs
    assert lowest_cosine(found.local.flatten(1, 2), local) > CLOSE

    parts = block.ln_1(inputs[-1]) @ block.attn.in_proj_weight.T + block.attn.in_proj_bias
    parts = parts.unflatten(-1, (3, 2, 16)).permute(2, 0, 3, 1, 4)
    dense = (parts @ parts.mT / 4).softmax(-1).sum(0) @ parts[2]
    semantic = model.visual.ln_post(block.attn.out_proj(dense.transpose(1, 2).flatten(2))) @ model.visual.proj
    assert lowest_cosine(found.semantic.flatten(1, 2), semantic) > 0.995


@pytest.mark.parametrize("view", range(8))
def test_a_view_is_the_turned_patch_with_its_tokens_laid_back_on_the_ground(encoder, view):
    def turned(values, axes):
        values = values.rot90(view // 2, axes)
        return values.flip(axes[1]) if view % 2 else values

    patches = noise(2, 3, 56, 56)
    found, expected = encoder.encode_patches(patches, view), encoder.encode_patches(turned(patches, (2, 3)))
    assert lowest_cosine(found.embedding, expected.embedding) > CLOSE
    assert lowest_cosine(turned(found.local, (1, 2)), expected.local) > CLOSE
    assert lowest_cosine(turned(found.semantic, (1, 2)), expected.semantic) > CLOSE
    assert torch.equal(found.colour, encoder.encode_patches(patches).colour)


def test_a_block_is_cut_row_by_row_and_a_patch_with_an_empty_stride_window_is_zero(encoder):
    rgb, valid = noise(3, 31, 50), np.ones((31, 50), bool)
    valid[4:15, 5:15] = False  # the stride window of patch 0
    valid[15:26, 25:30] = False  # half that of patch 6
    found = encoder.encode(rgb, valid, (20, 20), (11, 10))
    patches = torch.stack([rgb[:, y : y + 20, x : x + 20] for y in (0, 11) for x in (0, 10, 20, 30)])
    assert not any(values.any() for values in found[0].pack().values())
    assert_same(found[1:], encoder.encode_patches(patches[1:]))
    assert found.valid[6].tolist() == [[0, 1], [0, 1]]
    some = encoder.encode(rgb, valid, (20, 20), (11, 10), only=[6, 0, 2])
    assert_same(some[[0, 2]], found[[6, 2]])
    assert not some.embedding[1].any()


def test_water_is_a_share_of_each_cell_and_zero_without_infrared(encoder):
    block, water = (noise(3, 12, 20), np.ones((12, 20), bool), (12, 12), (8, 8)), np.zeros((12, 20), bool)
    water[2:4, 14:] = True
    assert encoder.encode(*block, view=3, water=water).water.tolist() == [[[0, 0], [0, 0]], [[0, 0.5], [0, 0]]]
    assert not encoder.encode(*block).water.any()


def test_an_empty_block_gives_zeros_of_the_usual_shapes(encoder):
    empty, full = (encoder.encode(noise(3, 8, 16), np.full((8, 16), held), (8, 8), (8, 8)) for held in (False, True))
    for name, values in empty.pack().items():
        assert (values.shape, values.any()) == (full.pack()[name].shape, False)


def test_the_batch_is_halved_until_it_fits(encoder):
    patches, small, room = noise(11, 3, 16, 16), Encoder(encoder.spec, "cpu"), 3

    def tower(images):
        if len(images) > room:
            raise torch.OutOfMemoryError
        return encoder.tower(images)

    small.tower = tower
    assert_same(small.encode_patches(patches), encoder.encode_patches(patches))
    assert 1 < small.batch <= room
    room = 0
    with pytest.raises(ModelError, match="no memory for one patch"):
        small.encode_patches(patches)


@pytest.mark.parametrize(
    "vision",
    [
        {"image_size": 64, "layers": [1, 1, 1, 1], "width": 8, "head_width": 64},
        TINY["vision_cfg"] | {"pool_type": "avg"},
        TINY["vision_cfg"] | {"ls_init_value": 0.1},
    ],
    ids=["ResNet", "mean pooling", "layer scale"],
)
def test_a_tower_of_another_design_runs_through_open_clip(tmp_path, vision):
    config = TINY | {"vision_cfg": vision}
    model, patches = random_model(config), noise(2, 3, 30, 30)
    encoder = encoder_of(save_folder(tmp_path, model.state_dict(), config), patch=30)
    found = encoder.encode_patches(patches, 0)
    assert encoder.spec.input_size == vision["image_size"]
    assert lowest_cosine(found.embedding, by_open_clip(model, patches)) > CLOSE
    assert lowest_cosine(found.semantic, found.embedding[:, None, None]) > CLOSE
    assert (found.local.shape, found.appearance.shape) == ((2, 7, 7, 256), (2, 3, 256))


@pytest.mark.parametrize(
    ("patch", "quality", "size", "integers"),
    [(112, "balanced", 56, False), (112, "fast", 40, True), (64, "balanced", 40, True), (64, "best", 40, False)],
)
def test_small_patches_and_haste_reduce_the_input(tiny_model, patch, quality, size, integers):
    encoder, patches = encoder_of(tiny_model, patch, quality=quality), noise(4, 3, 30, 30)
    assert (encoder.spec.input_size, encoder.spec.integers) == (size, integers)
    model = open_clip.create_model(f"local-dir:{tiny_model}", force_image_size=size)
    assert lowest_cosine(encoder.encode_patches(patches).embedding, by_open_clip(model, patches)) > CLOSE


@pytest.mark.skipif(not has_integer_kernels(CPU), reason="needs AVX2")
class TestIntegers:
    @pytest.mark.parametrize("activation", ["none", "gelu", "swish"])
    def test_they_follow_floats_whatever_the_batch(self, activation):
        torch.manual_seed(0)
        layer, tokens = (torch.randn(96, 64) / 8, torch.randn(96)), 5 * torch.randn(3, 7, 64) + 2
        integers, floats = IntegerLinear(*layer, torch.float32), Linear(*layer, CPU, torch.float32)
        found = integers.of_standardised(tokens, activation)
        assert torch.allclose(found, floats.of_standardised(tokens, activation), atol=0.08)
        assert torch.allclose(found[:1], integers.of_standardised(tokens[:1], activation), atol=1e-6)

    def test_the_largest_products_do_not_overflow(self):
        tokens = torch.zeros(1, 40)
        tokens[0, :2] = 1
        weight = tokens.expand(8, -1)
        found = IntegerLinear(weight, torch.zeros(8), torch.float32).of_standardised(tokens)
        assert torch.allclose(found, standardise(tokens).clamp_max(DEVIATIONS) @ weight.T, rtol=0.02)


def test_colours_of_a_flat_cell_and_a_striped_one():
    pixels = torch.zeros(1, 3, 8, 8, dtype=torch.uint8)
    pixels[:, 0, :4] = 255
    pixels[:, :, 4:, ::2] = 255
    colours = cell_colours(pixels, 2)[0]
    assert colours[0, 0, :6].tolist() == pytest.approx([1, 0, 0, 0, 0, 0], abs=1e-3)
    assert colours[1, 0].tolist() == pytest.approx([0.5, 0.5, 0.5, 0.5, 0, 0, 1], abs=1e-3)


@pytest.mark.parametrize("name", ["cuda:99", "gpu", "cpu:1"])
def test_a_device_that_is_not_here_is_refused_with_those_that_are(name):
    with pytest.raises(ModelError, match=f"no device {name} here; give --device one of cpu"):
        pick_device(name)
