import json
import os
import shutil
from datetime import UTC, datetime

import numpy as np
import pytest
import rasterio.shutil
import rioxarray
from affine import Affine
from rasterio.windows import Window

from rsmap.errors import SceneError
from rsmap.paths import bundled
from rsmap.scene import group_files, open_scene
from rsmap.settings import ReadSettings
from tests.scene.rasters import GRID, S2, as_bytes, difference, noise, reflectance, seen, write

TILE = "T33UUP_20220601T100031"
LANDSAT = "LC08_L2SP_190026_20210601_20210608_02_T1"
LOSSLESS_JP2 = {"driver": "JP2OpenJPEG", "reversible": True, "quality": 100}
COARSE = GRID @ Affine.scale(2)


def band_files(folder, pattern, values=None, names=S2, **options):
    for name, band in zip(names, reflectance() if values is None else values, strict=True):
        write(folder / pattern.format(name), band[None], **options)
    return folder


def top_rows_cloudy(clear, cloud, dtype):
    codes = np.full((1, 64, 80), clear, dtype)
    codes[:, :8] = cloud
    return codes


@pytest.mark.parametrize(
    ("suffix", "options"),
    [(".tif", {"driver": "COG"}), (".tif", {"BIGTIFF": "YES"}), (".vrt", {"driver": "VRT"}), (".jp2", LOSSLESS_JP2)],
)
def test_formats(tmp_path, suffix, options):
    rasterio.shutil.copy(write(tmp_path / "a.tif", reflectance()), tmp_path / f"b{suffix}", **options)
    assert np.array_equal(seen(tmp_path / f"b{suffix}").rgb, as_bytes(reflectance()))


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("{}.tif", ("B4", "B3", "B2")),
        (TILE + "_{}_10m.tif", S2),
        ("red_river_{}_(Raw).tiff", S2),
        ("s2_band{}.tif", "432"),
        ("{}_clip.TIF", ("Red", "Green", "Blue")),
    ],
)
def test_a_folder_of_band_files(tmp_path, pattern, names):
    folder = band_files(tmp_path / "a [1]", pattern, names=names)
    write(folder / "truth.tif", noise((8, 8))[:1])
    (folder / f"._{pattern.format(names[0])}").write_text("a Mac's side-car")
    assert np.array_equal(seen(folder).rgb, as_bytes(reflectance()))
    assert open_scene(folder).name == "a [1]"


def test_bands_of_mixed_resolution_meet_on_the_finest_grid(tmp_path):
    band_files(tmp_path, "{}.tif")
    coarse = reflectance()[:1, ::2, ::2]
    write(tmp_path / "B11.tif", coarse, transform=COARSE)
    rgb = seen(tmp_path, bands="B11,3,blue").rgb
    assert np.array_equal(rgb[0], as_bytes(coarse[0]).repeat(2, 0).repeat(2, 1))
    assert np.array_equal(rgb[1:], as_bytes(reflectance())[1:])


def test_bands_of_different_ground_are_refused(tmp_path):
    band_files(tmp_path, "{}.tif")
    write(tmp_path / "B02.tif", reflectance()[2:], transform=GRID @ Affine.translation(80, 0))
    with pytest.raises(SceneError, match=r"B02\.tif covers other ground"):
        open_scene(tmp_path)


def test_a_thin_sample_is_the_same_in_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr("rsmap.scene.layer.PIECE_WIDTH", 32)
    monkeypatch.setattr("rsmap.scene.layer.MAX_PIXELS_AT_ONCE", 1024)
    values = noise((150, 150))
    scene = open_scene(write(tmp_path / "a.tif", values, tiled=True, blockxsize=16, blockysize=16))
    assert np.array_equal(scene.overview(30).rgb, values[:, 2::5, 2::5])


def test_folders_that_are_not_one_scene_say_what_to_do(tmp_path):
    with pytest.raises(SceneError, match="holds no raster"):
        open_scene(tmp_path)
    write(tmp_path / "may_B04.tif", reflectance()[:1])
    with pytest.raises(SceneError, match=r"holds only may_B04\.tif"):
        open_scene(tmp_path)
    band_files(band_files(tmp_path, "may_{}.tif"), "june_{}.tif")
    with pytest.raises(SceneError, match=r"holds 2 scenes; name one, such as .*june"):
        open_scene(tmp_path)
    assert open_scene(tmp_path / "june").name == "june"


@pytest.mark.parametrize("form", ["folder", "zip", "xml"])
def test_a_sentinel_product_uses_its_metadata_and_its_cloud_mask(tmp_path, form):
    """Sand, whose pixels cannot show the offset."""
    sand = (reflectance() // 4 + np.array([1500, 1200, 900], "uint16")[:, None, None]).astype("uint16")
    safe = tmp_path / "in" / "S2A_MSIL1C_20220601T100031.SAFE"
    images = safe / "GRANULE" / "L1C_T33UUP" / "IMG_DATA"
    band_files(images / "R10m", TILE + "_{}_10m.jp2", sand + 1000, **LOSSLESS_JP2)
    band_files(images / "R20m", TILE + "_{}_20m.jp2", sand[:, ::2, ::2], transform=COARSE, **LOSSLESS_JP2)
    band_files(images.parent / "QI_DATA", "MSK_DETFOO_{}.tif")
    write(images / "R10m" / f"{TILE}_AOT_10m.tif", sand[:1])
    write(images / "R10m" / f"{TILE}_TCI_10m.tif", noise((128, 160)))
    write(images / "R20m" / f"{TILE}_SCL_20m.jp2", top_rows_cloudy(5, 9, "uint8"), transform=COARSE, **LOSSLESS_JP2)
    offsets = "".join(f'<RADIO_ADD_OFFSET band_id="{band}">-1000</RADIO_ADD_OFFSET>' for band in range(13))
    (safe / "MTD_MSIL1C.xml").write_text(
        '<n1:Product xmlns:n1="urn:x"><PRODUCT_START_TIME>2022-06-01T10:00:35.024Z</PRODUCT_START_TIME>'
        f"<QUANTIFICATION_VALUE>10000</QUANTIFICATION_VALUE>{offsets}</n1:Product>"
    )
    source = {"folder": safe, "xml": safe / "MTD_MSIL1C.xml"}.get(form)
    source = source or shutil.make_archive(str(tmp_path / safe.name), "zip", safe.parent)
    scene = open_scene(source)
    assert (scene.name, scene.acquired) == (safe.stem, datetime(2022, 6, 1, 10, 0, 35, tzinfo=UTC))
    assert seen(source).cloud.sum() == 16 * 160
    assert np.array_equal(seen(source, mask="none").rgb, as_bytes(sand))


@pytest.mark.parametrize("form", ["folder", "tar", "mtl"])
def test_a_landsat_product_uses_its_own_scaling_not_that_of_level_1(tmp_path, form):
    folder = tmp_path / "in"
    band_files(folder, LANDSAT + "_SR_{}.TIF", reflectance() + 9000, ("B4", "B3", "B2"), nodata=0)
    write(folder / f"{LANDSAT}_QA_PIXEL.TIF", top_rows_cloudy(21824, 22280, "uint16"), transform=COARSE)
    write(folder / f"{LANDSAT}_ST_QA.TIF", reflectance()[:1])
    lines = ['PROCESSING_LEVEL = "L2SP"', 'SPACECRAFT_ID = "LANDSAT_8"', "DATE_ACQUIRED = 2021-06-01"]
    for scale, offset in (("2.75e-05", -0.2), ("2.0000E-05", -0.1)):
        lines += [f"REFLECTANCE_MULT_BAND_{n} = {scale}\r\nREFLECTANCE_ADD_BAND_{n} = {offset}" for n in (2, 3, 4)]
    (folder / f"{LANDSAT}_MTL.txt").write_text("\r\n".join([*lines, 'PROCESSING_LEVEL = "L1TP"']))
    source = {"folder": folder, "mtl": folder / f"{LANDSAT}_MTL.txt"}.get(form)
    source = source or shutil.make_archive(str(tmp_path / LANDSAT), "tar", folder)
    as_floats = write(tmp_path / "l2a.tif", (reflectance() + 9000) * 2.75e-5 - 0.2, S2)
    assert difference(seen(source, mask="none").rgb, seen(as_floats).rgb) < 0.01
    assert seen(source).cloud.sum() == 16 * 160
    assert open_scene(source).acquired.date().isoformat() == "2021-06-01"


@pytest.mark.parametrize("added", [0, 1000])
@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_a_stac_item_has_its_declared_offset_checked(tmp_path, version, added):
    band_files(tmp_path / "data", "{}.tif", reflectance() + added, "xyz")
    write(tmp_path / "data" / "q.tif", top_rows_cloudy(4, 8, "uint8"), transform=COARSE)
    assets = {"thumbnail": {"href": "missing.jpg"}, "scl": {"href": "data/q.tif"}, "nir": {"href": "missing.tif"}}
    for key, colour in zip("xyz", ("red", "green", "blue"), strict=True):
        old = {"eo:bands": [{"common_name": colour}], "raster:bands": [{"scale": 1e-4, "offset": -0.1}]}
        new = {"bands": [{"eo:common_name": colour}], "raster:scale": 1e-4, "raster:offset": -0.1}
        assets[key] = {"href": f"./data/{key}.tif"} | (old if version == "1.0" else new)
    item = {"id": "S2B_33UUP", "properties": {"datetime": "2023-07-01T10:46:29Z"}, "assets": assets}
    (tmp_path / "item.json").write_text(json.dumps(item), "utf-8-sig")
    assert np.array_equal(seen(tmp_path / "item.json", mask="none").rgb, as_bytes(reflectance()))
    assert seen(tmp_path / "item.json").cloud.any()
    assert open_scene(tmp_path / "item.json").acquired.year == 2023


@pytest.mark.parametrize("chunks", [None, 50])
def test_an_array_reads_like_its_file(tmp_path, chunks):
    path = write(tmp_path / "a.tif", reflectance()[::-1], S2[::-1])
    array = rioxarray.open_rasterio(path, chunks=chunks)
    for variant in (array, array.transpose("y", "x", "band"), array.sel(band=[3, 2, 1]), array.sortby("y")):
        assert np.array_equal(seen(variant).rgb, as_bytes(reflectance()))
        assert open_scene(variant).transform == GRID
    assert open_scene(array).fingerprint == open_scene(array).fingerprint != open_scene(array + 1).fingerprint
    with pytest.raises(SceneError, match="select one date"):
        open_scene(array.expand_dims(time=2))


def test_a_scene_becomes_a_lazy_georeferenced_array(tmp_path):
    array = open_scene(write(tmp_path / "a.tif", reflectance(), S2)).to_dataarray(100)
    assert array.chunks == ((3,), (100, 28), (100, 60))
    assert (array.rio.transform(), array.rio.crs.to_epsg()) == (GRID, 32633)
    assert np.array_equal(array, as_bytes(reflectance()))


@pytest.mark.parametrize("name", ["virginia_coast.tif", "gulf_coast_clouds.tif"])
def test_the_samples_open_as_reflectance(name):
    scene = open_scene(bundled("sample_tiles") / name)
    assert "top of atmosphere" in json.loads(json.dumps(scene.describe()))["radiometry"]["evidence"]
    assert 60 < scene.overview(100).rgb.mean() < 120


@pytest.mark.parametrize(
    ("name", "driver"),
    [("a.tif", "GTiff"), ("a.tif", "COG"), ("a.jpg", "JPEG"), ("a.png", "PNG"), ("a.jp2", "JP2OpenJPEG")],
)
def test_a_file_cut_short_fails_at_once(tmp_path, name, driver):
    path = write(tmp_path / name, noise((600, 600)), driver=driver)
    os.truncate(path, path.stat().st_size * 9 // 10)
    with pytest.raises(SceneError, match=name):
        open_scene(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tif", None, "does not exist"),
        ("a.tif", "", "cannot be opened as a raster"),
        ("a.tif", "<html>Sign in</html>", "cannot be opened as a raster"),
        ("a.zip", "PK", "damaged or cut short"),
        ("a.json", '{"type": "Catalog"}', "not a STAC item"),
    ],
)
def test_what_is_no_raster_is_named(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_text(content)
    with pytest.raises(SceneError, match=f"{name}.* {message}"):
        open_scene(tmp_path / name)


def test_a_failed_read_never_becomes_nodata(tmp_path):
    path = write(tmp_path / "a.tif", noise((2100, 2100)) // 64 + 100, tiled=True, compress="zstd", zstd_level=1)
    with rasterio.open(path) as file:
        offset = int(file.get_tag_item("BLOCK_OFFSET_3_3", "TIFF", bidx=1))
    with path.open("r+b") as stream:
        stream.seek(offset)
        stream.write(bytes(200))
    scene = open_scene(path)
    with pytest.raises(SceneError, match=r"a\.tif cannot be read"):
        scene.read(Window(760, 760, 64, 64))


def test_a_vrt_follows_its_sources(tmp_path):
    rasterio.shutil.copy(write(tmp_path / "a.tif", noise((40, 40))), tmp_path / "b.vrt", driver="VRT")
    before = open_scene(tmp_path / "b.vrt").fingerprint
    write(tmp_path / "a.tif", noise((40, 40), seed=1))
    assert open_scene(tmp_path / "b.vrt").fingerprint != before
    assert np.array_equal(seen(tmp_path / "b.vrt").rgb, noise((40, 40), seed=1))
    (tmp_path / "a.tif").unlink()
    with pytest.raises(SceneError, match=r"draws on .*a\.tif, which is missing"):
        open_scene(tmp_path / "b.vrt")


@pytest.mark.parametrize("is_large", [False, True])
def test_one_changed_pixel_changes_the_fingerprint_even_with_the_old_date(tmp_path, monkeypatch, is_large):
    if is_large:
        monkeypatch.setattr("rsmap.scene.fingerprint.HASH_WHOLE_BYTES", 0)
    values = noise((900, 900))
    path = write(tmp_path / "a.tif", values)
    before, status = open_scene(path).fingerprint, path.stat()
    assert open_scene(path).fingerprint == before != open_scene(path, ReadSettings(bands="3,2,1")).fingerprint
    values[0, 1, 1] += 1
    os.utime(write(path, values), ns=(status.st_atime_ns, status.st_mtime_ns))
    assert open_scene(path).fingerprint != before


def test_a_copy_and_the_statistics_of_a_gis_leave_the_fingerprint_alone(tmp_path):
    path = write(tmp_path / "a.tif", noise((40, 40)))
    copy = shutil.copy(path, tmp_path / "b.tif")
    with rasterio.open(copy) as file:
        file.stats()
    assert (tmp_path / "b.tif.aux.xml").exists()
    assert open_scene(copy).fingerprint == open_scene(path).fingerprint


def test_files_are_grouped_into_scenes():
    scenes = {
        ("2024/a.tif", "2024/a"): ["2024/a.tif", "2024/a.tif.msk"],
        ("bands", "bands"): [f"bands/{name}.jp2" for name in ("B02", "B03", "B04", "SCL")],
        ("mixed/may", "mixed/may"): [f"mixed/may_B{number}.tif" for number in (2, 3, 4)] + ["mixed/may_MTL.txt"],
        ("mixed/c.tif", "mixed/c"): ["mixed/c.tif"],
        ("photo.jpg", "photo"): ["photo.jpg", "photo.jgw"],
        ("p.SAFE", "p"): ["p.SAFE/GRANULE/g/IMG_DATA/x_B02.jp2", "p.SAFE/MTD_MSIL1C.xml"],
        ("q.zip", "q"): ["q.zip"],
    }
    scenes |= {(f"grid/t_{s}.tif", f"grid/t_{s}"): [f"grid/t_{s}.tif"] for s in ("A1", "A2", "B1", "B2", "B3", "B4")}
    others = ["2024/a.tif.aux.xml", "2024/.b.tif", "thumb.png", "x_SCL.tif", "out/run.json", "out/class.tif"]
    found = group_files([*others, *(file for files in scenes.values() for file in files)])
    assert {(one.source, one.name): list(one.files) for one in found} == scenes
