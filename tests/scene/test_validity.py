import geopandas
import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from rasterio.enums import ColorInterp
from rasterio.vrt import WarpedVRT
from rasterio.windows import Window

from rsmap.errors import SceneError, UsageError
from rsmap.scene import cloud_cells, open_scene, plan_grid, read_block
from rsmap.scene.raster import Raster
from rsmap.settings import Length, ReadSettings
from tests.scene.rasters import GRID, S2, UTM, as_bytes, reflectance, seen, write

ROWS, COLS = np.indices((128, 160))
VALID = ROWS + COLS > 70
RGBA = [ColorInterp.red, ColorInterp.green, ColorInterp.blue, ColorInterp.alpha]


@pytest.mark.parametrize(
    ("dtype", "hole", "nodata"),
    [
        ("uint16", 0, 0),
        ("uint16", 0, None),
        ("uint16", 65535, 65535),
        ("int16", -9999, -9999),
        ("int16", -9999, None),
        ("int16", -32768, None),
        ("uint16", 65535, None),
        ("float32", np.nan, None),
        ("float32", np.nan, np.nan),
        ("float32", -3.4e38, -3.4e38),
        ("float32", -3.4e38, None),
        ("uint8", 0, None),
        ("uint8", 0, 255),
        ("uint8", 255, 255),
    ],
)
def test_nodata_is_left_out_and_does_not_change_the_colours(tmp_path, dtype, hole, nodata):
    values = as_bytes(reflectance()).clip(max=254) if dtype == "uint8" else reflectance().astype(dtype)
    values[:, ~VALID] = hole
    pixels = seen(write(tmp_path / "a.tif", values, S2, nodata=nodata))
    assert np.array_equal(pixels.valid, VALID)
    assert np.array_equal(pixels.rgb.clip(max=254), as_bytes(reflectance()).clip(max=254) * VALID)


@pytest.mark.parametrize("kind", ["alpha", "internal", "external"])
def test_alpha_and_masks_are_honoured(tmp_path, kind):
    values, opacity = as_bytes(reflectance()), VALID * np.uint8(255)
    if kind == "alpha":
        write(tmp_path / "a.tif", np.concatenate([values, opacity[None]]), colorinterp=RGBA)
    else:
        with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=kind == "internal"):
            write(tmp_path / "a.tif", values, mask=opacity)
    assert np.array_equal(seen(tmp_path / "a.tif").valid, VALID)


@pytest.mark.parametrize("level", [0, 70, 255])
def test_near_infrared_is_not_transparency(tmp_path, level):
    values = as_bytes(reflectance())
    infrared = values[1:2] - values[1].clip(max=level)
    assert seen(write(tmp_path / "a.tif", np.concatenate([values, infrared]), colorinterp=RGBA)).valid.all()


def test_zero_in_one_band_and_black_shadows_are_ground(tmp_path):
    values = as_bytes(reflectance())
    values[0, :40] = 0
    assert seen(write(tmp_path / "a.tif", values, nodata=0)).valid.all()
    values[:, 60:70, 60:70] = 0
    assert seen(write(tmp_path / "b.tif", values)).valid.all()


def test_a_white_collar_is_left_out_but_white_cloud_is_not(tmp_path):
    ground = as_bytes(reflectance()).clip(max=254)
    framed = np.pad(ground, ((0, 0), (9, 9), (9, 9)), constant_values=255)
    assert seen(write(tmp_path / "a.tif", framed)).valid.sum() == ground[0].size
    ground[:, ~VALID] = 255
    assert seen(write(tmp_path / "b.tif", ground)).valid.all()


def test_an_empty_scene_is_refused(tmp_path):
    with pytest.raises(SceneError, match=r"a\.tif has no valid pixel"):
        open_scene(write(tmp_path / "a.tif", np.zeros((3, 50, 50), "uint16"), nodata=0))


def test_a_sparse_scene_is_rendered_by_its_island_and_decodes_no_empty_block(tmp_path, monkeypatch):
    island = Window(5000, 2500, 160, 128)
    profile = {"crs": UTM, "transform": GRID, "tiled": True, "sparse_ok": True, "compress": "deflate"}
    with rasterio.open(tmp_path / "a.tif", "w", "GTiff", 20_480, 20_480, 3, dtype="uint16", **profile) as file:
        file.write(reflectance() + 1000, window=island)
    scene = open_scene(tmp_path / "a.tif")
    assert np.array_equal(scene.read(island).rgb, as_bytes(reflectance()))
    monkeypatch.delattr(Raster, "fetch")
    assert not read_block(scene, plan_grid(scene, None, None), range(16), range(16)).valid.any()


@pytest.mark.parametrize(
    ("name", "clear", "missing", "cloud"), [("x_SCL_20m.tif", 4, 0, 9), ("x_QA_PIXEL.tif", 21824, 1, 22280)]
)
def test_a_quality_band_tells_cloud_from_missing_ground(tmp_path, name, clear, missing, cloud):
    codes = np.full((1, 64, 80), clear, "uint16")
    codes[:, :16], codes[:, 48:] = cloud, missing
    mask = write(tmp_path / name, codes, transform=GRID @ Affine.scale(2))
    scene = open_scene(write(tmp_path / "a.tif", reflectance(), S2), ReadSettings(mask=str(mask)))
    pixels = scene.overview(160)
    assert np.array_equal(pixels.cloud, ROWS < 32)
    assert np.array_equal(pixels.valid, (ROWS >= 32) & (ROWS < 96))
    cells = cloud_cells(scene, plan_grid(scene, Length(value=64, unit="px"), None), 4)
    assert np.array_equal(cells, (ROWS < 32)[::16, ::16])


def test_a_mask_in_another_crs_is_laid_over_the_scene(tmp_path):
    with rasterio.open(write(tmp_path / "m.tif", (~VALID).astype("uint8")[None])) as file:
        warped = WarpedVRT(file, crs="EPSG:4326")
        mask = write(tmp_path / "degrees.tif", warped.read(), crs=warped.crs, transform=warped.transform)
    pixels = seen(write(tmp_path / "a.tif", reflectance(), S2), mask=str(mask))
    assert (pixels.valid == VALID).mean() > 0.99
    assert not pixels.cloud.any()


def test_a_quality_band_under_another_name_does_not_silently_mask_everything(tmp_path):
    mask = write(tmp_path / "m.tif", (ROWS // 40 + 4).astype("uint8")[None])
    with pytest.raises(SceneError, match="would leave out everything"):
        seen(write(tmp_path / "a.tif", reflectance(), S2), mask=str(mask))


def save_area(path, geometry, crs="EPSG:4326"):
    geopandas.GeoSeries([geometry], crs=UTM).to_crs(crs).to_file(path)
    return str(path)


@pytest.mark.parametrize(("name", "crs"), [("a.geojson", "EPSG:4326"), ("a.gpkg", "EPSG:3857"), ("a.shp", UTM)])
def test_an_area_of_interest_crops_and_masks_without_changing_colours(tmp_path, name, crs):
    area = save_area(tmp_path / name, shapely.box(*GRID @ (70, 100), *GRID @ (500, 40)), crs)
    scene = open_scene(write(tmp_path / "a.tif", reflectance(), S2), ReadSettings(aoi=area))
    assert scene.transform == GRID @ Affine.translation(64, 32)
    expected = (as_bytes(reflectance()) * ((ROWS >= 40) & (ROWS < 100) & (COLS >= 70)))[:, 32:, 64:]
    assert scene.shape in ((68, 96), (69, 96))
    assert np.array_equal(scene.overview(96).rgb, expected[:, : scene.shape[0]])


def test_an_area_as_large_as_a_continent_covers_the_scene(tmp_path):
    geopandas.GeoSeries([shapely.box(-170, -60, 170, 80)], crs="EPSG:4326").to_file(tmp_path / "a.gpkg")
    assert seen(write(tmp_path / "a.tif", reflectance(), S2), aoi=str(tmp_path / "a.gpkg")).valid.all()


def test_a_useless_area_of_interest_is_named(tmp_path):
    path = write(tmp_path / "a.tif", reflectance(), S2)
    with pytest.raises(SceneError, match="lies outside"):
        seen(path, aoi=save_area(tmp_path / "far.gpkg", shapely.box(0, 0, 9, 9)))
    with pytest.raises(UsageError, match="no polygon"):
        seen(path, aoi=save_area(tmp_path / "point.gpkg", shapely.Point(GRID @ (5, 5))))
    with pytest.raises(UsageError, match="cannot be read"):
        seen(path, aoi=str(tmp_path / "missing.gpkg"))
