import resource

import numpy as np
import pytest

from rsmap.errors import OutputError
from rsmap.pipeline.store import Store

COLUMNS = 70


def rows_of(indices):
    return {"wide": np.stack([indices, -indices], 1).astype(np.float16), "small": (indices % 100 + 1).astype(np.int8)}


def write(store, indices, view=0):
    store.write(view, indices, indices % 5 > 0, rows_of(indices))


@pytest.mark.parametrize("seed", range(5))
def test_any_way_of_writing_reads_back_the_same(tmp_path, seed):
    rng, store = np.random.default_rng(seed), Store(tmp_path, COLUMNS)
    written = rng.choice(COLUMNS * 40, 1500, replace=False)
    for part in [*np.array_split(written, rng.integers(1, 9)), written[:50]]:
        write(store, part)
    asked = rng.integers(0, COLUMNS * 40, 900)
    found = store.read(0, asked)
    assert np.array_equal(found.done, np.isin(asked, written))
    assert np.array_equal(found.held, found.done & (asked % 5 > 0))
    for name, values in rows_of(asked).items():
        assert np.array_equal(found.rows[name][found.held], values[found.held])
        assert not found.rows[name][~found.held].any()


def test_views_are_kept_apart(tmp_path):
    store, indices = Store(tmp_path, COLUMNS), np.arange(4)
    write(store, indices, view=3)
    assert store.read(3, indices).done.all()
    assert not store.read(0, indices).done.any()


def test_empty_patches_are_done_and_take_no_room(tmp_path):
    store, indices = Store(tmp_path, COLUMNS), np.arange(32)
    store.write(0, indices, np.zeros(32, bool), {"large": np.ones((32, 10_000))})
    found = store.read(0, indices)
    assert (found.done.all(), found.held.any(), found.rows) == (True, False, {})
    assert sum(path.stat().st_size for path in tmp_path.rglob("*.safetensors")) < 1000


@pytest.mark.parametrize("length", [0, 5, -3])
def test_a_shard_that_was_cut_short_counts_as_missing(tmp_path, length):
    store, indices = Store(tmp_path, COLUMNS), np.arange(9)
    write(store, indices)
    (shard,) = tmp_path.rglob("*.safetensors")
    shard.write_bytes(shard.read_bytes()[:length])
    assert not store.read(0, indices).done.any()


def test_a_write_that_fails_half_way_is_named_and_leaves_no_shard(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OutputError, match="free some space"):
            write(Store(tmp_path, COLUMNS), np.arange(9))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_whoever_may_read_the_folder_may_read_the_shards(tmp_path):
    write(Store(tmp_path, COLUMNS), np.arange(9))
    (tmp_path / "plain").touch()
    assert next(tmp_path.rglob("*.safetensors")).stat().st_mode == (tmp_path / "plain").stat().st_mode
