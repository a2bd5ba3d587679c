"""The map is 20 by 10 cells of 100 m: trees on the left, water on the right, and a last row of nodata."""

import json

import geopandas
import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from click.testing import CliRunner
from rasterio.warp import calculate_default_transform, reproject

from rsmap.cli import main
from rsmap.errors import EvaluationError, UsageError
from rsmap.evaluation import evaluate
from rsmap.ontology import load_ontology

UTM, CELLS = "EPSG:32633", Affine(100, 0, 500_000, 0, -100, 5_000_000)
PIXELS = CELLS @ Affine.scale(0.1)


def raster(path, values, transform=PIXELS, crs=UTM, **options):
    values = values.reshape(-1, *values.shape[-2:])
    with rasterio.open(path, "w", "GTiff", *values.shape[::-1], crs, transform, values.dtype, **options) as file:
        file.write(values)
    return path


def vector(path, shapes, labels, **options):
    on_ground = geopandas.GeoSeries(shapes, crs=UTM).affine_transform(CELLS.to_shapely())
    geopandas.GeoDataFrame({"class": labels}, geometry=on_ground).to_crs(4326).to_file(path, **options)
    return path


def truth(left=10, right=80, dtype="uint8"):
    """The shore truly lies two cells further left."""
    return np.tile(np.where(np.arange(200) < 80, left, right), (100, 1)).astype(dtype)


def write_run(folder, points=0):
    ontology = load_ontology("landcover")
    run = {
        "format_version": 1,
        "key": {},
        "files": {},
        "ontology": ontology.model_dump(mode="json") | {"fingerprint": ontology.fingerprint},
        "examples": {"points": points} if points else None,
        "classes": [{"code": code, "area": 90.0 * (code in (10, 80))} for code in ontology.codes],
        "summary": {"area_unit": "ha"},
    }
    (folder / "run.json").write_text(json.dumps(run))


@pytest.fixture
def result(tmp_path):
    folder = tmp_path / "map"
    folder.mkdir()
    top3 = np.empty((3, 10, 20), "uint8")
    top3[..., :10], top3[..., 10:], top3[:, 9] = [[[10]], [[80]], [[20]]], [[[80]], [[90]], [[10]]], 0
    raster(folder / "top3.tif", top3, CELLS)
    raster(folder / "confidence.tif", np.where(top3[0], 0.9, np.nan).astype("float32"), CELLS)
    raster(folder / "abstain.tif", np.tile(np.isin(np.arange(20), (8, 9)), (10, 1)).astype("uint8"), CELLS)
    write_run(folder)
    return folder


def test_against_a_raster(result, tmp_path):
    report = evaluate(result, raster(tmp_path / "truth.tif", truth())).report
    expected = {"top1": 0.9, "top3": 1, "ece": 0, "coverage": 0.9, "selective_accuracy": 1}
    assert {name: report["metrics"][name] for name in expected} == pytest.approx(expected, abs=1e-6)
    assert (report["samples"], report["left_out"]) == (18_000, {"on nodata": 2000})
    assert "areas" not in report


def test_a_raster_in_another_crs_with_codes_of_its_own(result, tmp_path):
    bounds = rasterio.transform.array_bounds(100, 200, PIXELS)
    transform, width, height = calculate_default_transform(UTM, "EPSG:3035", 200, 100, *bounds)
    warped = np.zeros((height, width), "float32")
    reproject(truth(1, 2, "float32"), warped, PIXELS, src_crs=UTM, dst_transform=transform, dst_crs="EPSG:3035")
    path = raster(tmp_path / "truth.tif", warped, transform, "EPSG:3035")
    (tmp_path / "codes.yaml").write_text("1: Forest\n2: 80\n")
    for mapping in ("1=trees, 2=water", tmp_path / "codes.yaml", {1: 10, 2: "water"}):
        assert evaluate(result, path, mapping=mapping).report["metrics"]["top1"] == pytest.approx(0.9, abs=0.005)
    with pytest.raises(EvaluationError, match=r"no class of landcover \(1, 2\).*--mapping"):
        evaluate(result, path)


def test_a_mapping_merges_ignores_and_revives_zero(result, tmp_path):
    path = raster(tmp_path / "truth.tif", truth(0, 1))
    assert evaluate(result, path, mapping="1=water").report["samples"] == 120 * 90
    ignored = evaluate(result, path, mapping="0=trees,1=ignore").report
    assert (ignored["metrics"]["top1"], ignored["left_out"]["ignored"]) == (1, 12_000)
    merged = evaluate(result, path, mapping="0=bare,1=trees+water").report
    assert (merged["metrics"]["top1"], merged["mapping"]["1"]) == (0.6, "trees + water")


def test_a_large_raster_is_sampled_evenly(result, tmp_path, monkeypatch):
    monkeypatch.setattr("rsmap.evaluation.reference.MAX_SAMPLES", 800)
    report = evaluate(result, raster(tmp_path / "truth.tif", truth())).report
    assert (report["samples"], report["metrics"]["top1"]) == (720, 0.9)


def test_polygons_count_by_their_area(result, tmp_path):
    path = vector(tmp_path / "truth.gpkg", [shapely.box(0, 0, 8, 10), shapely.box(-50, -5, 20, 10)], ["trees", "water"])
    assert evaluate(result, path).report["metrics"]["top1"] == pytest.approx(0.9)


def test_points_give_adjusted_areas_and_examples_are_left_out(result, tmp_path):
    points = shapely.points(np.arange(21) + 0.5, 2.5)
    path = vector(tmp_path / "points.geojson", points, ["trees"] * 8 + ["water"] * 13)
    report = evaluate(result, path).report
    assert [one["adjusted"] for one in report["areas"]["classes"]] == pytest.approx([72, 108])
    assert report["left_out"] == {"outside the map": 1}

    write_run(result, points=2)
    with pytest.raises(EvaluationError, match=r"review\.gpkg is gone"):
        evaluate(result, path)
    vector(result / "review.gpkg", points[7:10], [None, "water", "water"], layer="review")
    report = evaluate(result, path).report
    assert (report["left_out"]["served as examples"], report["metrics"]["top1"]) == (2, 1)


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (truth(), {"transform": Affine.translation(90_000, 0) @ PIXELS}, "does not overlap"),
        (truth(), {"crs": None}, "has no CRS"),
        (np.stack([truth()] * 3), {}, "3 bands"),
        (truth(0.5, 0.7, "float32"), {}, "not class codes"),
        (truth(255, 255), {"nodata": 255}, "nothing to score"),
    ],
)
def test_unfit_rasters_are_refused(result, tmp_path, values, options, message):
    with pytest.raises(EvaluationError, match=message):
        evaluate(result, raster(tmp_path / "truth.tif", values, **options))


def test_options_that_would_do_nothing_are_refused(result):
    with pytest.raises(UsageError, match="--ontology applies to chips"):
        evaluate(result, "truth.tif", ontology="eurosat")
    with pytest.raises(UsageError, match="with --reference"):
        evaluate(result)


def test_the_command_writes_its_report_and_plots_and_replaces_nothing_unasked(result, tmp_path):
    out = tmp_path / "out"
    call = ["evaluate", str(result), "--reference", str(raster(tmp_path / "truth.tif", truth())), "-o", str(out)]
    assert "top-1               0.900" in CliRunner().invoke(main, call).output
    names = {"evaluation.json", "confusion.png", "reliability.png", "risk_coverage.png"}
    assert {path.name for path in out.iterdir()} == names
    assert json.loads((out / "evaluation.json").read_text())["classes"][1]["f1"] is None
    again = CliRunner().invoke(main, call)
    assert (again.exit_code, "--overwrite" in again.output) == (1, True)
