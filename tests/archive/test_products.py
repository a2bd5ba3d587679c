import csv
import re
import sqlite3
from contextlib import closing

import pyogrio
import pystac
import pytest
import shapely
from rasterio.crs import CRS

from rsmap.archive import Record, State
from rsmap.archive.products import write_products
from rsmap.errors import OutputError
from rsmap.outputs import geopackage, read_regions, update_regions
from tests.archive.harness import write_scene

SQUARE = (500_000, 5_000_000, 500_100, 5_000_100)


def add(state, scene, boxes, run="night 1", crs="EPSG:32633", novel=0.0, land="water"):
    """A result as the worker leaves it."""
    (state.folder / scene).mkdir(parents=True, exist_ok=True)
    rows = [
        {"geometry": shapely.MultiPolygon([shapely.box(*box)]), "id": str(box), "date": "2025-06-01"} for box in boxes
    ]
    update_regions(state.folder / scene / "novel.gpkg", rows, crs and CRS.from_string(crs), [land])
    areas = {"accepted": 10 - novel, "unsure": 0, "novel": novel, "unobserved": 0}
    summary = areas | {"area": 10, "area_unit": "ha", "regions": len(boxes)}
    classes = [areas | {"code": 1, "name": land}]
    result = {"run": run, "date": "2025-06-01", "crs": crs, "summary": summary, "classes": classes}
    state.save([Record(scene, scene, scene, "", standing="done", result=result)])
    write_products(state)


def review(state, text):
    with closing(sqlite3.connect(state.folder / "novel.gpkg")) as db, db:
        db.execute("UPDATE novel_regions SET review = ?", [text])


def test_regions_of_all_scenes_share_one_crs_and_name_their_origin(tmp_path):
    state = State(tmp_path)
    add(state, "alps", [SQUARE])
    add(state, "fiji", [(800_000, 8_100_000, 840_000, 8_110_000)], "night 2", "EPSG:32760")
    add(state, "photo", [(0, 0, 9, 9)], "night 2", None)
    regions = pyogrio.read_dataframe(tmp_path / "novel.gpkg", layer="novel_regions")
    assert regions.crs == "EPSG:4326"
    assert regions[["scene", "date", "run"]].to_numpy().tolist() == [
        ["alps", "2025-06-01", "night 1"],
        ["fiji", "2025-06-01", "night 2"],
    ]
    assert regions.geometry[0].bounds[:2] == pytest.approx((15, 45.1535), abs=1e-4)
    assert len(regions.geometry[1].geoms) == 2  # cut at the antimeridian
    (tmp_path / "novel.gpkg").unlink()
    write_products(state)
    assert len(read_regions(tmp_path / "novel.gpkg")) == 2


def test_a_review_survives_every_later_run(tmp_path):
    state = State(tmp_path)
    add(state, "a", [SQUARE])
    review(state, "quarry")
    add(state, "b", [SQUARE], "night 2")
    add(state, "a", [SQUARE], "night 3")
    found = [(row["scene"], row["run"], row["review"]) for row in read_regions(tmp_path / "novel.gpkg")]
    assert found == [("a", "night 1", "quarry"), ("b", "night 2", None)]
    add(state, "a", [], "night 4")
    assert list(pyogrio.read_dataframe(tmp_path / "novel.gpkg", layer="reviewed_regions").review) == ["quarry"]


def test_regions_that_an_analyst_keeps_out_come_in_the_next_run(tmp_path, monkeypatch):
    monkeypatch.setattr(geopackage, "BUSY_SECONDS", 0)
    state = State(tmp_path)
    add(state, "a", [SQUARE])
    with closing(sqlite3.connect(tmp_path / "novel.gpkg")) as db:
        db.execute("BEGIN IMMEDIATE")
        with pytest.raises(OutputError, match="other program"):
            add(state, "b", [SQUARE])
    write_products(state)
    assert len(read_regions(tmp_path / "novel.gpkg")) == 2


def test_the_index_puts_the_worst_news_first(tmp_path):
    state = State(tmp_path)
    state.save([Record("broken", "", "", "", standing="failed", cause="cut short")])
    for scene, run, novel in (("old", "night 1", 9), ("calm", "night 2", 0), ("odd", "night 2", 3)):
        add(state, scene, [], run, novel=novel)
    order = re.findall(r">(broken|old|calm|odd)<", (tmp_path / "index.html").read_text())
    assert order == ["broken", "odd", "calm", "old"]


def test_names_stay_text(tmp_path):
    state, name = State(tmp_path), '=1+1 <img src=x> "#?'
    state.save([Record("b" + name, "", "", "", standing="failed", cause=name)])
    add(state, name, [SQUARE], land="@" + name)
    page = (tmp_path / "index.html").read_text()
    assert "<img" not in page
    assert 'href="./%3D1%2B1%20%3Cimg%20src%3Dx%3E%20%22%23%3F/report.html"' in page
    with (tmp_path / "areas.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert (row["scene"], row["class"]) == (f"'{name}", f"'@{name}")


def test_the_catalog_leads_to_scenes_of_any_name(batch, archive, out):
    names = ["2024/a", "2025/a", "tile #1 of 50% é?"]
    for name in names:
        write_scene(archive / f"{name}.tif")
    batch().finish(0)
    items = list(pystac.read_file(out / "catalog.json").get_items(recursive=True))
    assert len({item.id for item in items}) == len(names)
    for item in items:
        assert "/" not in item.id
        assert item.ext.proj.code == "EPSG:32633"
        assert item.ext.has("classification")
        assert pyogrio.list_layers(item.assets["novel"].get_absolute_href()).size
