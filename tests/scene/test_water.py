"""The water that infrared bands show."""

import numpy as np
import pytest
from affine import Affine

from rsmap.scene import PatchGrid, open_scene, read_block
from rsmap.settings import ReadSettings
from tests.scene.rasters import GRID, reflectance, write

FLOOD, SNOW, SHADE, GAP = (np.s_[32:64, left : left + 32] for left in (0, 32, 64, 96))
SENTINEL = ("B1", "B2", "B3", "B4", "B5", "B6", "B7", "B8", "B8A", "B9", "B10", "B11", "B12")


@pytest.fixture(scope="module")
def bands():
    """Reflectance x 10000 of green land, with a square of each thing that could pass for water."""
    red, green, blue = reflectance()
    nir, swir = np.full_like(red, 3000), np.full_like(red, 1800)
    for square, values in ((FLOOD, (1300, 1100, 200)), (SNOW, (8000, 7000, 600)), (SHADE, (500, 900, 250))):
        green[square], nir[square], swir[square] = values
    green[GAP], nir[GAP], swir[GAP] = 1300, 1100, 0
    return {"red": red, "green": green, "blue": blue, "nir": nir, "swir": swir, "other": np.full_like(red, 20)}


def stack(bands, order):
    """`order` has the first letter of each band."""
    return np.stack([next(values for name, values in bands.items() if name[0] == letter) for letter in order])


def water_of(source, size=None, rows=range(4), cols=range(5), **settings):
    scene = open_scene(source, ReadSettings(**settings))
    return read_block(scene, PatchGrid(scene.shape, GRID, (32, 32), (32, 32)), rows, cols, size).water


def flood():
    expected = np.zeros((128, 160), bool)
    expected[FLOOD] = True
    return expected


@pytest.mark.parametrize(
    ("file", "order", "names"),
    [
        ("a.tif", "obgrooonoooso", SENTINEL),
        ("a.tif", "obgrooonoooso", None),
        ("a.tif", "obgrooonoooso", tuple(f"B{number}" for number in range(1, 14))),
        ("a.tif", "obgrooonooso", None),
        ("a.tif", "srgbn", ("SWIR 1", "Red", "Green", "Blue", "NIR")),
        ("LC08.tif", "obgrnsoo", tuple(f"SR_B{number}" for number in (1, 2, 3, 4, 5, 6, 8, 11))),
        ("LC08.tif", "obgrnso", None),
        ("LE07.tif", "bgrnso", None),
    ],
)
def test_only_the_flood_is_water(tmp_path, bands, file, order, names):
    assert np.array_equal(water_of(write(tmp_path / file, stack(bands, order), names)), flood())


def test_band_files_share_greens_offset_and_may_be_coarser(tmp_path, bands):
    for name, letter in {"B04": "r", "B03": "g", "B02": "b", "B08": "n", "B11": "s"}.items():
        values, step = stack(bands, letter), 2 if letter == "s" else 1
        values = np.where(values, values + 1000, 0)[:, ::step, ::step]
        write(tmp_path / f"{name}.tif", values, transform=GRID @ Affine.scale(step))
    scene = open_scene(tmp_path)
    assert scene.describe()["water"] == {"bands": ["B3", "B8", "B11"]}
    assert np.array_equal(water_of(tmp_path), flood())
    assert np.array_equal(water_of(tmp_path, size=8), flood()[::4, ::4])
    assert np.array_equal(water_of(tmp_path, rows=range(1, 5), cols=range(2)), np.pad(flood(), (0, 32))[32:, :64])
    write(tmp_path / "B08.tif", stack(bands, "s"))
    assert open_scene(tmp_path).fingerprint != scene.fingerprint


def test_masked_ground_is_no_water(tmp_path, bands):
    mask = write(tmp_path / "mask.tif", flood()[None].astype("uint8"))
    assert not water_of(write(tmp_path / "a.tif", stack(bands, "obgrooonooso")), mask=str(mask)).any()


@pytest.mark.parametrize(
    ("order", "names", "settings"),
    [
        ("obgrooonoooso", SENTINEL, {"bands": "4,3,2"}),
        ("obgrooonoooso", SENTINEL, {"range": "0,3000"}),
        ("rgbn", ("red", "green", "blue", "nir"), {}),
        ("bgrns", ("B2", "B3", "B4", "B8", "B11"), {}),  # on Landsat 8, panchromatic and thermal
    ],
)
def test_bands_that_are_in_doubt_give_no_water(tmp_path, bands, order, names, settings):
    assert water_of(write(tmp_path / "a.tif", stack(bands, order), names), **settings) is None
