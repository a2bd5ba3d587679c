"""A result appears whole or not at all, and nothing of the user's is lost."""

import json
import multiprocessing
import os
import resource
import shutil
import signal
from pathlib import Path

import pytest
import rasterio

from rsmap.errors import OutputError
from rsmap.outputs import Status, publish, read_regions

OLD, NEW = {"round": 1}, {"round": 2}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.path.iterdir() if path.is_file()}


def whole_round(folder):
    """Which round the folder holds, after checking that every file agrees; None if it claims no result."""
    if not (folder.path / "run.json").exists():
        return None
    run = folder.read_run()
    for name, digest in run["files"].items():
        assert name.endswith(".gpkg") or publish.digest(folder.path / name) == digest
    assert len(read_regions(folder.path / "novel.gpkg")) == run["summary"]["regions"]
    return run["key"]["round"]


def in_child(work):
    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    process.join()
    return process.exitcode


def test_status(folder, make_result):
    key = {"settings": {"classes": ("a", "b"), "patch": None}, "model": "x"}
    assert folder.status(key) == Status("new")
    assert folder.publish(make_result(), key) == folder.read_run()
    assert folder.status(key) == Status("up to date")
    other = {"settings": {"classes": ("a", "b"), "patch": "640m"}, "model": "y"}
    assert folder.status(other) == Status("other settings", ("settings.patch: unset -> 640m", "model: x -> y"))
    (folder.path / "ood.tif").unlink()
    assert folder.status(key) == Status("new")


def test_a_newer_format_is_refused(folder, make_result):
    run = folder.publish(make_result(), OLD)
    (folder.path / "run.json").write_text(json.dumps(run | {"format_version": 2}))
    for call in (folder.read_run, lambda: folder.status(OLD), lambda: folder.publish(make_result(), OLD)):
        with pytest.raises(OutputError, match="newer rsmap"):
            call()


@pytest.mark.parametrize("text", ["", "[1]", '{"format_version": 1}'])
def test_files_of_another_program_are_kept(folder, make_result, text):
    folder.path.mkdir()
    theirs = {"run.json": text, "class.tif": "mine", "review.gpkg": "no database, but mine as well"}
    for name, content in theirs.items():
        (folder.path / name).write_text(content)
    assert folder.status(OLD).state == "other settings"
    kept = [folder.path / name for name in folder.publish(make_result(), OLD)["kept"]]
    assert {path.name: path.read_text() for path in kept} == theirs
    assert whole_round(folder) == 1


def test_overwriting_keeps_edited_files_and_leaves_others_alone(folder, make_result):
    folder.publish(make_result(), OLD)
    (folder.path / "notes.txt").write_text("mine")
    (folder.path / "class.qml").write_text("my colours")
    for name in ("class.tif", "ood.tif"):  # as QGIS does on opening a layer
        with rasterio.open(folder.path / name) as raster:
            raster.stats()
    assert (folder.path / "ood.tif.aux.xml").exists()
    shutil.rmtree(folder.path / ".rsmap")
    (kept,) = folder.publish(make_result(novel=()), NEW)["kept"]
    assert (folder.path / kept).read_text() == "my colours"
    assert (folder.path / "notes.txt").read_text() == "mine"
    assert not (folder.path / "ood.tif.aux.xml").exists()
    assert whole_round(folder) == 2

    (folder.path / "class.qml").write_text("my second colours")
    assert folder.publish(make_result(), OLD)["kept"] != [kept]
    assert (folder.path / kept).read_text() == "my colours"


@pytest.mark.parametrize(
    ("stop", "before", "left"),
    [
        (signal.SIGKILL, "old_run.json", 1),
        (signal.SIGKILL, "class.qml", None),
        (signal.SIGKILL, "ood.tif", None),
        (signal.SIGKILL, "run.json", None),
        (signal.SIGINT, "old_run.json", 1),
        (signal.SIGINT, "class.qml", 2),
        (signal.SIGINT, "ood.tif", 2),
    ],
)
def test_a_stop_between_renames_never_leaves_a_mixed_result(folder, make_result, stop, before, left):
    folder.publish(make_result(), OLD)
    second, style = make_result(novel=()), (folder.path / "class.qml").read_text()
    (folder.path / "class.qml").write_text("my colours")

    def work():
        rename = Path.replace

        def faulty(path, target):
            if target.name == before:
                Path.replace = rename
                os.kill(os.getpid(), stop)
            return rename(path, target)

        Path.replace = faulty
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with folder.lock(), pytest.raises(KeyboardInterrupt):
            folder.publish(second, NEW)

    assert in_child(work) == (-stop if stop == signal.SIGKILL else 0)
    if left == 1:
        assert (folder.path / "class.qml").read_text() == "my colours"
        (folder.path / "class.qml").write_text(style)
    assert whole_round(folder) == left
    if left is None:
        with folder.lock():
            folder.publish(second, NEW)
        assert whole_round(folder) == 2
    assert [path.read_text() for path in folder.path.glob("kept/*/*")] == ["my colours"] * (left != 1)


@pytest.mark.parametrize("limit", [0, 5_000, 50_000])
def test_a_full_disk_leaves_the_earlier_result(folder, make_result, limit):
    folder.publish(make_result(), OLD)
    before, result = contents(folder), make_result(novel=())

    def work():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
        with folder.lock(), pytest.raises(OutputError, match="space"):
            folder.publish(result, NEW)

    assert in_child(work) == 0
    assert contents(folder) == before
    assert not (folder.path / ".rsmap" / "staging").exists()


def test_a_failure_to_update_the_regions_leaves_the_earlier_result(folder, make_result, sql):
    folder.publish(make_result(), OLD)
    refuse = "CREATE TRIGGER refuse BEFORE DELETE ON novel_regions BEGIN SELECT RAISE(ABORT, 'refused'); END"
    sql(folder.path / "novel.gpkg", refuse)
    with pytest.raises(OutputError, match=r"novel\.gpkg: refused"):
        folder.publish(make_result(novel=()), NEW)
    assert whole_round(folder) == 1


def test_a_second_run_is_told_who_holds_the_folder(folder):
    with folder.lock(), pytest.raises(OutputError, match=f"process {os.getpid()} on"), folder.lock():
        pass
    with folder.lock():
        assert folder.status(OLD) == Status("new")


def test_a_file_in_the_folders_place_is_named(folder):
    folder.path.write_text("")
    with pytest.raises(OutputError, match=r"cannot write to .*result"), folder.lock():
        pass
