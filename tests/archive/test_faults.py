"""Whatever goes wrong in the night."""

import os
import random
import shutil
import signal
import time
from functools import partial

import psutil
import pytest

from rsmap.archive import read_state
from rsmap.outputs import read_regions
from tests.archive import faults
from tests.archive.harness import maps, settled, wait_for, write_scene, written


def standings(out):
    return {name: record.standing for name, record in read_state(out).records.items()}


def scenes(archive, names):
    for seed, name in enumerate(names):
        write_scene(archive / f"{name}.tif", seed)


def test_a_bad_scene_fails_alone_and_is_tried_again_when_it_changes(batch, archive, out):
    scenes(archive, ["a", "cut"])
    (archive / "cut.tif").write_bytes((archive / "a.tif").read_bytes()[:3000])
    settled(archive / "cut.tif")
    assert batch().finish(3).scenes("failed") == ["cut"]
    assert standings(out) == {"a": "done", "cut": "failed"}
    assert "cut short" in (out / "index.html").read_text()
    quiet = batch("-q", hook=faults.no_worker_may_start, log=()).finish(3).text
    assert quiet.startswith(f"failed {archive / 'cut.tif'}: ")
    assert len(quiet.splitlines()) == 1
    assert batch("--retry-failed").finish(3).events("start")[0]["to_map"] == 1
    write_scene(archive / "cut.tif")
    assert batch().finish(0).scenes("mapped") == ["cut"]


@pytest.mark.parametrize(
    ("hook", "cause"), [(faults.decoder_crashes, "Segmentation fault"), (faults.trips_a_bug, "IndexError")]
)
def test_a_scene_that_crashes_takes_no_other_with_it(batch, archive, out, hook, cause):
    scenes(archive, ["a", "bomb", "c"])
    (failure,) = batch(hook=partial(hook, "bomb")).finish(3).events("failed")
    assert cause in failure["cause"]
    assert standings(out) == {"a": "done", "bomb": "failed", "c": "done"}


def test_a_read_error_that_passes_is_tried_again(batch, archive):
    scenes(archive, "a")
    assert batch(hook=partial(faults.reading_fails, "a", "TIFFFillTile", 2)).finish(0).scenes("mapped") == ["a"]


@pytest.mark.parametrize(
    ("hook", "cause"),
    [
        (partial(faults.device_dies_at, "a"), "CUDA error"),
        (partial(faults.reading_fails, "", "Stale file handle", 99), "Stale file handle"),
        (partial(faults.mount_goes_at, "a"), "pending"),
    ],
)
def test_a_fault_of_the_run_blames_no_scene(batch, archive, out, hook, cause):
    scenes(archive, "abcde")
    (error,) = batch(hook=hook).finish(1).events("error")
    assert cause in error["cause"]
    assert standings(out)["a"] == "pending"
    assert "failed" not in standings(out).values()


def test_twenty_kills_end_in_the_results_of_an_undisturbed_run(batch, archive, out, tmp_path):
    scenes(archive, "ab")
    write_scene(archive / "large.tif", 9, side=128)
    options = "--chunk", 64, "--false-alarm", 0.5, "--min-area", 0
    batch(source=archive / "a*", output=tmp_path / "first").finish(0)  # empty caches would stretch the time below
    began = time.monotonic()
    batch(*options, output=tmp_path / "calm").finish(0)
    span, rng, kills = time.monotonic() - began, random.Random(8), 0

    def products(folder):
        regions = sorted(repr(row | {"run": ""}) for row in read_regions(folder / "novel.gpkg"))
        return maps(folder), regions, (folder / "areas.csv").read_text(), standings(folder)

    calm = products(tmp_path / "calm")
    while kills < 20:
        finished = {scene for scene, standing in standings(out).items() if standing == "done"}
        before = {scene: stamp for scene, stamp in written(out).items() if scene in finished}
        command = batch(*options)
        command.process.join(rng.uniform(0, span * 0.8))
        command.kill()
        assert before.items() <= written(out).items()
        assert maps(out).items() <= calm[0].items()
        if command.process.exitcode == -signal.SIGKILL:
            kills += 1
        else:
            command.finish(0)
            assert products(out) == calm
            shutil.rmtree(out)
    batch(*options).finish(0)
    assert products(out) == calm


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 1), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_stopped_run_keeps_a_second_out_and_then_resumes_within_its_scene(
    batch, archive, out, tmp_path, number, status
):
    write_scene(archive / "large.tif", side=256, tiled=True, blockxsize=64, blockysize=64)
    marker, tally = tmp_path / "stalled", tmp_path / "tally"
    first = batch("--chunk", 64, hook=partial(faults.stalls_after_chunks, 6, marker))
    wait_for(lambda: marker.exists() and marker.read_text() and len(list(out.rglob("[!.]*.safetensors"))) == 6)
    worker = psutil.Process(int(marker.read_text()))
    assert f"in use by another run of rsmap (process {first.process.pid} on " in batch().finish(1).text

    os.kill(first.process.pid, number)
    first.finish(status)
    wait_for(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    assert standings(out) == {"large": "pending"}
    assert ("stopped by a signal" in first.text) == (out / "index.html").exists() == (number == signal.SIGTERM)
    assert batch(hook=partial(faults.counts_encoded_patches, tally)).finish(0).scenes("mapped") == ["large"]
    assert 0 < len(tally.read_text()) <= 64 - 6 * 4


def test_a_full_disk_damages_no_earlier_result(batch, archive, out):
    scenes(archive, "ab")
    batch().finish(0)
    before, table = maps(out), (out / "areas.csv").read_text()
    write_scene(archive / "b.tif", 5)
    # The disk fills as the state is written, then as b is encoded and as a's new result is written.
    for size in (2_000, 34_000):
        assert (
            "space" in batch("--overwrite", "--min-area", 5, hook=partial(faults.disk_is_full_at, size)).finish(1).text
        )
        assert (maps(out), (out / "areas.csv").read_text()) == (before, table)
    assert standings(out) == {"a": "pending", "b": "pending"}
    assert batch("--min-area", 5).finish(0).scenes("mapped") == ["a", "b"]
