import subprocess
import sys

import numpy as np
import pytest
import rioxarray
import xarray
from click.testing import CliRunner
from PIL import Image

import rsmap
from rsmap.api.inputs import sort_inputs
from rsmap.cli import main
from rsmap.errors import ExamplesError, OutputError, ProfileError, UsageError
from rsmap.profile import load_profile
from tests.pipeline.scenes import arguments, fields, options, write_points, write_scene


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    pixels = fields()
    pixels[:, :40, :40] = 0
    return write_scene(tmp_path_factory.mktemp("scene") / "scene.tif", pixels)


@pytest.fixture(scope="module")
def folder(scene, tiny_model):
    done = CliRunner().invoke(main, ["classify", str(scene), "-o", str(scene.parent / "cli"), *arguments(tiny_model)])
    assert done.exit_code == 0, done.output
    return scene.parent / "cli"


@pytest.fixture
def chips(tmp_path):
    for number in range(12):
        path = tmp_path / "chips" / ("water", "trees", "sand")[number % 3] / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(fields((16, 16), number).transpose(1, 2, 0)).save(path)
    return tmp_path / "chips"


@pytest.mark.parametrize("chunks", [None, 64])
def test_a_data_array_gives_the_map_of_the_command(scene, folder, tiny_model, chunks):
    result = rsmap.classify(rioxarray.open_rasterio(scene, chunks=chunks), **options(tiny_model))
    saved = rsmap.open_result(folder)
    xarray.testing.assert_allclose(result.dataset, saved.dataset, atol=1e-3)
    assert result.run["classes"] == saved.run["classes"]
    assert list(result.regions.columns) == list(saved.regions.columns)


def test_the_dataset_is_placed_like_the_rasters(folder):
    dataset = rsmap.open_result(folder).dataset
    for name, layer in dataset.items():
        with rioxarray.open_rasterio(folder / f"{name}.tif") as raster:
            assert np.array_equal(layer, raster.squeeze(), equal_nan=True)
            assert (layer.rio.crs, layer.rio.transform()) == (raster.rio.crs, raster.rio.transform())
            assert np.array_equal(layer.rio.nodata, raster.rio.nodata, equal_nan=True)
            assert np.allclose(layer.x, raster.x)
    assert dataset["class"].attrs["flag_meanings"] == "water trees sand"


def test_a_saved_result_is_the_one_that_the_command_would_write(scene, tiny_model, tmp_path):
    result = rsmap.classify(scene, **options(tiny_model))
    saved = result.save(tmp_path / "saved")
    xarray.testing.assert_identical(result.dataset, saved.dataset)
    assert result.plot().size == saved.plot().size
    again = CliRunner().invoke(main, ["classify", str(scene), "-o", str(tmp_path / "saved"), *arguments(tiny_model)])
    assert "up to date" in again.output

    other = rsmap.classify(scene, **options(tiny_model, classes=["water", "sand"]))
    with pytest.raises(OutputError, match="other settings"):
        other.save(tmp_path / "saved")
    assert len(other.save(tmp_path / "saved", overwrite=True).run["classes"]) == 2
    xarray.testing.assert_identical(result.dataset, saved.dataset)


def test_an_opened_result_is_copied_but_never_over_something(folder, tmp_path):
    result = rsmap.open_result(folder)
    assert result.save(tmp_path / "copy").run == result.run
    with pytest.raises(OutputError, match="exists"):
        result.save(tmp_path)
    with pytest.raises(OutputError, match="no finished result"):
        rsmap.open_result(tmp_path)


def test_a_misspelt_setting_is_named(scene):
    with pytest.raises(UsageError, match=r"ontolgy.*ontology"):
        rsmap.classify(scene, ontolgy="eurosat")


def test_a_profile_of_scenes_and_examples_serves_another_scene(scene, tiny_model, tmp_path):
    points = write_points(tmp_path / "points.geojson", [(100, 24, "sand"), (140, 164, "water"), (60, 60, "trees")])
    elsewhere = write_scene(tmp_path / "elsewhere.tif", fields(seed=1), crs="EPSG:32634")
    path = tmp_path / "new" / "region.safetensors"
    profile = rsmap.fit([scene, elsewhere], path, examples=points, **options(tiny_model))
    assert [file.name for file in path.parent.iterdir()] == [path.name]
    assert load_profile(path).fingerprint == profile.fingerprint
    with_it, without = (rsmap.classify(elsewhere, profile=name, **options(tiny_model)) for name in (path, "none"))
    assert with_it.run["profile"]["name"] == "region"
    assert not with_it.dataset["confidence"].equals(without.dataset["confidence"])

    with pytest.raises(ProfileError, match="--overwrite"):
        rsmap.fit(scene, path, **options(tiny_model))
    with pytest.raises(ExamplesError, match="no example"):
        rsmap.fit([elsewhere, elsewhere], path, overwrite=True, examples=points, **options(tiny_model))


def test_the_folder_names_of_chips_count_only_as_examples(chips, tiny_model, tmp_path):
    def fingerprint(folder, **others):
        return rsmap.fit(
            folder, tmp_path / "p.safetensors", overwrite=True, **options(tiny_model, **others)
        ).fingerprint

    unlabelled = fingerprint(chips)
    assert fingerprint(chips, examples=chips) != unlabelled
    for number, name in enumerate(("sand", "trees", "water")):
        (chips / name).rename(chips / str(number))
    assert fingerprint(chips) == unlabelled


def test_folders_are_told_apart_by_what_they_hold(chips, tmp_path):
    for band in ("B02", "B03", "B04"):
        write_scene(tmp_path / "product" / f"{band}.tif", fields()[:1])
    large = write_scene(tmp_path / "scenes" / "large.tif", fields((20, 700)))
    small = write_scene(tmp_path / "tiffs" / "small.tif")
    scenes, images = sort_inputs([chips, tmp_path / "product", large.parent, small.parent])
    assert scenes == [tmp_path / "product", large]
    assert images == [*sorted(chips.rglob("*.png")), small]


def test_importing_and_opening_a_result_need_no_torch(folder):
    code = f"import sys, rsmap; assert 'numpy' not in sys.modules; rsmap.open_result({str(folder)!r}); "
    assert subprocess.run([sys.executable, "-c", code + "assert 'torch' not in sys.modules"]).returncode == 0
