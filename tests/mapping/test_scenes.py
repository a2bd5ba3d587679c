"""Whole scenes: with the tiny model where examples decide, and with the real weights where text does."""

import json

import numpy as np
import pytest
import rasterio

import rsmap
from rsmap.ontology import load_ontology
from rsmap.outputs import NOVEL
from rsmap.paths import bundled
from rsmap.profile import BUNDLED, load_profile
from rsmap.scene import open_scene
from tests.pipeline.scenes import COLOURS, fields, mapped, options, write_points, write_scene

NAMES = ["water", "trees", "sand", "roofs"]


def kinds(pixels):
    return np.square(pixels.transpose(1, 2, 0)[..., None, :] - COLOURS).sum(-1).argmin(-1)


def accuracy(result, pixels):
    classes, truth = result.layers.classes, kinds(pixels)
    rows, columns = (np.arange(side) * 7 // 16 for side in truth.shape)
    return (classes[rows[:, None], columns] == truth + 1).mean()


def test_what_examples_taught_carries_to_another_scene(tiny_model, tmp_path):
    first, second, ontology = fields((200, 200)), fields((200, 200), seed=1), ",".join(NAMES)
    scenes = [write_scene(tmp_path / f"{name}.tif", pixels) for name, pixels in (("first", first), ("second", second))]
    middles = [(r, c, NAMES[kinds(first)[r, c]]) for r in range(20, 200, 40) for c in range(20, 200, 40)]
    examples = [str(write_points(tmp_path / "points.geojson", middles))]
    assert accuracy(mapped(scenes[0], tiny_model, tmp_path, ontology=ontology, examples=examples), first) > 0.9
    rsmap.fit(scenes[0], tmp_path / "taught.safetensors", **options(tiny_model, ontology=ontology, examples=examples))
    result = mapped(scenes[1], tiny_model, tmp_path, ontology=ontology, profile=str(tmp_path / "taught.safetensors"))
    assert accuracy(result, second) > 0.85


def test_without_smoothing_a_patch_ignores_its_neighbours(tiny_model, tmp_path):
    pixels = fields((64, 64))
    swapped = np.concatenate([pixels[:, 32:], pixels[:, :32]], 1)
    one, other = (
        mapped(write_scene(tmp_path / f"{name}.tif", some), tiny_model, tmp_path, smooth=False, detail="patch").layers
        for name, some in (("one", pixels), ("other", swapped))
    )
    np.testing.assert_allclose(one.confidence, np.roll(other.confidence, 2, 0), atol=0.01)


@pytest.mark.parametrize("name", ["satellite", "aerial"])
def test_the_bundled_profiles_know_todays_wording(name):
    groups = load_profile(BUNDLED / f"{name}.safetensors").groups
    wording = tuple(land.fingerprint for land in load_ontology("landcover").classes)
    assert {group.classes for group in groups.values()} == {wording}


def crop(name, path, rows, columns):
    scene = open_scene(bundled("sample_tiles") / name)
    transform = rasterio.Affine(scene.pixel_size[1], 0, 500_000, 0, -scene.pixel_size[0], 5_000_000)
    return write_scene(path, scene.overview(max(scene.shape)).rgb[:, rows, columns], transform=transform)


@pytest.mark.parametrize("profile", ["auto", "none"])
def test_the_sea_is_water_and_the_farmland_is_not(tmp_path_factory, profile):
    folder = tmp_path_factory.getbasetemp() / "coast"
    scene = folder / "strip.tif"
    if not scene.exists():
        crop("virginia_coast.tif", scene, slice(560, 672), slice(160, 1280))
    result = mapped(scene, "clip", folder, ontology="landcover", patch=None, profile=profile)
    assert (result.run["profile"] or {}).get("name") == {"auto": "satellite", "none": None}[profile]
    assert (result.layers.classes[:, -20:] == 80).mean() > 0.9
    assert np.isin(result.layers.classes[:, :28], (10, 30, 40)).mean() > 0.9


def test_cloud_is_unobserved_and_not_novel_under_a_legend_without_it(tmp_path):
    scene = crop("gulf_coast_clouds.tif", tmp_path / "strip.tif", slice(0, 448), slice(0, 112))
    layers = mapped(scene, "clip", tmp_path, ontology="landcover", classes=["10", "40", "80"], patch=None).layers
    assert layers.unobserved[5:16].mean() > 0.6
    assert layers.unobserved[-10:].mean() < 0.05
    assert not (layers.abstain[layers.unobserved] == NOVEL).any()


def test_no_label_is_asked_for_under_cloud(tmp_path):
    scene = crop("gulf_coast_clouds.tif", tmp_path / "strip.tif", slice(224, 448), slice(0, 112))
    result = mapped(scene, "clip", tmp_path, ontology="landcover", patch=None)
    assert (result.layers.classes == 200).mean() > 0.2
    assert len(result.spots) == 20
    assert "cloud" not in {spot.guess for spot in result.spots}


def test_novelty_beside_cloud_does_not_depend_on_the_chunks(tiny_model, tmp_path):
    """On even ground with scattered labels, smoothing decides which patches are cloud."""
    rng = np.random.default_rng(0)
    pixels, ontology = rng.integers(90, 130, (3, 96, 96), "uint8"), tmp_path / "clouded.yaml"
    classes = [{"name": "sand", "code": 1}, {"name": "cloud", "code": 2, "unobserved": True}]
    ontology.write_text(json.dumps({"name": "clouded", "detail": "patch", "classes": classes}))
    middles = [(16 * r + 8, 16 * c + 8, classes[rng.integers(2)]["name"]) for r in range(6) for c in range(6)]
    others = {"ontology": str(ontology), "examples": [str(write_points(tmp_path / "points.geojson", middles))]}
    scene, others["prior"] = write_scene(tmp_path / "scene.tif", pixels), "uniform"
    whole, pieces = (mapped(scene, tiny_model, tmp_path, chunk=chunk, **others).layers for chunk in (None, 16))
    assert 0 < whole.unobserved.mean() < 1
    np.testing.assert_allclose(pieces.ood, whole.ood, atol=1e-4)


def test_any_integer_is_a_seed(tiny_model, tmp_path):
    scene, fingerprints = write_scene(tmp_path / "scene.tif", fields((32, 32))), set()
    for seed in (-1, 2**70 - 1):
        rsmap.fit(scene, profile := tmp_path / f"seed{seed}.safetensors", **options(tiny_model, seed=seed))
        fingerprints.add(load_profile(profile).fingerprint)
    assert len(fingerprints) == 1
