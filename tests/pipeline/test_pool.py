import numpy as np
import torch

from rsmap.pipeline import Selection, Threads
from rsmap.pipeline.pool import choose, encode, encode_sample
from rsmap.pipeline.progress import Stages
from tests.pipeline.scenes import count_encoded, fields, plan_for, write_scene


def test_the_pool_ignores_order_and_follows_the_seed():
    every = np.arange(10_000)
    (pool,) = choose([every], 100, 0)
    assert len(pool) == 100
    assert np.array_equal(pool, choose([every[::-1]], 100, 0)[0])
    assert len(np.intersect1d(pool, choose([every], 100, -1)[0])) < 10


def test_the_pool_is_spread_evenly_over_rows_columns_and_scenes():
    small, large = choose([np.arange(128**2), np.arange(3 * 128**2)], 8000, 0)
    assert abs(len(small) - 2000) < 150
    for place in np.divmod(small, 128):
        assert np.abs(np.bincount(place // 32) - len(small) / 4).max() < 80
    assert len(np.intersect1d(small, large)) < 400


def test_a_small_scene_is_its_own_pool():
    assert choose([np.array([7, 2])], 100, 0)[0].tolist() == [2, 7]


def test_a_sample_is_the_pool_of_the_whole_scene_at_a_part_of_the_cost(tmp_path, tiny_model, monkeypatch):
    pixels = fields((320, 320))
    pixels[:, :200] = 0
    plan = plan_for(write_scene(tmp_path / "scene.tif", pixels), tiny_model, pool_size=20)
    executor, calls = Threads(plan.job.settings), count_encoded(monkeypatch)
    patches = plan.patches(tmp_path / "store", "cpu")
    sample = encode_sample([patches], plan.job.settings, executor, Stages())
    assert sum(count for _, count in calls) < patches.count / 3
    held = encode([patches], [np.arange(patches.count)], executor, Stages())
    assert np.array_equal(sample.indices[0], choose(held, 20, 0)[0])


def test_a_selection_answers_rows_of_several_scenes_in_the_order_asked(tmp_path, tiny_model):
    one, other = (
        plan_for(write_scene(tmp_path / f"{seed}.tif", fields(seed=seed)), tiny_model).patches(
            tmp_path / "store", "cpu"
        )
        for seed in (0, 1)
    )
    selection = Selection((one, other), (np.array([3, 9]), np.array([3, 50])))
    expected = [other.embed(np.array([50]), 2), one.embed(np.array([3]), 2), other.embed(np.array([3]), 2)]
    found = selection.embed(torch.tensor([3, 0, 2]), 2)
    assert torch.equal(found.embedding, torch.cat([part.embedding for part in expected]))
    assert len(selection.embed(torch.zeros(0, dtype=torch.long), 2)) == 0
