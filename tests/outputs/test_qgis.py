"""Styles, project and plugin in a real, headless QGIS."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import rasterio
from click.testing import CliRunner
from PIL import Image

from rsmap.cli import main
from rsmap.outputs import ResultFolder
from rsmap.outputs.qgis import project
from rsmap.paths import bundled
from rsmap.scene import open_scene

SYSTEM_PYTHON = "/usr/bin/python3"
NAMES = ['trees & "bush"', "water"]


@pytest.fixture
def qgis(need, tmp_path):
    need(Path("/usr/lib/python3/dist-packages/qgis").is_dir(), "python3-qgis")

    def run(*arguments):
        environment = os.environ | {"QT_QPA_PLATFORM": "offscreen", "QGIS_CUSTOM_CONFIG_PATH": str(tmp_path / "qgis")}
        command = [SYSTEM_PYTHON, Path(__file__).with_name("in_qgis.py"), *arguments]
        done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=600)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1])

    return run


def one_file_per_band(scene, product):
    product.mkdir()
    with rasterio.open(scene.source) as source:
        for band, values in zip(("B04", "B03", "B02"), source.read().astype("uint16") * 10, strict=True):
            with rasterio.open(
                product / f"{band}.tif", "w", **source.profile | {"count": 1, "dtype": "uint16"}
            ) as file:
                file.write(values, 1)
    return open_scene(product)


@pytest.mark.parametrize("split", [False, True], ids=["one file", "one file per band"])
def test_a_moved_result_opens_styled(qgis, tmp_path, make_result, make_scene, monkeypatch, split):
    monkeypatch.setattr(project, "BACKDROP_SIDE", 100)
    home = tmp_path / "before"
    home.mkdir()
    scene = make_scene(path=home / "forêt & lac.tif")
    scene = one_file_per_band(scene, home / "product") if split else scene
    classes = [{"name": NAMES[0], "code": 10, "colour": "#006400"}, {"name": NAMES[1], "code": 80, "colour": "#0064c8"}]
    ResultFolder(home / "result").publish(make_result(scene, classes), {})
    folder = home.rename(tmp_path / "after") / "result"
    seen = qgis("look", folder)

    assert len(seen["project"]) == 11
    assert all(layer["valid"] and layer["crs"] == "EPSG:3035" for layer in seen["project"].values())
    alone = seen["alone"]
    assert alone["class"]["classes"] == [[10, NAMES[0], "#006400", 255], [80, NAMES[1], "#0064c8", 255]]
    assert seen["attributes"] == NAMES
    assert alone["confidence"]["renderer"] == alone["ood"]["renderer"] == "singlebandpseudocolor"
    assert [(label, alpha > 0) for _, label, _, alpha in alone["abstain"]["classes"]] == [
        ("accepted", False),
        ("unsure", True),
        ("novel", True),
    ]
    assert alone["novel_regions"]["choices"] == ["(none)", *NAMES, "burn scar"]
    assert alone["novel_regions"]["labels"] == ["1 burn scar?"]
    assert alone["review"]["choices"] == ["(none)", *NAMES]
    for name, title in {"class": "Land cover", "novel_regions": "Novel regions", "review": "Spots to label"}.items():
        assert seen["project"][title] == alone[name]

    drawn, source, imagery = (
        np.asarray(Image.open(folder / f"{name}.png").convert("RGB"), int) for name in ("all", "source", "imagery")
    )
    assert [drawn[400, 100].tolist(), drawn[200, 800].tolist()] == [[0, 100, 0], [0, 100, 200]]
    assert drawn[240, 200].tolist() == [255, 0, 200]  # the region's outline
    assert np.corrcoef(source.mean(2).ravel(), imagery.mean(2).ravel())[0, 1] > 0.8


def test_installing_twice_keeps_the_users_settings(tmp_path, monkeypatch):
    monkeypatch.setattr("rsmap.outputs.qgis.install.user_data_path", lambda *_, **__: tmp_path)
    settings = tmp_path / "QGIS3/profiles/field work/QGIS/QGIS3.ini"
    settings.parent.mkdir(parents=True)
    settings.write_text("[PythonPlugins]\nprocessing=true")
    (tmp_path / "QGIS3/profiles/profiles.ini").write_text("[core]\ndefaultProfile=field work\n")
    for _ in range(2):
        assert "field work" in CliRunner().invoke(main, ["qgis", "install"]).output
    assert settings.read_text() == "[PythonPlugins]\nprocessing=true\n[PythonPlugins]\nrsmap_qgis=true\n"


def test_the_plugin_maps_the_sample_through_processing(qgis, tmp_path, tiny_model):
    profile, folder = tmp_path / "profile", tmp_path / "my result"
    assert CliRunner().invoke(main, ["qgis", "install", str(profile)]).exit_code == 0
    sample = bundled("sample_tiles") / "virginia_coast.tif"
    seen = qgis("plugin", profile, sample, folder, shlex.join(["--model", tiny_model, "--chunk", "512"]))

    assert seen["enabled"] == "true"
    assert seen["mapped"]["done"], seen["mapped"]["log"]
    assert seen["mapped"]["results"]["CLASSES"] == str(folder / "class.tif")
    assert seen["mapped"]["progress"]
    assert [label for _, label, _, _ in seen["loaded"]["Land cover"]["classes"]] == ["water", "forest"]
    assert all(layer["valid"] for layer in seen["loaded"].values())
    assert list(pyogrio.read_dataframe(folder / "review.gpkg", layer="review")["class"].dropna()) == ["water"]
    assert not {"rsmap", "torch", "rasterio", "numpy"} & set(seen["imported"])
    assert not seen["refused"]["done"]
    assert "No such option" in seen["refused"]["log"]
    assert f"'--examples={folder / 'review.gpkg'}', '--overwrite'" in seen["again"]["log"]
    assert seen["layers"] == len(seen["loaded"]) == 6
    assert not seen["cancelled"]["results"]
