import json
import shutil

import numpy as np
import pytest
import rasterio
from affine import Affine
from click.testing import CliRunner
from PIL import Image

import rsmap
from rsmap.cli import main
from rsmap.errors import EvaluationError, UsageError

COLOURS = {"forest": (20, 90, 30), "sea": (20, 40, 150), "sand": (220, 200, 150)}


@pytest.fixture(scope="module")
def chips(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("chips"), np.random.default_rng(0)
    for name, colour in COLOURS.items():
        (root / name.title()).mkdir()
        for number in range(8):
            pixels = (colour + rng.integers(-15, 16, (32, 32, 3))).astype("uint8")
            Image.fromarray(pixels).save(root / name.title() / f"{number}.png")
    return root


@pytest.fixture
def settings(tiny_model):
    return {"model": tiny_model, "ontology": ",".join(COLOURS), "device": "cpu"}


def test_chips_score_as_they_do_in_a_scene(chips, settings, tmp_path):
    files = sorted(chips.glob("*/*.png"))
    mosaic = np.concatenate([np.asarray(Image.open(file)) for file in files]).transpose(2, 0, 1)
    grid = Affine(10, 0, 500_000, 0, -10, 5_000_000)
    with rasterio.open(tmp_path / "scene.tif", "w", "GTiff", 32, 32 * 24, 3, "EPSG:32633", grid, "uint8") as file:
        file.write(mosaic)
    codes = np.repeat([list(COLOURS).index(file.parent.name.lower()) + 1 for file in files], 32 * 32).astype("uint8")
    with rasterio.open(tmp_path / "truth.tif", "w", "GTiff", 32, 32 * 24, 1, "EPSG:32633", grid, "uint8") as file:
        file.write(codes.reshape(1, -1, 32))
    rsmap.classify(tmp_path / "scene.tif", tmp_path / "map", patch=32, detail="patch", smooth=False, **settings)

    of_map = rsmap.evaluate(tmp_path / "map", tmp_path / "truth.tif").report
    of_chips = rsmap.evaluate(chips, **settings).report
    assert np.array_equal(of_map["confusion"], np.multiply(of_chips["confusion"], 32 * 32))
    assert of_map["metrics"]["ece"] == pytest.approx(of_chips["metrics"]["ece"], abs=0.01)


def test_copies_of_examples_are_left_out(chips, settings, tmp_path):
    for folder in chips.iterdir():
        (tmp_path / folder.name).mkdir()
        for number in range(2):
            shutil.copy(folder / f"{number}.png", tmp_path / folder.name / f"renamed{number}.png")
    report = rsmap.evaluate(chips, examples=tmp_path, **settings).report
    assert (report["samples"], report["left_out"], report["metrics"]["top1"]) == (18, {"served as examples": 6}, 1)
    with pytest.raises(EvaluationError, match="keep some for the test"):
        rsmap.evaluate(chips, examples=chips, **settings)


def test_the_ladder_ends_at_the_method_itself(chips, settings, tmp_path):
    evaluation = rsmap.evaluate(chips, ablate=True, per_class=5, classes="forest,sea", **settings)
    report = evaluation.report
    assert (report["samples"], report["left_out"]) == (10, {"ignored": 5})
    assert report["ablation"][-1]["ece"] == pytest.approx(report["metrics"]["ece"])
    assert len({row["ece"] for row in report["ablation"]}) > 2
    assert "+ refinement" in str(evaluation)


def test_the_command_prints_json_alone_and_keeps_to_the_coverage(chips, settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = [word for name, value in settings.items() for word in (f"--{name}", value)]
    done = CliRunner().invoke(main, ["evaluate", str(chips), *options, "--coverage", "0.5", "--json"])
    report = json.loads(done.stdout)
    assert (report["samples"], [sum(row) for row in report["confusion"]]) == (24, [8, 8, 8])
    assert report["metrics"]["coverage"] == pytest.approx(0.5, abs=1 / 24)
    assert {"prior_entropy", "prompt_stability", "view_agreement"} <= set(report["diagnostics"])
    assert not list(tmp_path.iterdir())


def test_a_withheld_class_is_found_novel(chips, settings, tmp_path):
    evaluation = rsmap.evaluate(chips, withhold="sand", shots=[0, 4], trials=1, **settings)
    assert evaluation.report["trials"] == [{"withheld": ["sand"], "known_chips": 8, "novel_chips": 8}]
    assert max(row["auroc"] for row in evaluation.report["novelty"] if row["shots"] == 4) == 1
    evaluation.save(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"evaluation.json", "histograms.png"}


def test_a_share_is_withheld_and_a_second_set_is_all_novel(chips, settings, tmp_path):
    shutil.copytree(chips / "Sand", tmp_path / "anything")
    options = {"classes": "forest,sea", "shots": [0], "trials": 1}
    (trial,) = rsmap.evaluate(chips, withhold=0.5, unknown=tmp_path, **options, **settings).report["trials"]
    assert (len(trial["withheld"]), trial["known_chips"], trial["novel_chips"]) == (1, 8, 16)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"withhold": "forest,sea,sand"}, UsageError, "no known class"),
        ({"withhold": "sand"}, EvaluationError, "too few for 8 shots"),
        ({"shots": [4]}, UsageError, "--shots needs --withhold"),
        ({"ontology": "forest,sea"}, EvaluationError, r"no class of custom \(Sand\)"),
    ],
)
def test_wrong_calls(chips, settings, options, error, message):
    with pytest.raises(error, match=message):
        rsmap.evaluate(chips, **settings | options)
