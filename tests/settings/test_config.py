from pathlib import Path

import pytest

from rsmap.errors import UsageError
from rsmap.settings import Settings
from rsmap.settings.config import load_settings


@pytest.fixture
def config(tmp_path):
    def write(text):
        path = tmp_path / "run.yaml"
        path.write_bytes(text.encode("utf-8-sig"))
        return path

    return write


def test_a_config_as_people_type_it(config):
    path = config("false-alarm: 1e-3\r\nsmooth: no\r\nprofile: none\r\nbands: [4, 3, 2]\r\nclasses: no\r\noats:\r\n")
    expected = Settings(false_alarm=0.001, smooth=False, profile="none", bands="4,3,2", classes=("no",))
    assert load_settings(path) == expected


def test_options_win_and_none_is_not_given(config):
    path = config("seed: 3\npatch: 640m\noats: {stages: prompts}")
    settings = load_settings(path, seed=None, patch=64, examples=Path("a.gpkg"), classes=[10, 80], oats={})
    assert (settings.seed, str(settings.patch), settings.oats.stages) == (3, "64", ("prompts",))
    assert (settings.examples, settings.classes) == (("a.gpkg",), ("10", "80"))


def test_dumped_settings_and_an_empty_file_load(config):
    settings = Settings(patch="64", coverage=0.5, examples=("a", "b"))
    assert load_settings(config(settings.model_dump_json(indent=1))) == settings
    assert load_settings(**settings.model_dump()) == settings
    assert load_settings(config("# nothing yet")) == Settings()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nqualty: best", "line 2: unknown key 'qualty'; did you mean 'quality'"),
        ("oats:\n  stagse: []", "line 2: unknown key 'stagse'; did you mean 'stages'"),
        ("coverage: 80", "line 1: coverage should be less than or equal to 1"),
        ("patch: big", "line 1: patch: 'big' is no length"),
        ("stride: 0", "line 1: stride: '0' is no length"),
        ("oats: fast", "line 1: oats should hold `key: value` lines"),
        ("max_risk: 0.1\nmax-risk: 0.2", "line 2: 'max_risk' was already given"),
        ("format_version: 2", "line 1: format_version"),
    ],
)
def test_a_fault_is_reported_with_its_file_and_line(config, text, message):
    with pytest.raises(UsageError, match=f"run.yaml, {message}"):
        load_settings(config(text))


def test_a_wrong_option_is_not_blamed_on_the_file(config):
    with pytest.raises(UsageError, match=r"^coverage should be"):
        load_settings(config("coverage: 0.5"), coverage="2")
