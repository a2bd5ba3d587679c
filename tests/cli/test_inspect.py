import json
import subprocess
import sys

from click.testing import CliRunner
from PIL import Image

from rsmap.cli import main
from rsmap.paths import bundled
from tests.scene.rasters import noise, write

SAMPLE = str(bundled("sample_tiles") / "virginia_coast.tif")


def inspect(*arguments):
    return CliRunner().invoke(main, ["inspect", *map(str, arguments)])


def test_it_gives_decisions_with_evidence_and_loads_no_torch():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "rsmap", "inspect", SAMPLE], capture_output=True, text=True
    )
    assert "B04, B03, B02\n        (from band names)" in done.stdout
    assert "1,280 x 1,024 pixels of 10 x 10 m, EPSG:32618" in done.stdout
    assert " rasterio\n" in done.stderr
    assert " torch\n" not in done.stderr


def test_json_holds_the_grid_and_the_estimate():
    report = json.loads(inspect(SAMPLE, "--json", "--patch", "640m", "--stride", "32").stdout)
    assert report["grid"] == {"patch": [64, 64], "stride": [32, 32], "shape": [32, 40], "patches": 1280}
    assert report["estimate"]["patches_to_encode"] == 1280
    assert report["radiometry"]["white"] == [2750] * 3


def test_a_preview_replaces_only_an_earlier_preview(tmp_path):
    scene = write(tmp_path / "scene.png", noise((40, 60)), driver="PNG")
    before = scene.read_bytes()
    for _ in range(2):
        assert inspect(scene, "--preview", tmp_path / "look.png").exit_code == 0
    with Image.open(tmp_path / "look.png") as picture:
        assert picture.getpixel((448 + 7, 298 + 7)) == tuple(noise((40, 60))[:, 20, 30])
    assert inspect(scene, "--preview", scene).exit_code == 2
    assert scene.read_bytes() == before


def test_a_refusal_is_one_line_that_names_the_file(tmp_path):
    result = inspect(write(tmp_path / "two.tif", noise((9, 9))[:2]))
    assert result.exit_code == 1
    assert len(result.stderr.splitlines()) == 1
    assert "two.tif has 2 unnamed bands" in result.stderr
