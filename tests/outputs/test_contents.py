"""The files of a result, read back as other programs read them."""

import json
import re
import shutil
import subprocess
import zipfile
from dataclasses import replace
from datetime import datetime
from xml.etree import ElementTree

import numpy as np
import pyogrio
import pystac
import pytest
import rasterio
import shapely
from affine import Affine
from PIL import Image
from pystac.validation import JsonSchemaSTACValidator

from rsmap.outputs import ResultFolder, draw_preview
from rsmap.outputs.stac import stac_item

ODD_NAME = '<b onclick="x">Forêt</b> & {{ 1 }}'
ODD_CLASSES = [{"name": ODD_NAME, "code": 311}, {"name": "=水", "code": 65535}]


def test_rasters_are_cogs_on_one_grid_and_lose_nothing(folder, make_result):
    result = make_result()
    folder.publish(result, {})
    for name, nodata in {"class": 0, "confidence": np.nan, "abstain": 255, "ood": np.nan, "top3": 0}.items():
        with rasterio.open(folder.path / f"{name}.tif") as raster:
            assert raster.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
            assert (raster.transform, raster.crs) == (result.layers.transform, result.layers.crs)
            assert raster.dtypes[0] == ("float32" if np.isnan(nodata) else "uint8")
            np.testing.assert_equal(raster.nodata, nodata)
            np.testing.assert_equal(raster.read().squeeze(), getattr(result.layers, name.replace("class", "classes")))
    with rasterio.open(folder.path / "class.tif") as raster:
        assert raster.colormap(1)[80] == (0, 100, 200, 255)


def test_overviews_hold_only_real_codes(folder, make_result, make_scene):
    folder.publish(make_result(make_scene((20, 11010))), {})
    with rasterio.open(folder.path / "class.tif", overview_level=0) as raster:
        assert set(np.unique(raster.read())) - {0} == {10, 80}


def test_large_codes_and_odd_names_stay_as_they_are(folder, make_result):
    result = make_result(classes=ODD_CLASSES)
    folder.publish(replace(result, scene=replace(result.scene, name="<script>\x07\n</script>")), {})
    with rasterio.open(folder.path / "class.tif") as raster:
        assert set(np.unique(raster.read())) == {0, 311, 65535}
    with zipfile.ZipFile(folder.path / "map.qgz") as archive:
        trees = [ElementTree.parse(archive.open("map.qgs")), ElementTree.parse(folder.path / "class.qml")]
    assert all(ODD_NAME in [entry.get("label") for entry in tree.iter("paletteEntry")] for tree in trees)
    assert ODD_NAME in [cell.text for cell in ElementTree.parse(folder.path / "class.tif.aux.xml").iter("F")]
    report = (folder.path / "report.html").read_text("utf-8")
    assert "<b onclick" not in report
    assert report.count("<script>") == 1


PLACES = {
    "no coordinates": {"crs": None, "transform": Affine.identity()},
    "degrees": {"crs": "EPSG:4326", "transform": Affine(1e-4, 0, 20, 0, -1e-4, 70)},
    "rotated": {"crs": "EPSG:32633", "transform": Affine(8, 6, 5e5, 6, -8, 5e6)},
    "a CRS with no code": {"crs": "+proj=laea +lat_0=-29 +lon_0=24 +datum=WGS84", "transform": Affine.scale(10, -10)},
    "a sliver": {"shape": (12, 3000)},
    "smaller than a patch": {"shape": (7, 13)},
}


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
def test_any_scene_can_be_published_twice(folder, make_result, make_scene, place):
    result = make_result(make_scene(**place))
    folder.publish(result, {})
    assert folder.publish(result, {})["kept"] == []
    regions = pyogrio.read_dataframe(folder.path / "novel.gpkg", layer="novel_regions")
    assert list(regions.geometry) == [region.geometry for region in result.regions]
    assert result.scene.crs is None or regions.crs == result.scene.crs
    item = json.loads((folder.path / "item.json").read_text())
    JsonSchemaSTACValidator().validate_core(item, pystac.STACObjectType.ITEM, item["stac_version"])


def test_a_scene_that_is_all_cloud_can_be_published(folder, make_result):
    result = make_result(novel=(), spots=())
    layers = result.layers
    layers.classes[:], layers.abstain[:], layers.confidence[:], layers.unobserved[:] = 0, 255, np.nan, True
    summary = folder.publish(result, {})["summary"]
    assert summary["area"] == summary["unobserved"] == pytest.approx(600, rel=1e-4)


def test_the_stac_item(folder, make_result):
    result = make_result(classes=ODD_CLASSES)
    folder.publish(replace(result, scene=replace(result.scene, acquired=datetime(2019, 8, 19, 11, 30))), {})
    item = pystac.Item.from_file(folder.path / "item.json")
    assert item.properties["datetime"] == "2019-08-19T11:30:00Z"
    assert (item.ext.proj.code, item.ext.proj.shape) == ("EPSG:3035", [20, 30])
    assert item.bbox[0::3] == pytest.approx([10, 52])
    assert all((folder.path / asset.href).exists() for asset in item.assets.values())
    classes = item.assets["class"].ext.raster.bands[0].properties["classification:classes"]
    assert [(one["value"], one["title"]) for one in classes] == [(311, ODD_NAME), (65535, "=水")]
    assert all(re.fullmatch(r"[\w-]+", one["name"], re.ASCII) for one in classes)


@pytest.mark.parametrize(
    "place",
    [
        {"crs": "EPSG:32760", "transform": Affine(10, 0, 818000, 0, -10, 8120000)},
        {"crs": "EPSG:4326", "transform": Affine(1e-4, 0, 179.99, 0, -1e-4, -17)},
    ],
)
def test_a_footprint_is_cut_at_the_antimeridian(make_result, make_scene, place):
    item = stac_item(make_result(make_scene(**place)), {"created": "2020-01-01T00:00:00Z"})
    assert item["bbox"][0::2] == pytest.approx([180, -180], abs=0.05)
    assert shapely.geometry.shape(item["geometry"]).area < 0.001


def test_a_footprint_round_a_pole_takes_in_the_pole(make_result, make_scene):
    scene = make_scene(crs="EPSG:3031", transform=Affine(10, 0, -900, 0, -10, 700))
    bbox = stac_item(make_result(scene), {"created": "2020-01-01T00:00:00Z"})["bbox"]
    assert bbox == pytest.approx([-180, -90, 180, -89.98], abs=0.01)


def test_the_preview_shows_the_classes_where_they_are_and_cloud_as_cloud(tmp_path, make_result):
    result, folder = make_result(novel=()), ResultFolder(tmp_path)
    result.layers.unobserved[:10, 15:] = True
    folder.publish(result, {})
    pixels = np.asarray(Image.open(folder.path / "preview.png"))
    np.testing.assert_equal(pixels, draw_preview(result))
    trees, water = (np.argwhere((pixels == colour).all(2)) for colour in ((0, 100, 0), (0, 100, 200)))
    assert len(water) / len(trees) == pytest.approx(0.5, abs=0.01)
    assert (np.median(water, 0) > np.median(trees, 0)).all()


USE_REPORT = """<script>
addEventListener("load", () => {
  const cut = document.getElementById("cut");
  cut.value = 80;
  cut.dispatchEvent(new Event("input"));
  document.querySelector("input[value=ood]").click();
  const shown = [...document.querySelectorAll(".overlay")].filter(image => image.offsetWidth);
  document.body.textContent = JSON.stringify({
    broken: [...document.images].filter(image => !image.naturalWidth).length,
    shown: shown.map(image => [image.alt, getComputedStyle(image).clipPath]),
    typical: document.querySelectorAll(".areas img").length,
    region: document.querySelector("figcaption b").textContent,
  });
});
</script>"""


def test_the_report_works_offline_in_a_browser(folder, make_result, tmp_path, need):
    folder.publish(make_result(), {})
    report = (folder.path / "report.html").read_text("utf-8")
    assert set(re.findall(r'(?:src="|href="|url\()(.{5})', report)) == {"data:"}
    need(shutil.which("chromium"), "chromium")
    (tmp_path / "used.html").write_text(report + USE_REPORT, "utf-8")
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"]
    command = ["chromium", *options, f"--user-data-dir={tmp_path / 'browser'}", (tmp_path / "used.html").as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert json.loads(re.search(r"<body>(.*)</body>", page)[1]) == {
        "broken": 0,
        "shown": [["Novelty", "inset(0px 0px 0px 80%)"]],
        "typical": 8,
        "region": "1. burn scar?",
    }
