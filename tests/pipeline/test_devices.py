"""The code that a GPU runs, in half precision and without oneDNN. `test_cuda` has the tests for a real one."""

import pytest
import torch

from rsmap.encoder import image
from rsmap.pipeline import fit_profile
from rsmap.profile import save_profile
from tests.pipeline.pretend import DEVICE, OnPretendedDevice, PretendedDevice
from tests.pipeline.scenes import assert_same_map, fields, mapped, plan_for, write_points, write_scene

POINTS = [(60, 24, "sand"), (20, 84, "water"), (70, 90, "trees"), (50, 50, "trees")]


@pytest.fixture(autouse=True)
def pretend(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    yield
    image._encoder.cache_clear()


@pytest.fixture
def scene(tmp_path):
    pixels = fields((80, 100))
    pixels[:, :20, :40] = 0
    return write_scene(tmp_path / "scene.tif", pixels)


def test_the_pretence_refuses_what_a_device_would():
    with PretendedDevice():
        there = torch.ones(2, device=DEVICE) * torch.tensor(2)
        assert (there[torch.tensor([0])].device, there.cpu().numpy().tolist()) == (DEVICE, [2, 2])
        for wrong in (lambda: there + torch.ones(2), lambda: torch.ones(3)[there.long()], there.numpy):
            with pytest.raises(AssertionError):
                wrong()


@pytest.mark.parametrize(
    ("others", "with_examples"),
    [
        ({}, False),
        ({"stride": 8, "quality": "best"}, True),
        ({"detail": "patch"}, True),
        ({"method": "paper"}, False),
        ({"method": "zero-shot", "smooth": False}, False),
    ],
    ids=str,
)
def test_a_scene_is_mapped_on_the_device_as_on_the_cpu(scene, tiny_model, tmp_path, others, with_examples):
    others = others | {"examples": write_points(tmp_path / "points.geojson", POINTS) if with_examples else None}
    there = mapped(scene, tiny_model, tmp_path / "store", OnPretendedDevice(), device=DEVICE.type, **others)
    assert_same_map(there, mapped(scene, tiny_model, tmp_path / "store", **others))


@pytest.mark.parametrize("detail", ["fine", "patch"])
def test_a_profile_is_learnt_and_used_on_the_device(scene, tiny_model, tmp_path, detail):
    others, path = {"device": DEVICE.type, "detail": detail}, tmp_path / "profile.safetensors"
    plan = plan_for(scene, tiny_model, examples=write_points(tmp_path / "points.geojson", POINTS), **others)
    save_profile(fit_profile("one", plan.job, [plan], [], OnPretendedDevice(), tmp_path), path)
    there = mapped(scene, tiny_model, tmp_path / "store", OnPretendedDevice(), profile=str(path), **others)
    assert_same_map(there, mapped(scene, tiny_model, tmp_path / "store", profile=str(path), detail=detail))
