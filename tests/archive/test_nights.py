"""Runs that follow one another on the same folder."""

import csv
import json
import shutil
import subprocess
import sys
from functools import partial

import pystac
import shapely
from click.testing import CliRunner
from rasterio.crs import CRS

from rsmap.archive import read_state
from rsmap.cli import main
from rsmap.outputs import read_regions, update_regions
from tests.archive import faults
from tests.archive.harness import QUICK, maps, settled, start, touch, write_scene, written


def test_each_night_maps_only_what_is_new(batch, archive, out):
    for seed, name in enumerate(("2024/a", "2024/b", "2025/a_20250601")):
        write_scene(archive / f"{name}.tif", seed)
    assert batch("--dry-run").finish(0).scenes("due") == ["2024/a", "2024/b", "2025/a_20250601"]
    assert not out.exists()
    assert batch().finish(0).scenes("mapped") == ["2024/a", "2024/b", "2025/a_20250601"]
    first, index = written(out), (out / "index.html").stat().st_mtime_ns
    assert batch(hook=faults.no_worker_may_start).finish(0).events("end")[0]["done"] == 3
    assert (out / "index.html").stat().st_mtime_ns == index

    settled(archive / "2024/a.tif")
    write_scene(archive / "2024/b.tif", 7)
    write_scene(archive / "2025/c.tif", 8)
    write_scene(archive / "2025/still_arriving.tif").touch()
    (archive / "2025/a_20250601.tif").unlink()
    night = batch().finish(0)
    assert (night.scenes("mapped"), night.scenes("unchanged")) == (["2024/b", "2025/c"], ["2024/a"])
    assert {scene for scene, time in written(out).items() if first.get(scene) != time} == {"2024/b", "2025/c"}
    status = CliRunner().invoke(main, ["status", str(out)]).output
    assert "4 done, 0 failed, 1 pending" in status
    assert "still_arriving.tif: it changed in the last minute" in status

    items = list(pystac.read_file(out / "catalog.json").get_items(recursive=True))
    assert len({item.id for item in items}) == 4
    assert f"{items[2].datetime:%F}" == "2025-06-01"
    with (out / "areas.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["scene"] == "2025/a_20250601"]
    assert {row["date"] for row in rows} == {"2025-06-01"}
    assert round(sum(float(row[state]) for row in rows for state in ("accepted", "unsure", "novel"))) == 41


def test_a_result_equals_that_of_classify(batch, archive, out, tmp_path, tiny_model):
    scene = write_scene(archive / "a.tif")
    batch().finish(0)
    arguments = ["classify", scene, "-o", tmp_path / "alone/a", "--model", tiny_model, "--device", "cpu", *QUICK]
    start(arguments, tmp_path / "classify.log").finish(0)
    assert maps(out) == maps(tmp_path / "alone") != {}


def test_other_settings_stop_the_run_until_they_may_overwrite(batch, archive, out, tmp_path):
    ontology = tmp_path / "mine.yaml"
    ontology.write_text("name: mine\nclasses: [water, forest]\n")
    for name in "ab":
        write_scene(archive / f"{name}.tif")
    batch("--ontology", ontology).finish(0)
    before = written(out)
    assert "2 scenes mapped with other settings (min_area: unset -> 5" in (
        batch("--ontology", ontology, "--min-area", 5).finish(1).text
    )
    ontology.write_text("name: mine\nclasses: [water, forest]  # a remark changes nothing\n")
    assert batch("--ontology", ontology, "--chunk", 32).finish(0).events("start")[0]["to_map"] == 0
    ontology.write_text("name: mine\nclasses: [water, desert]\n")
    assert "ontology: mine" in batch("--ontology", ontology).finish(1).text
    assert written(out) == before

    hook = partial(faults.counts_encoded_patches, tmp_path / "tally")
    assert batch("--ontology", ontology, "--overwrite", hook=hook).finish(0).scenes("mapped") == ["a", "b"]
    assert not (tmp_path / "tally").exists()
    assert "desert" in (out / "areas.csv").read_text()


def test_results_outlive_an_empty_listing_a_move_and_the_loss_of_the_state(batch, archive, out, tmp_path):
    write_scene(archive / "a.tif")
    batch().finish(0)
    before, catalog = written(out), (out / "catalog.json").read_text()
    (archive / "a.tif").rename(tmp_path / "a.tif")
    assert "holds no scenes" in batch().finish(1).text
    assert (out / "catalog.json").read_text() == catalog
    assert batch(source=tmp_path).finish(0).scenes("unchanged") == ["a"]
    (out / "archive.sqlite").unlink()
    for area in (5, 6):
        assert "other settings" in batch("--min-area", area, source=tmp_path).finish(1).text
    assert batch(source=tmp_path).finish(0).scenes("unchanged") == ["a"]
    assert written(out) == before


def test_a_scene_leaves_the_products_once_its_result_is_deleted_too(batch, archive, out):
    for name in "ab":
        write_scene(archive / f"{name}.tif")
    batch().finish(0)
    region = {"geometry": shapely.MultiPolygon([shapely.box(0, 0, 1, 1)]), "id": "1", "scene": "a"}
    update_regions(out / "novel.gpkg", [region], CRS.from_epsg(4326), [], scene="a")
    (archive / "a.tif").unlink()
    shutil.rmtree(out / "a")
    batch(hook=faults.no_worker_may_start).finish(0)
    assert "a" not in {row["scene"] for row in read_regions(out / "novel.gpkg")}
    assert "./a/" not in (out / "index.html").read_text() + (out / "catalog.json").read_text()


def test_a_folder_with_an_index_of_its_own_is_refused(batch, archive, out):
    touch(archive, "a.tif")
    touch(out, "index.html")
    assert "holds its own index.html" in batch().finish(1).text
    assert (out / "index.html").read_bytes() == b"pixels"


def test_the_archives_pool_is_drawn_once_and_judges_later_scenes_alike(batch, archive, out):
    for seed in range(3):
        write_scene(archive / f"{seed}.tif", seed)
    options = "--pool", "archive", "--method", "full", "--store-budget", 0
    assert [sorted(pool["scenes"]) for pool in batch(*options).finish(0).events("pool")] == [["0", "1", "2"]]
    (pool,) = out.rglob("*.safetensors")  # and no store
    settled(shutil.move(archive / "0.tif", archive / "later.tif"))
    night = batch(*options).finish(0)
    assert (night.scenes("mapped"), night.events("pool")) == (["later"], [])
    pixels = maps(out)
    assert pixels["later", "confidence"] == pixels["0", "confidence"] != pixels["1", "confidence"]
    again = batch(*options, "--ontology", "water,desert", "--overwrite").finish(0)
    assert (again.scenes("mapped"), again.events("pool")) == (["1", "2", "later"], [])
    pool.write_bytes(pool.read_bytes()[:1000])
    write_scene(archive / "last.tif")
    assert "is damaged" in batch(*options, "--overwrite").finish(1).text
    assert batch(*options, "--overwrite", "--range", "0,250").finish(0).events("pool")
    assert not pool.exists()


def test_the_oldest_stores_make_way_for_the_budget(batch, archive, out):
    write_scene(archive / "old.tif")
    batch().finish(0)
    size = read_state(out).records["old"].store_bytes
    write_scene(archive / "recent.tif", 1)
    batch("--store-budget", 1.5 * size / 1e9).finish(0)
    assert {path.relative_to(out).parts[0] for path in out.rglob("*.safetensors")} == {"recent"}
    assert written(out).keys() == {"old", "recent"}


def test_the_command_itself_maps_and_then_has_a_quiet_night_without_torch(archive, out, tiny_model):
    write_scene(archive / "a.tif")
    script = "import sys, rsmap.cli\ntry: rsmap.cli.main()\nfinally: print('torch' in sys.modules)"
    command = [sys.executable, "-c", script, "batch", archive, "-o", out, "--model", tiny_model, *QUICK]
    first, second = (subprocess.run(command, capture_output=True, text=True, check=True) for _ in range(2))
    assert (first.stdout.splitlines()[-2:], first.stderr) == (["1 done, 0 failed, 0 pending", "False"], "")
    assert second.stdout == "0 to map, 1 done before\n1 done, 0 failed, 0 pending\nFalse\n"
    assert json.loads(CliRunner().invoke(main, ["status", str(out), "--json"]).output)["done"] == 1
