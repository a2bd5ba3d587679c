import numpy as np
import pytest
from rasterio.transform import from_origin

from tests.scene.rasters import S2, as_bytes, difference, reflectance, seen, write

TAGS = {"scales": [1e-4] * 3, "offsets": [-0.1] * 3}
AERIAL = {"transform": from_origin(500_000, 5_000_000, 0.5, 0.5)}


def ground(red, green, blue, spread=0.08):
    """One kind of ground, with texture."""
    texture = 1 + spread * np.random.default_rng(0).standard_normal((96, 96)).clip(-2.5, 2.5)
    return np.array([red, green, blue])[:, None, None] * texture


def surface():
    """The same ground after a plain dark-object correction, x 10000."""
    top = reflectance().astype(float)
    return ((top - np.array([280, 400, 750])[:, None, None]) / 0.83).clip(1).astype("uint16")


@pytest.mark.parametrize(
    ("store", "options"),
    [
        (lambda values: values, {}),
        (lambda values: values.astype("int16"), {}),
        (lambda values: values.astype("int32"), {}),
        (lambda values: values.astype("float32"), {}),
        (lambda values: values / 1e4, {}),
        (lambda values: values + 1000, {}),
        (lambda values: (values + 1000).astype("float32") / 1e4, {}),
        (lambda values: values + 1000, TAGS),
        (lambda values: values + 1000, {"scales": [1e-4] * 3}),
        (lambda values: values + 1000, TAGS | {"offsets": [-1000] * 3}),
        (lambda values: values, TAGS),
        (lambda values: as_bytes(values), {}),
        (lambda values: as_bytes(values).astype("float64"), {}),
        (lambda values: as_bytes(values).astype("uint16"), {}),
        (lambda values: values * 5 + 5000, {"scales": [2e-5] * 3, "offsets": [-0.1] * 3, "names": None}),
    ],
)
def test_however_reflectance_is_stored_it_looks_the_same(tmp_path, store, options):
    pixels = seen(write(tmp_path / "a.tif", store(reflectance()), **{"names": S2} | options))
    assert difference(pixels.rgb, as_bytes(reflectance())) < 0.05


@pytest.mark.parametrize(
    ("file", "store"),
    [
        ("l2a.tif", lambda: surface()),
        ("a.tif", lambda: surface()),
        ("a.tif", lambda: surface() + 1000),
        ("LC08.tif", lambda: ((surface() / 1e4 + 0.2) / 2.75e-5).astype("uint16")),
        ("LC08.tif", lambda: reflectance() * 5 + 5000),
        ("tci.tif", lambda: as_bytes(surface() * 1.1)),
        ("tci_with_some_haze.tif", lambda: as_bytes(surface() * 1.1 + np.array([0, 0, 100])[:, None, None])),
        ("dark.tif", lambda: as_bytes(reflectance() * 0.3)),
        ("hazy.tif", lambda: (as_bytes(reflectance()) * 0.6 + 102).astype("uint8")),
    ],
)
def test_other_renderings_are_brought_close(tmp_path, file, store):
    pixels = seen(write(tmp_path / file, store()))
    assert difference(pixels.rgb, as_bytes(reflectance())) < 20


@pytest.mark.parametrize(
    ("colour", "options"),
    [((38, 63, 76), {}), ((24, 40, 66), {}), ((215, 180, 140), {}), ((235, 235, 240), {}), ((20, 45, 40), AERIAL)],
    ids=["forest", "sea", "sand", "cloud", "dark water from the air"],
)
def test_8_bit_ground_of_one_kind_is_unchanged(tmp_path, colour, options):
    values = ground(*colour, spread=0.03).clip(1, 255).astype("uint8")
    assert np.array_equal(seen(write(tmp_path / "a.tif", values, **options)).rgb, values)


def test_underexposed_aerial_imagery_is_brightened(tmp_path):
    right = as_bytes(reflectance())
    assert difference(seen(write(tmp_path / "a.tif", right // 4, **AERIAL)).rgb, right) < 20


@pytest.mark.parametrize("colour", [(4400, 3200, 2100), (8200, 8300, 8500)], ids=["desert", "snow"])
@pytest.mark.parametrize(("added", "options"), [(0, {}), (1000, {}), (1000, TAGS)])
def test_bright_ground_keeps_its_texture_and_hue(tmp_path, colour, added, options):
    rgb = seen(write(tmp_path / "a.tif", (ground(*colour) + added).astype("uint16"), S2, **options)).rgb
    assert (rgb == 255).mean() < 0.02
    assert rgb[0].std() > 8
    assert rgb[0].mean() > 170
    assert rgb[2].mean() / rgb[0].mean() == pytest.approx(colour[2] / colour[0], abs=0.12)


def test_desert_beside_dark_ground_keeps_both(tmp_path):
    values = reflectance()[:, :96]
    values[:, :, :96] = ground(4400, 3200, 2100)
    rgb = seen(write(tmp_path / "a.tif", values, S2)).rgb
    assert rgb[0, :, :96].std() > 5
    assert difference(rgb[:, :, 96:], as_bytes(values[:, :, 96:])) < 0.5


def test_haze_is_not_taken_for_the_offset(tmp_path):
    values = ground(1050, 1250, 1550, spread=0.02).astype("uint16")
    assert np.array_equal(seen(write(tmp_path / "a.tif", values, S2)).rgb, as_bytes(values))


def test_full_range_16_bit_keeps_its_colour_balance(tmp_path):
    right = as_bytes(reflectance())
    rgb = seen(write(tmp_path / "a.tif", right.astype("uint16") * 257, **AERIAL)).rgb
    assert 60 < np.median(rgb) < 160
    assert np.array_equal(np.argsort(rgb.mean(axis=(1, 2))), np.argsort(right.mean(axis=(1, 2))))


@pytest.mark.parametrize("colour", [(300, 420, 560), (50_000, 50_000, 51_000)], ids=["sea", "cloud"])
def test_a_flat_scene_of_an_unknown_sensor_does_not_become_noise(tmp_path, colour):
    rgb = seen(write(tmp_path / "a.tif", ground(*colour, spread=0.01).astype("uint16"), **AERIAL)).rgb
    assert rgb.std(axis=(1, 2)).max() < 3
    assert rgb[0].mean() < rgb[2].mean()


def test_range_overrides_everything(tmp_path):
    values = np.tile(np.array([50, 100, 150, 200, 900], "uint16"), (3, 4, 1))
    assert seen(write(tmp_path / "a.tif", values, S2), range="100,200").rgb[0, 0].tolist() == [1, 1, 128, 255, 255]
