"""The correction loop, through the command: label some spots, run again, and repeat."""

import json
import sys
from subprocess import PIPE, Popen

import pytest
from click.testing import CliRunner

from rsmap.cli import main
from tests.outputs.test_review import EDITOR
from tests.pipeline.scenes import arguments, count_encoded, write_scene


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # GDAL on files that are held open
def test_three_rounds_of_labels_that_are_still_in_the_wal_file_reach_the_map(tmp_path, tiny_model, monkeypatch):
    scene, folder = write_scene(tmp_path / "scene.tif"), tmp_path / "result"
    review = folder / "review.gpkg"

    def classify(*options):
        words = ["classify", str(scene), "-o", str(folder), *arguments(tiny_model), *options]
        done = CliRunner().invoke(main, words, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return json.loads((folder / "run.json").read_text())

    confidences = {classify()["files"]["confidence.tif"]}
    encoded = count_encoded(monkeypatch)
    with Popen([sys.executable, "-c", EDITOR, review], stdin=PIPE, stdout=PIPE, text=True) as editor:

        def ask(statement):
            print(statement, file=editor.stdin, flush=True)
            return json.loads(editor.stdout.readline())

        ask("PRAGMA journal_mode = WAL")
        given = []
        for name in ("water", "Trees", "3"):
            assert len(ask("SELECT fid FROM review WHERE class IS NULL")) >= 10
            ask(f"UPDATE review SET class = '{name}' WHERE class IS NULL AND rank <= 2")
            given += [name] * 2
            assert review.with_name("review.gpkg-wal").stat().st_size
            run = classify("--examples", str(review), "--overwrite")
            confidences.add(run["files"]["confidence.tif"])
            assert (run["examples"]["points"], run["kept"]) == (len(given), [])
            assert sorted(ask("SELECT class FROM review WHERE class IS NOT NULL")) == sorted(given)
    assert len(confidences) == 4
    assert not [count for view, count in encoded if view == 0]
