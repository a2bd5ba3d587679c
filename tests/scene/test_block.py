import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from affine import Affine
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from rsmap.errors import SceneError
from rsmap.scene import PatchGrid, chunk_shape, open_scene, plan_grid, read_block, read_chip
from rsmap.settings import Length, ReadSettings
from tests.scene.rasters import GRID, S2, as_bytes, noise, reflectance, write

seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def pairs(low, high):
    return st.tuples(st.integers(low, high), st.integers(low, high))


def cut(values, patch, stride):
    """(..., H, W) as (..., rows, cols, h, w)."""
    return sliding_window_view(values, patch, (-2, -1))[..., :: stride[0], :: stride[1], :, :]


def by_chunks(scene, grid, chunk, size=None):
    """Every patch's colour and validity, read in blocks of `chunk` patches."""
    rows, cols = (
        [range(start, min(start + step, count)) for start in range(0, count, step)]
        for count, step in zip(grid.shape, chunk, strict=True)
    )
    blocks = [[read_block(scene, grid, down, across, size) for across in cols] for down in rows]
    return [
        np.concatenate(
            [np.concatenate([cut(getattr(b, name), b.patch, b.stride) for b in line], -3) for line in blocks], -4
        )
        for name in ("rgb", "valid")
    ]


def holed_scene(folder, shape, seed, south_up=False, **options):
    values, random = noise(shape, seed), np.random.default_rng(seed)
    valid = random.random(shape) > random.choice([0, 0.02, 0.97])
    for top, left, height, width in random.integers(0, max(shape), (3, 4)):
        valid[top : top + height, left : left + width] = False
    valid[-1, -1] = True
    stored, transform = values * valid, GRID
    if south_up:
        stored, transform = stored[:, ::-1], GRID @ Affine(1, 0, 0, 0, -1, shape[0])
    path = write(folder / "a.tif", stored, nodata=0, transform=transform, **options)
    return open_scene(path, ReadSettings(range="1,255")), values * valid, valid


@seeded
@given(pairs(1, 60), pairs(4, 30), pairs(3, 30), pairs(2, 7), st.integers(0, 99), st.booleans())
def test_patches_cover_every_valid_pixel_in_place_whatever_the_chunks(
    tmp_path_factory, shape, patch, stride, chunk, seed, south_up
):
    scene, values, valid = holed_scene(tmp_path_factory.mktemp("scene"), shape, seed, south_up)
    stride = min(stride[0], patch[0]), min(stride[1], patch[1])
    grid = PatchGrid(shape, scene.transform, patch, stride)
    rgb, found = by_chunks(scene, grid, chunk)

    padding = [((p - s) // 2, p + s) for p, s in zip(patch, stride, strict=True)]
    rows, cols = -(-shape[0] // stride[0]), -(-shape[1] // stride[1])
    assert np.array_equal(found, cut(np.pad(valid, padding), patch, stride)[:rows, :cols])
    assert np.array_equal(rgb * found, cut(np.pad(values, [(0, 0), *padding]), patch, stride)[:, :rows, :cols])

    used = found.any(axis=(2, 3))
    assert rgb[:, used].all(), "no hole is left black"
    assert np.array_equal(rgb[:, used], by_chunks(scene, grid, grid.shape)[0][:, used])


@seeded
@given(pairs(1, 5000), pairs(1, 300), st.integers(1, 14))
def test_cells_just_cover_the_scene(shape, stride, k):
    grid = PatchGrid(shape, GRID, stride, stride)
    rows, cols = grid.cell_shape(k)
    to_pixels = ~GRID @ grid.cell_transform(k)
    assert to_pixels @ (0, 0) == pytest.approx((0, 0), abs=1e-6)
    assert (np.array(to_pixels @ (cols, rows)) > np.array(shape[::-1]) - 1e-6).all()
    assert (np.array(to_pixels @ (cols - 1, rows - 1)) < np.array(shape[::-1]) - 1e-6).all()


@pytest.mark.parametrize("overviews", [None, [2], [2, 4]])
@pytest.mark.parametrize("stride", [32, 16])
def test_decimated_patches_are_averages_whatever_the_chunks(tmp_path, overviews, stride):
    values = noise((100, 132))
    scene = open_scene(write(tmp_path / "a.tif", values, overviews=overviews))
    grid = PatchGrid(scene.shape, GRID, (32, 32), (stride, stride))
    rgb, valid = by_chunks(scene, grid, (2, 3), size=8)
    top = stride - grid.margin[0]
    expected = values[:, top : top + 32, top : top + 32].reshape(3, 8, 4, 8, 4).mean(axis=(2, 4))
    assert np.abs(rgb[:, 1, 1] - expected).max() <= 1
    assert valid.any(axis=(2, 3)).all()
    assert np.array_equal(rgb, by_chunks(scene, grid, grid.shape, size=8)[0])


def test_decimation_keeps_a_lone_last_pixel(tmp_path):
    scene = open_scene(write(tmp_path / "a.tif", noise((33, 33))))
    block = read_block(scene, PatchGrid((33, 33), GRID, (32, 32), (32, 32)), range(1, 2), range(1, 2), 8)
    assert block.valid.sum() == 1


def test_a_long_patch_in_metres_can_be_decimated(tmp_path):
    scene = open_scene(write(tmp_path / "a.tif", noise((40, 40)), transform=GRID @ Affine.scale(0.03)))
    grid = plan_grid(scene, Length(value=640, unit="m"), None)
    assert grid.patch[0] == pytest.approx(640 / 0.3, rel=0.01)
    assert 224 <= read_block(scene, grid, range(1), range(1), 224).patch[0] < 448


def test_the_overhang_mirrors_the_scene(tmp_path):
    values = noise((64, 34))
    scene = open_scene(write(tmp_path / "a.tif", values))
    block = read_block(scene, PatchGrid(scene.shape, GRID, (64, 64), (64, 64)), range(1), range(1))
    assert np.array_equal(block.rgb[:, :, 34:], values[:, :, :3:-1])


def test_a_pickled_scene_is_read_alike_from_many_threads(tmp_path):
    scene = open_scene(write(tmp_path / "a.tif", reflectance(), S2, compress="deflate"))
    copy, grid = pickle.loads(pickle.dumps(scene)), plan_grid(scene, Length(value=8, unit="px"), None)
    with ThreadPoolExecutor(4) as pool:
        lines = list(pool.map(lambda row: read_block(copy, grid, range(row, row + 1), range(20)).rgb, range(16)))
    assert np.array_equal(np.concatenate(lines, axis=1), as_bytes(reflectance()))


@pytest.mark.parametrize(
    ("options", "shape"), [({}, (1, 16)), ({"tiled": True, "blockxsize": 16, "blockysize": 16}, (4, 4))]
)
def test_chunks_follow_the_layout_of_the_file(tmp_path, options, shape):
    scene = open_scene(write(tmp_path / "a.tif", noise((64, 64)), **options))
    assert chunk_shape(scene, plan_grid(scene, Length(value=4, unit="px"), None), 16) == shape


def test_chips_keep_their_colours(tmp_path):
    dark = noise((32, 32)) // 8 * (np.indices((32, 32))[0] > 9).astype("uint8")
    for name in ("a.png", "a.tif"):
        Image.fromarray(dark.transpose(1, 2, 0)).save(tmp_path / name)
        assert np.array_equal(read_chip(tmp_path / name, 32), dark)
    square = reflectance()[:, :, :128]
    assert np.array_equal(read_chip(write(tmp_path / "b.tif", square, S2), 128), as_bytes(square))
    assert read_chip(tmp_path / "a.png", 20).shape == (3, 20, 20)
    (tmp_path / "c.jpg").write_text("no picture")
    with pytest.raises(SceneError, match=r"c\.jpg cannot be read"):
        read_chip(tmp_path / "c.jpg", 32)


@pytest.mark.parametrize("shrink", [1, 5, 50])
def test_patches_with_data_are_counted_from_a_picture_of_any_size(shrink):
    grid, valid = PatchGrid((200, 400), GRID, (20, 20), (20, 20)), np.zeros((200, 400), bool)
    # Specks, as between clouds, where the picture can show them; else the half of the scene that they lie in.
    valid[:100:20, ::20] = True
    valid[:100] |= shrink > 20
    assert grid.count_touching(valid[::shrink, ::shrink]) == 100
