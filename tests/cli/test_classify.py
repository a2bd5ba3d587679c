import json
import signal
import subprocess
import sys
from functools import partial

import pytest
import rasterio
from click.testing import CliRunner

from rsmap.cli import COMMANDS, main
from rsmap.cli.options import PLACES
from rsmap.settings import Settings
from tests.pipeline.scenes import arguments, fields, write_scene


@pytest.fixture
def scene(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_scene(tmp_path / "scene.tif").name


def rsmap(*words):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


def test_a_run_shows_progress_and_a_summary_and_is_then_up_to_date(scene, tiny_model, tmp_path):
    done = rsmap("classify", scene, *arguments(tiny_model))
    run = json.loads((tmp_path / "scene_rsmap" / "run.json").read_text())
    largest = max(run["classes"], key=lambda entry: entry["area"])
    assert done.stdout.split()[0] == largest["name"]
    assert f"{largest['share']:.1%}" in done.stdout.splitlines()[0]
    assert done.stderr.splitlines()[:2] == ["encode 0%", "encode 100%"]
    assert rsmap("classify", scene, *arguments(tiny_model)).stdout == "scene_rsmap is up to date.\n"


def test_options_win_over_the_config_file_and_both_are_recorded(scene, tiny_model, tmp_path):
    (tmp_path / "config.yaml").write_text("seed: 7\nsmooth: true\nprior: uniform\n")
    words = "--config", "config.yaml", "--no-smooth", "--classes", "water,3", "-q"
    assert rsmap("classify", scene, *words, *arguments(tiny_model)).output == ""
    run = json.loads((tmp_path / "scene_rsmap" / "run.json").read_text())
    assert [run["settings"][name] for name in ("seed", "smooth", "prior")] == [7, False, "uniform"]
    assert [entry["name"] for entry in run["classes"]] == ["water", "sand"]


def test_a_scene_with_no_crs_is_said_to_be_in_pixel_space(scene, tiny_model, tmp_path):
    write_scene(tmp_path / scene, crs=None)
    assert "pixel space" in rsmap("classify", scene, *arguments(tiny_model)).stdout


@pytest.mark.parametrize(
    ("words", "status", "named"),
    [
        (["absent.tif"], 1, "absent.tif"),
        (["scene.tif", "--ontology", "absent.yaml"], 1, "absent.yaml"),
        (["scene.tif", "--model", "absent"], 1, "absent"),
        (["scene.tif", "--device", "cuda:99"], 1, "cuda:99"),
        (["scene.tif", "--profile", "absent"], 1, "absent"),
        (["scene.tif", "--examples", "absent.gpkg"], 1, "absent.gpkg"),
        (["scene.tif", "-o", "scene.tif/result"], 1, "scene.tif/result"),
        (["scene.tif", "--patch", "wide"], 2, "wide"),
        (["scene.tif", "--chunk", "0"], 2, "chunk"),
        (["scene.tif", "--coverage", "0.9", "--max-risk", "0.1"], 2, "only one"),
        (["scene.tif", "--workers", "2", "--scheduler", "tcp://127.0.0.1:0"], 2, "only one"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(scene, tiny_model, tmp_path, words, status, named):
    done = rsmap("classify", *arguments(tiny_model), *words)
    (line,) = done.stderr.splitlines()
    assert (done.exit_code, named in line) == (status, True), line
    assert [path.name for path in tmp_path.iterdir()] == [scene]


def test_fit_writes_a_profile_that_classify_takes(scene, tiny_model, tmp_path):
    assert rsmap("fit", scene, "-o", "mine.safetensors", *arguments(tiny_model)).exit_code == 0
    rsmap("classify", scene, "--profile", "mine.safetensors", *arguments(tiny_model))
    assert json.loads((tmp_path / "scene_rsmap" / "run.json").read_text())["profile"]["name"] == "mine"


def test_an_interrupt_leaves_no_result_and_the_next_run_finishes(scene, tiny_model, tmp_path):
    write_scene(tmp_path / scene, fields((400, 400)))
    words = ["classify", scene, *arguments(tiny_model, chunk=32)]
    # A test run that was started in the background ignores SIGINT, and so would its children.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    command = [sys.executable, "-m", "rsmap", *words]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        next(line for line in process.stderr if line.startswith("encode 1"))
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == -signal.SIGINT
    assert [path.name for path in (tmp_path / "scene_rsmap").iterdir()] == [".rsmap"]
    assert rsmap(*words[:-2]).exit_code == 0
    with rasterio.open(tmp_path / "scene_rsmap" / "class.tif") as raster:
        assert raster.read().all()


def test_every_option_is_a_setting_with_help():
    assert all(Settings.model_fields[name].description for name in PLACES)


def test_help_loads_no_heavy_library():
    code = f"""
import sys
from rsmap.cli import main
main.main(["--help"], standalone_mode=False)
assert "pydantic" not in sys.modules
for name in {list(COMMANDS)}:
    main.main([name, "--help"], standalone_mode=False)
    assert not {{"torch", "rasterio", "dask"}} & set(sys.modules), name
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Abstention and novelty:" in done.stdout
