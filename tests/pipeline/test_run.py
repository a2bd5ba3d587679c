import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import rasterio
import torch

from rsmap.errors import ExamplesError, ModelError, OutputError, SceneError
from rsmap.outputs import BACKDROP_SIDE, NODATA, NOVEL
from rsmap.pipeline import Threads, classify_scene, fitting, map_scene, shared_fitting
from rsmap.pipeline.backdrop import read_backdrop
from rsmap.pipeline.regions import sample_regions
from tests.pipeline.scenes import (
    ORIGIN,
    PATCH,
    assert_same_map,
    count_encoded,
    fields,
    mapped,
    plan_for,
    write_points,
    write_scene,
)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    pixels = fields()
    pixels[:, :50, :70] = 0
    return write_scene(tmp_path_factory.mktemp("scene") / "scene.tif", pixels)


def classify(scene, folder, model, overwrite=False, **others):
    plan = plan_for(scene, model, **others)
    return classify_scene(plan, folder, Threads(plan.job.settings), overwrite)


@pytest.mark.parametrize(
    "others", [{}, {"detail": "patch"}, {"stride": 10}, {"pool_size": 30, "quality": "best"}, {"method": "paper"}]
)
def test_the_chunk_size_does_not_change_the_map(scene, tiny_model, tmp_path, others):
    whole = mapped(scene, tiny_model, tmp_path / "whole", **others)
    assert_same_map(whole, mapped(scene, tiny_model, tmp_path / "pieces", chunk=4 * PATCH, **others))


def test_cells_lie_on_their_ground_to_the_last_pixel(scene, tiny_model, tmp_path):
    layers = mapped(scene, tiny_model, tmp_path, detail="patch").layers
    assert (layers.shape, layers.transform) == ((10, 11), ORIGIN @ ORIGIN.scale(PATCH))
    empty = np.zeros((10, 11), bool)
    empty[:3, :4] = True
    for nodata in (layers.classes == 0, layers.abstain == NODATA, np.isnan(layers.confidence), np.isnan(layers.ood)):
        assert np.array_equal(nodata, empty)
    assert layers.cover.sum(dtype=float) * PATCH**2 == pytest.approx(150 * 170 - 50 * 70, rel=1e-3)


@pytest.mark.parametrize("method", ["full", "paper"])
def test_a_rerun_encodes_nothing_and_equals_the_fresh_run(scene, tiny_model, tmp_path, monkeypatch, method):
    fresh = mapped(scene, tiny_model, tmp_path, method=method)
    calls = count_encoded(monkeypatch)
    assert_same_map(fresh, mapped(scene, tiny_model, tmp_path, method=method), exactly=True)
    assert not calls


def test_the_store_serves_other_classes_and_chunks(scene, tiny_model, tmp_path, monkeypatch):
    fresh = mapped(scene, tiny_model, tmp_path / "fresh", classes="water,sand")
    mapped(scene, tiny_model, tmp_path / "kept", chunk=3 * PATCH)
    calls = count_encoded(monkeypatch)
    assert_same_map(fresh, mapped(scene, tiny_model, tmp_path / "kept", classes="water,sand"))
    assert not [count for view, count in calls if view == 0]


@pytest.mark.parametrize("others", [{"stride": 8}, {"patch": 20}, {"bands": "3,2,1"}, {"range": "0,200"}])
def test_other_pixels_get_another_store(scene, tiny_model, tmp_path, others):
    one, other = (plan_for(scene, tiny_model, **more).patches(tmp_path, "cpu").store for more in ({}, others))
    assert one.folder != other.folder


def test_a_stopped_run_resumes(scene, tiny_model, tmp_path, monkeypatch):
    def stop(stage, done, total):
        if done > total / 2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        mapped(scene, tiny_model, tmp_path / "store", progress=stop, chunk=2 * PATCH)
    calls = count_encoded(monkeypatch)
    resumed = mapped(scene, tiny_model, tmp_path / "store")
    assert 0 < sum(count for view, count in calls if view == 0) <= 110 / 2
    assert_same_map(resumed, mapped(scene, tiny_model, tmp_path / "fresh"))


def test_a_store_that_is_deleted_during_the_run_is_filled_again(scene, tiny_model, tmp_path):
    def delete(stage, done, total):
        if stage == "score" and not done:
            shutil.rmtree(tmp_path / "store")

    disturbed = mapped(scene, tiny_model, tmp_path / "store", progress=delete)
    assert_same_map(disturbed, mapped(scene, tiny_model, tmp_path / "fresh"))


def test_a_folder_is_kept_until_settings_or_scene_change(tiny_model, tmp_path):
    scene, folder = write_scene(tmp_path / "scene.tif"), tmp_path / "result"
    first = classify(scene, folder, tiny_model)
    assert first.run == json.loads((folder / "run.json").read_text())
    assert set(first.run["timings"]) == {"encode", "fit", "score", "regions", "write"}
    moved = shutil.copy(scene, tmp_path / "moved.tif")
    assert classify(moved, folder, tiny_model, chunk=64).up_to_date
    with pytest.raises(OutputError, match=r"prior: scene -> uniform.*--overwrite"):
        classify(scene, folder, tiny_model, prior="uniform")

    write_scene(scene, fields(seed=1))
    with pytest.raises(OutputError, match="scene: "):
        classify(scene, folder, tiny_model)
    assert not classify(scene, folder, tiny_model, overwrite=True).up_to_date
    assert len(list((folder / ".rsmap" / "store").iterdir())) == 1


def test_a_failed_read_fails_the_scene_and_keeps_the_old_result(tiny_model, tmp_path):
    scene, folder = write_scene(tmp_path / "scene.tif"), tmp_path / "result"
    before = classify(scene, folder, tiny_model).run
    plan = plan_for(scene, tiny_model, patch=20)
    scene.write_bytes(scene.read_bytes()[:3000])
    with pytest.raises(SceneError, match=r"scene\.tif"):
        classify_scene(plan, folder, Threads(plan.job.settings), overwrite=True)
    assert json.loads((folder / "run.json").read_text()) == before


def test_a_scene_under_its_own_cloud_mask_is_unobserved(tiny_model, tmp_path):
    mask = write_scene(tmp_path / "SCL.tif", np.full((1, 150, 170), 9, "uint8"))
    run = classify(write_scene(tmp_path / "scene.tif"), tmp_path / "result", tiny_model, mask=mask).run
    assert run["summary"]["unobserved"] == run["summary"]["area"] == pytest.approx(255, rel=0.01)
    with rasterio.open(tmp_path / "result" / "class.tif") as raster:
        assert not raster.read().any()


def test_examples_reach_the_fit_in_their_patches(scene, tiny_model, tmp_path, monkeypatch):
    given, fit = [], fitting.fit_mapper
    monkeypatch.setattr(fitting, "fit_mapper", lambda *args: given.append(args[4]) or fit(*args))
    points = [(100, 24, "sand"), (140, 164, "water"), (10, 10, "trees"), (10, 65, "trees"), (900, 900, "trees")]
    result = mapped(scene, tiny_model, tmp_path, examples=write_points(tmp_path / "points.geojson", points))
    (shots,) = given
    found = zip(shots.label.tolist(), shots.index[shots.patch].tolist(), shots.position.tolist(), strict=True)
    assert sorted(found) == [(0, 8 * 11 + 10, [0.75, 0.25]), (2, 6 * 11 + 1, [0.25, 0.5])]
    assert result.run["examples"]["outside"] == 1
    assert len(result.labels) == 5


def test_examples_that_all_lie_on_nodata_are_refused_before_the_scene_is_encoded(
    scene, tiny_model, tmp_path, monkeypatch
):
    calls = count_encoded(monkeypatch)
    with pytest.raises(ExamplesError, match="nodata"):
        mapped(scene, tiny_model, tmp_path, examples=write_points(tmp_path / "points.geojson", [(10, 10, "trees")]))
    assert sum(count for _, count in calls) <= 1


def test_a_shared_fit_maps_the_same_ground_alike_in_scenes_of_other_widths(tiny_model, tmp_path):
    pixels = fields((96, 192))
    scenes = [write_scene(tmp_path / f"{width}.tif", pixels[..., :width]) for width in (192, 128)]
    plans = [plan_for(scene, tiny_model, range="0,255", smooth=False, detail="patch") for scene in scenes]
    executor = Threads(plans[0].job.settings)
    mapper = shared_fitting(plans, [tmp_path / "store"] * 2, executor).mapper()
    wide, narrow = (map_scene(plan, tmp_path / "store", executor, mapper=mapper).layers for plan in plans)
    assert np.allclose(wide.confidence[:, :8], narrow.confidence, atol=0.01)


def test_novel_regions_are_whole_across_chunks_and_described(scene, tiny_model, tmp_path):
    plan = plan_for(scene, tiny_model, chunk=3 * PATCH, detail="patch")
    executor = Threads(plan.job.settings)
    mapper = replace(shared_fitting([plan], [tmp_path], executor).mapper(), novel_threshold=-1.0)
    result = map_scene(plan, tmp_path, executor, mapper=mapper)
    observed = (result.layers.classes > 0) & ~result.layers.unobserved
    assert np.array_equal(result.layers.abstain == NOVEL, observed)
    assert result.regions[0].nearest_class in plan.job.ontology.names
    assert result.regions[0].suggested_name


def test_the_backdrop_read_in_strips_is_the_scene_s_overview(tiny_model, tmp_path):
    plan = plan_for(write_scene(tmp_path / "tall.tif", fields((2731, 30))), tiny_model)
    found, expected = read_backdrop(plan.scene, Threads(plan.job.settings)), plan.scene.overview(BACKDROP_SIDE)
    assert np.array_equal(found.rgb, expected.rgb)
    assert found.valid.all()


def test_a_device_that_runs_out_of_memory_is_named(scene, tiny_model, tmp_path, monkeypatch):
    def fit(*arguments):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(fitting, "fit_mapper", fit)
    with pytest.raises(ModelError, match="out of memory; give a smaller --chunk"):
        mapped(scene, tiny_model, tmp_path)


def test_each_region_is_sampled_in_its_own_cells():
    ranks = np.zeros((5, 7), np.int32)
    ranks[0, 0], ranks[1, 1], ranks[4, 6] = 2, 1, 1
    index, owner, share = sample_regions(ranks, 2, k=2, columns=4)
    found = sorted(zip(owner.tolist(), index.tolist(), share.reshape(-1, 4).argmax(1).tolist(), strict=True))
    assert found == [(0, 0, 3), (0, 11, 0), (1, 0, 0)]
    assert share.sum() == 3
