"""The file that keeps an archive's pool."""

import json

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from rsmap.archive import pool
from rsmap.errors import ArchiveError
from rsmap.pipeline import Threads, plan_scene, prepare_job
from rsmap.pipeline.learning import shared_fitting
from rsmap.settings.config import load_settings
from tests.archive.harness import write_scene

ASKED, NOT_ASKED = [5, 2], 3


@pytest.fixture
def kept(tmp_path, tiny_model, monkeypatch):
    """A pool with examples, and what each fit was handed: first as it was drawn, then from the file."""
    (tmp_path / "points.csv").write_text("x,y,class\n500100,4999900,water\n500500,4999500,town\n")
    options = {"ontology": "water,forest,town", "patch": 32, "examples": tmp_path / "points.csv"}
    settings = load_settings(model=tiny_model, device="cpu", profile="none", **options)
    plans = [plan_scene(prepare_job(settings), write_scene(tmp_path / f"{seed}.tif", seed)) for seed in range(2)]
    handed = []

    def fit(drawn, shots, plan):
        handed.append((drawn, shots, plan.layout, drawn.embed(torch.tensor(ASKED), 1)))

    monkeypatch.setattr(pool, "_fit", fit)
    path = tmp_path / "pool.safetensors"
    fitting = shared_fitting(plans, [tmp_path / "store"] * 2, Threads(settings))
    pool.keep_pool(path, fitting, plans[0], ["0", "1"])
    return path, plans[0], handed


def same(one, other):
    return all(torch.equal(values, other.pack()[name]) for name, values in one.pack().items())


def test_a_later_fit_is_handed_what_the_first_was_though_the_scenes_are_gone(kept, tmp_path):
    path, plan, handed = kept
    wider = plan_scene(plan.job, write_scene(tmp_path / "wider.tif", side=128))
    for scene in tmp_path.glob("*.tif"):
        scene.unlink()
    for _ in range(2):
        pool.pool_mapper(path, wider)
    (drawn, shots, layout, view), (read, read_shots, read_layout, read_view) = handed
    assert same(drawn.features, read.features)
    assert same(view, read_view)
    assert not same(view, drawn.features[ASKED])
    assert same(shots.features, read_shots.features)
    assert (read_shots.label.tolist(), read_shots.position.tolist()) == (shots.label.tolist(), shots.position.tolist())
    assert read_layout == layout != wider.layout
    assert same(read.embed(torch.tensor([NOT_ASKED]), 1), drawn.features[[NOT_ASKED]])
    assert same(read.embed(torch.tensor(ASKED), 2), drawn.features[ASKED])


def test_a_pool_of_a_newer_format_is_refused(kept):
    path, plan, _ = kept
    with safe_open(path, "pt") as file:
        header = json.loads(file.metadata()["rsmap_pool"])
    assert (header["format_version"], header["scenes"]) == (1, ["0", "1"])
    newer = path.with_stem("newer")
    save_file(load_file(path), newer, {"rsmap_pool": json.dumps(header | {"format_version": 2})})
    with pytest.raises(ArchiveError, match="format version 2, from a newer rsmap"):
        pool.pool_mapper(newer, plan)


def test_a_worker_that_outlives_a_run_fits_again_for_other_settings(kept, tmp_path, monkeypatch):
    path, plan, _ = kept
    monkeypatch.setattr(pool, "_fit", lambda drawn, shots, plan: plan.job)
    for change in ({}, {"ontology": "water,town"}, {"false_alarm": 0.1}):
        job = prepare_job(plan.job.settings.model_copy(update=change))
        assert pool.pool_mapper(path, plan_scene(job, tmp_path / "0.tif")) is job
