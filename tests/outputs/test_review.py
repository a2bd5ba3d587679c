"""Labels and review entries outlive every rerun."""

import json
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace
from subprocess import PIPE, Popen

import geopandas
import numpy as np
import pyogrio
import pytest
import shapely
from affine import Affine

from rsmap.errors import OutputError
from rsmap.examples import labels_on, read_examples
from rsmap.outputs import geopackage, read_regions, regions_frame, update_regions

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # GDAL on files that are held open


def layer(folder, name):
    return pyogrio.read_dataframe(folder.path / ("novel.gpkg" if "regions" in name else "review.gpkg"), layer=name)


def with_examples(result, *paths):
    examples = read_examples(paths, None, result.ontology)
    return replace(result, ontology=examples.ontology, labels=labels_on(examples, result.scene))


def write_examples(path, scene, labels):
    """`labels` pairs a class with a geometry in scene pixels. The file is in degrees."""
    frame = geopandas.GeoDataFrame(labels, columns=["class", "geometry"], crs=scene.crs)
    frame.set_geometry(frame.affine_transform(scene.transform.to_shapely())).to_crs(4326).to_file(path)
    return path


# SQLite's locks are per process, so the stand-in for QGIS needs one of its own.
EDITOR = """
import json, sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None)
for statement in sys.stdin:
    print(json.dumps([row[0] for row in db.execute(statement)]), flush=True)
"""


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_labels_add_up_over_three_rounds_in_a_file_that_is_held_open(folder, make_result, journal):
    path = folder.path / "review.gpkg"
    folder.publish(make_result(), {})
    with Popen([sys.executable, "-c", EDITOR, path], stdin=PIPE, stdout=PIPE, text=True) as editor:

        def ask(statement):
            print(statement, file=editor.stdin, flush=True)
            return json.loads(editor.stdout.readline())

        ask(f"PRAGMA journal_mode = {journal}")
        given = []
        for number, name in enumerate(["water", "Trees", "80"], 1):
            ask(f"UPDATE review SET class = '{name}' WHERE class IS NULL AND rank = 1")
            given.append(name)
            assert journal != "WAL" or path.with_name("review.gpkg-wal").stat().st_size
            result = with_examples(make_result(spots=[(10 * number, 15), (10 * number, 105)]), path)
            assert len(result.labels) == number
            assert folder.publish(result, {})["kept"] == []
            assert ask("SELECT class FROM review ORDER BY class IS NULL, fid") == [*given, None, None]
        assert ask("PRAGMA integrity_check") == ["ok"]
    assert list(layer(folder, "review")["class"].dropna()) == given


def test_spots_lie_on_their_pixels_and_no_fid_is_reused(folder, make_result, sql):
    folder.publish(make_result(spots=[(5, 15), (25, 35)]), {})
    folder.publish(make_result(spots=[(45, 55), (5, 15)]), {})
    assert sql(folder.path / "review.gpkg", "SELECT fid, rank FROM review") == [(1, 2), (3, 1)]
    assert layer(folder, "review").geometry[1] == shapely.Point(4321550, 3209550)


def test_given_labels_are_copied_once_and_outlive_their_file(folder, make_result, tmp_path):
    result, review = make_result(), folder.path / "review.gpkg"
    shapes = [shapely.Point(55, 55), shapely.box(20, 20, 60, 40), shapely.LineString([(5, 5), (90, 9)])]
    mine = write_examples(tmp_path / "mine.geojson", result.scene, [("water", shape) for shape in shapes])
    for paths in ([mine], [mine], [mine, review], [review], []):
        folder.publish(with_examples(result, *paths), {})
        labels = [list(layer(folder, name)["class"].dropna()) for name in ("review", "review_areas", "review_lines")]
        assert labels == [["water"]] * 3
    assert len(layer(folder, "review")) == 2  # the spot at (55, 55) is answered already


def test_a_copy_follows_its_source_but_the_users_own_entry_stays(folder, make_result, tmp_path, sql):
    result = make_result(spots=())

    def run(*names):
        labels = [(name, shapely.Point(number + 1, 9)) for number, name in enumerate(names)]
        folder.publish(with_examples(result, write_examples(tmp_path / "mine.geojson", result.scene, labels)), {})
        return list(layer(folder, "review")["class"])

    run("water", "water")
    sql(folder.path / "review.gpkg", "UPDATE review SET class = 'cloud' WHERE fid = 2")
    assert run("water", "water") == ["water", "cloud"]
    assert run("trees", "trees") == ["trees", "cloud"]


def test_the_users_columns_layers_and_spatial_index_stay(folder, make_result, sql):
    path = folder.path / "review.gpkg"
    folder.publish(make_result(), {})
    frame = layer(folder, "review").assign(note=["ask the ranger", None])
    for name in ("review", "mine"):
        frame.to_file(path, layer=name)  # GDAL adds a spatial index, with triggers
    assert folder.publish(make_result(spots=[(100, 100)]), {})["kept"] == []
    assert list(layer(folder, "review")["note"].fillna("")) == ["ask the ranger", ""]
    assert len(layer(folder, "mine")) == 2
    assert len(pyogrio.read_dataframe(path, layer="review", bbox=(4321990, 3208990, 4322010, 3209010))) == 1


def test_labels_of_a_scene_in_another_crs_are_kept(folder, make_result, make_scene, sql):
    folder.publish(make_result(), {})
    sql(folder.path / "review.gpkg", "UPDATE review SET class = 'water'")
    other = make_scene(crs="EPSG:32633", transform=Affine(10, 0, 5e5, 0, -10, 5e6))
    kept = {name.rpartition("/")[2]: folder.path / name for name in folder.publish(make_result(other), {})["kept"]}
    assert sql(kept["review.gpkg"], "SELECT class FROM review") == [("water",)] * 2
    assert layer(folder, "review").crs == layer(folder, "novel_regions").crs == "EPSG:32633"


def test_a_file_that_is_being_written_stops_the_run_and_loses_nothing(folder, make_result, monkeypatch):
    monkeypatch.setattr(geopackage, "BUSY_SECONDS", 0)
    run = folder.publish(make_result(), {})
    for name in ("review.gpkg", "novel.gpkg"):
        with closing(sqlite3.connect(folder.path / name, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            with pytest.raises(OutputError, match="stop editing"):
                folder.publish(make_result(novel=()), {"other": 1})
        assert folder.read_run() == run


def test_the_layer_of_regions(folder, make_result):
    result = make_result()
    folder.publish(result, {})
    written = layer(folder, "novel_regions")
    assert list(written.columns) == list(regions_frame(result).columns)
    row = written.iloc[0]
    assert row.geometry.equals(shapely.box(4321400, 3209200, 4321900, 3209600))
    assert (row["rank"], round(row.area_ha), row.suggested_name, row.scene) == (1, 20, "burn scar", "scene")
    assert written.review.isna().all()
    folder.publish(make_result(novel=()), {})
    assert layer(folder, "novel_regions").empty
    assert regions_frame(make_result(novel=())).crs == written.crs


def test_a_review_entry_follows_its_region_waits_for_it_and_returns(folder, make_result, sql):
    here, grown, elsewhere = np.s_[4:8, 4:9], np.s_[4:9, 4:9], np.s_[10:18, 20:28]
    folder.publish(make_result(novel=[here]), {})
    sql(folder.path / "novel.gpkg", "UPDATE novel_regions SET review = 'quarry'")

    def entries(*novel):
        assert folder.publish(make_result(novel=novel), {})["kept"] == []
        names = ("novel_regions", "reviewed_regions")
        return [list(layer(folder, name).sort_values("rank").review.fillna("")) for name in names]

    assert entries(grown, elsewhere) == [["", "quarry"], []]
    assert entries(elsewhere) == [[""], ["quarry"]]
    assert entries() == [[], ["quarry"]]
    assert list(with_examples(make_result(), folder.path / "novel.gpkg").labels["class"]) == ["quarry"]
    assert entries(here) == [["quarry"], []]


def test_other_edits_to_the_regions_are_kept_as_a_copy(folder, make_result, sql):
    folder.publish(make_result(), {})
    with closing(sqlite3.connect(folder.path / "novel.gpkg", isolation_level=None)) as qgis:
        qgis.execute("PRAGMA journal_mode = WAL")
        qgis.execute("ALTER TABLE novel_regions ADD COLUMN visited TEXT DEFAULT 'in May'")
        (kept,) = folder.publish(make_result(novel=()), {})["kept"]
    assert sql(folder.path / kept, "SELECT visited FROM novel_regions") == [("in May",)]


def test_in_an_archives_file_each_scene_replaces_only_its_own_regions(folder, make_result, tmp_path, sql):
    result, path = make_result(), tmp_path / "archive.gpkg"
    folder.publish(result, {})
    (row,) = read_regions(folder.path / "novel.gpkg")
    for scene, run in (("a", "first"), ("it's b", "first"), ("a", "second")):
        update_regions(path, [row | {"scene": scene, "run": run}], result.scene.crs, ["trees"], scene)
    assert sql(path, "SELECT scene, run FROM novel_regions") == [("a", "first"), ("it's b", "first")]
    update_regions(path, [], result.scene.crs, ["trees"], "it's b")
    assert sql(path, "SELECT scene FROM novel_regions") == [("a",)]
