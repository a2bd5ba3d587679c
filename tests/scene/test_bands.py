import numpy as np
import pytest
from affine import Affine
from rasterio.enums import ColorInterp

from rsmap.errors import SceneError, UsageError
from rsmap.scene import open_scene
from rsmap.settings import ReadSettings
from tests.scene.rasters import GRID, as_bytes, noise, reflectance, seen, write

RGB = [ColorInterp.red, ColorInterp.green, ColorInterp.blue]


def stack(order):
    red, green, blue = reflectance()
    return np.stack([{"r": red, "g": green, "b": blue, ".": green * 2}[letter] for letter in order])


@pytest.mark.parametrize(
    ("file", "order", "names", "settings"),
    [
        ("a.tif", "bgr.", ("Blue", "Green", "Red", "NIR"), {}),
        ("a.tif", ".bgr.", ("Coastal Blue", "Blue", "Green", "Red", "Red Edge"), {}),
        ("a.tif", "r.bg", ("b04", "ndvi", "b02", "b03"), {}),
        ("a.tif", "bgr", tuple(f"B{n}, central wavelength 490 nm" for n in (2, 3, 4)), {}),
        ("a.tif", ".bgr........", None, {}),
        ("a.tif", ".bgr.........", None, {}),
        ("LE07_stack.tif", "bgr.", ("SR_B1", "SR_B2", "SR_B3", "SR_B4"), {"range": "0,2750"}),
        ("a.tif", "rgb", ("Band 1", "Band 2", "Band 3"), {}),
        ("a.tif", "rgb", ("b1", "b2", "b3"), {}),
        ("Côte d'Or (été) [1] #2?!.TIF", "rgb", None, {}),
        ("a.tif", "..gbr", None, {"bands": "5, 3,4"}),
        ("a.tif", "gbr", ("x", "y", "z"), {"bands": "Z,x,y"}),
        ("a.tif", "bgr.", None, {"sensor": "PlanetScope", "range": "0,2750"}),
    ],
)
def test_red_green_and_blue_are_found(tmp_path, file, order, names, settings):
    pixels = seen(write(tmp_path / file, stack(order), names), **settings)
    assert np.array_equal(pixels.rgb, as_bytes(reflectance()))


def test_planetscope_outranks_its_wrong_colour_tags(tmp_path):
    path = write(tmp_path / "x_3B_AnalyticMS_SR.tif", stack("bgr."), colorinterp=[*RGB, ColorInterp.undefined])
    assert open_scene(path).describe()["bands"]["used"] == ["band 3", "band 2", "band 1"]


@pytest.mark.parametrize(
    ("order", "names", "colours"),
    [
        ("rgb.rgb.", None, None),
        ("bgr.", None, None),
        ("bgr.", None, [*RGB, ColorInterp.undefined]),
        (".rg", ("B08", "B04", "B03"), None),
        ("rg", None, None),
    ],
)
def test_an_unclear_layout_asks_for_bands(tmp_path, order, names, colours):
    path = write(tmp_path / "a.tif", stack(order), names, **({"colorinterp": colours} if colours else {}))
    with pytest.raises(SceneError, match=r"a\.tif has .*--bands"):
        open_scene(path)


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"bands": "1,2"}, UsageError, "three bands"),
        ({"bands": "1,2,4"}, SceneError, "no band '4'; it has 3 unnamed bands"),
        ({"bands": "0,1,2"}, SceneError, "no band '0'"),
        ({"bands": "1,,2"}, SceneError, "no band ''"),
        ({"sensor": "modis"}, UsageError, "choose from"),
        ({"range": "9,1"}, UsageError, "LOW,HIGH"),
        ({"range": "0,inf"}, UsageError, "LOW,HIGH"),
    ],
)
def test_wrong_settings_are_named(tmp_path, settings, error, message):
    with pytest.raises(error, match=message):
        open_scene(write(tmp_path / "a.tif", stack("rgb")), ReadSettings(**settings))


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_panchromatic_imagery_is_grey(tmp_path, dtype):
    pixels = seen(write(tmp_path / "a.tif", (as_bytes(reflectance()) if dtype == "uint8" else reflectance())[:1]))
    assert (pixels.rgb == pixels.rgb[0]).all()
    assert pixels.rgb.std() > 15


@pytest.mark.parametrize(
    ("file", "values", "options", "reason"),
    [
        ("a.tif", noise((64, 64)).astype("float32"), {}, "float32 values"),
        ("srtm_30.tif", noise((64, 64)).astype("uint16"), {}, "named 'srtm'"),
        ("a.tif", noise((64, 64)).astype("uint16"), {"units": ["m"]}, "is in m"),
        ("a.tif", noise((64, 64)) // 40, {}, "like a class map"),
        ("a.tif", noise((64, 64)), {"photometric": "palette"}, "colour palette"),
    ],
)
def test_other_data_is_refused_with_the_reason(tmp_path, file, values, options, reason):
    path = write(tmp_path / file, values[:1], **options)
    with pytest.raises(SceneError, match=reason):
        open_scene(path)
    assert open_scene(path, ReadSettings(bands="1")).shape == (64, 64)


def test_a_smooth_surface_is_not_taken_for_panchromatic_imagery(tmp_path):
    rows, cols = np.indices((128, 128))
    hills = 900 + 300 * np.sin(rows / 20) * np.cos(cols / 25)
    with pytest.raises(SceneError, match="smooth"):
        open_scene(write(tmp_path / "a.tif", hills.astype("uint16")[None]))


def test_unnamed_bands_that_look_reversed_are_not_guessed(tmp_path):
    path = write(tmp_path / "a.tif", stack("bgr"))
    with pytest.raises(SceneError, match="--bands 3,2,1"):
        open_scene(path)
    assert np.array_equal(seen(path, bands="3,2,1").rgb, as_bytes(reflectance()))


def test_a_drone_survey_is_no_satellite_whatever_its_name(tmp_path):
    path = write(tmp_path / "plot_L5.tif", noise((40, 40)), ("b1", "b2", "b3"), transform=GRID @ Affine.scale(0.01))
    assert np.array_equal(seen(path).rgb, noise((40, 40)))
