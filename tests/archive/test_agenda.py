import random
import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from pathlib import PurePosixPath

import pytest
from click.testing import CliRunner

from rsmap.archive import Call, State, read_state
from rsmap.archive.agenda import draw_agenda
from rsmap.archive.answers import fault_of
from rsmap.archive.entry import Entry, Version
from rsmap.archive.folders import RESERVED, Folders
from rsmap.cli import main
from rsmap.errors import OutputError, SceneError
from rsmap.settings import Settings
from tests.archive.harness import touch


def entry(address, name, size=1, modified=0):
    return Entry(address, name, [Version(size, modified, address)])


@pytest.fixture
def night(tmp_path):
    """Draws an agenda, and records its tasks as done. Returns the folder and the reason of each."""
    state = State(tmp_path)

    def run(*entries, other_settings=False, finish=True):
        agenda = draw_agenda(entries, state, Call("", tmp_path, Settings(), 1, overwrite=True), other_settings)
        state.save(agenda.records, agenda.dropped)
        for task in agenda.tasks * finish:
            touch(tmp_path, f"{task.record.folder}/run.json")
            done = {"standing": "done", "stamp": task.entry.stamp, "overwrite": False, "result": {"run": ""}}
            state.save([replace(task.record, **done)])
        assert read_state(tmp_path).records == state.records
        return {task.record.folder: task.reason for task in agenda.tasks}

    return run


def test_no_result_folder_is_shared_or_lies_in_another():
    rng, parts = random.Random(0), ["a", "A", "a~2", "é", "e\u0301", "..", "", ".rsmap", "index.html", "\udcff"]
    taken = []
    for _ in range(300):
        taken.append(Folders(taken).claim("/".join(rng.choices(parts, k=rng.randint(1, 3)))))
    paths = [PurePosixPath(folder.lower().replace("e\u0301", "é")) for folder in (*taken, *RESERVED)]
    assert len(set(paths)) == len(paths)
    assert set(paths).isdisjoint(parent for path in paths for parent in path.parents)
    assert not any(part.startswith(".") for path in paths for part in path.parts)
    assert "".join(taken).encode()


def test_a_scene_keeps_its_folder_when_a_namesake_comes(night):
    tif, jp2, below = entry("/in/a.tif", "a"), entry("/in/a.jp2", "a", 2), entry("/in/b/c.tif", "b/c")
    assert night(tif, entry("/in/b.tif", "b"), below) == {"a": "new", "b~2": "new", "b/c": "new"}
    assert night(jp2, tif) == {"a~2": "new"}
    assert night(entry("/another/a.tif", "a", 3)) == {"a~3": "new"}


def test_a_product_keeps_its_folder_when_a_second_comes_to_lie_beside_it(night):
    night(entry("/in/tile", "tile"))
    assert night(entry("/in/tile/june", "tile/june"), entry("/in/tile/july", "tile/july", 2)) == {
        "tile": "changed",
        "tile~2/july": "new",
    }


def test_urls_differ_by_a_query_only_if_it_chooses_the_scene():
    assert len({entry(f"https://example.org/get?id={number}", "").source for number in (1, 2)}) == 2
    assert entry("https://me:pw@example.org/a.tif?sig=1", "").source == "https://example.org/a.tif"


def test_only_a_file_of_the_last_minute_waits(night):
    ages = {"copying": 30, "settled": 90, "fast_clock": -3600}
    entries = [entry(name, name, modified=time.time() - age) for name, age in ages.items()]
    assert night(*entries).keys() == {"settled", "fast_clock"}


def test_an_overwrite_reaches_a_scene_that_was_away(night, tmp_path):
    a, b = entry("a", "a"), entry("b", "b")
    night(a, b)
    assert night(a, other_settings=True, finish=False) == night(a) == {"a": "other settings"}
    assert night(a, b) == {"b": "other settings"}
    (tmp_path / "a/run.json").unlink()
    assert night(a, Entry("b", "b", [])) == {"a": "its result is gone"}


@pytest.mark.parametrize("setting", ["ontology", "model", "profile", "aoi", "mask", "examples"])
def test_the_signature_follows_each_file_that_a_setting_names(tmp_path, setting):
    touch(tmp_path, "given.shp", "given.dbf")
    value = str(tmp_path / "given.shp")
    call = Call("", tmp_path, Settings(**{setting: (value,) if setting == "examples" else value}), 1)
    before = call.signature()
    touch(tmp_path, "unrelated.txt", "given.log")
    assert replace(call, settings=call.settings.model_copy(update={"workers": 3})).signature() == before
    (tmp_path / "given.dbf").write_text("edited labels")
    assert call.signature() != before


@pytest.mark.parametrize(
    ("reason", "kind"),
    [
        ("HTTP response code: 403", "out of reach"),
        ("HTTP Error 503: Service Unavailable", "out of reach"),
        ("CURL error: Could not resolve host", "out of reach"),
        ("The provided token has expired", "out of reach"),
        ("HTTP response code: 404", "unreadable"),
        ("TIFFReadEncodedStrip: Read error at scanline 503; got 403 bytes", "unreadable"),
    ],
)
def test_a_scene_out_of_reach_is_told_from_a_bad_one(reason, kind):
    address = "/data/credentials/a.tif"
    assert fault_of(SceneError(f"{address} cannot be read ({reason})"), address).kind == kind


def test_state_that_is_newer_damaged_or_absent_is_named(tmp_path):
    assert "no archive has been mapped" in CliRunner().invoke(main, ["status", str(tmp_path)]).output
    with closing(sqlite3.connect(tmp_path / "archive.sqlite")) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(OutputError, match="format version 2, from a newer rsmap"):
        read_state(tmp_path)
    (tmp_path / "archive.sqlite").write_text("no database, " * 100)
    with pytest.raises(OutputError, match="delete it"):
        read_state(tmp_path)


def test_the_signature_ignores_a_folder_that_is_named_like_a_default(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    call = Call("", tmp_path / "landcover", Settings(), 1)
    before = call.signature()
    touch(tmp_path, "landcover/a/class.tif")
    assert call.signature() == before
