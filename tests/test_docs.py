"""The manual is true: its commands and its Python run, its YAML is valid, and its links lead somewhere.

`sh`, `console` and `python` blocks run, with the tiny model on this machine's CPU. In other blocks, and in the help,
commands are only parsed.
"""

import inspect
import re
import shlex
import shutil
import textwrap
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import rsmap
from rsmap.cli import COMMANDS, main
from rsmap.ontology import load_ontology
from rsmap.ood.vocabulary import load_vocabulary
from rsmap.settings import Settings
from rsmap.settings.config import load_settings
from tests import sandbox
from tests.archive.harness import start

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?ms)^( *)```(\w*)\n(.*?)^\1```")
NOT_AT_HAND = ("model", "device", "workers", "scheduler")

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def blocks(page):
    return [(language, textwrap.dedent(text)) for _, language, text in BLOCK.findall(page.read_text("utf-8"))]


def calls(text):
    """The words after `rsmap` on each line that calls it. Absolute paths are made relative."""
    lines = re.findall(rf"(?m)(?:^|[ /])rsmap ((?:--|(?:{'|'.join(COMMANDS)})\b).*)", text.replace("\\\n", " "))
    commands = (re.split(r" (?:>|\||&&) ", line)[0] for line in lines)
    return [[word.lstrip("/") for word in shlex.split(command, comments=True)] for command in commands]


def parsed(words):
    """The parameters of a call. An unknown option or a wrong choice is an error."""
    command = main
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        command, words = command.get_command(None, words[0]), words[1:]
    return {} if {"--help", "--version"} & set(words) else command.make_context("rsmap", list(words)).params


@pytest.fixture(scope="module")
def tiny_by_default(tiny_model):
    """Settings are checked as written. Then the tiny model stands in for other weights, devices and clusters."""
    validate = Settings.model_validate

    def at_hand(values):
        validate(values)
        is_bundled = values.get("profile", "none") != "none" and not Path(values["profile"]).suffix
        return validate({name: v for name, v in values.items() if name not in NOT_AT_HAND + ("profile",) * is_bundled})

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Settings.model_fields["model"], "default", tiny_model)
        Settings.model_rebuild(force=True)
        patch.setattr(Settings, "model_validate", at_hand)
        yield
    Settings.model_rebuild(force=True)


@pytest.fixture(scope="module")
def template(tmp_path_factory, tiny_by_default):
    """What any page may take for granted: a scene, some examples, and the result of both."""
    folder = tmp_path_factory.mktemp("manual")
    sandbox.make_scene(folder / "scene.tif")
    sandbox.make_points(folder / "points.gpkg", ("trees", "water"))
    rsmap.classify(folder / "scene.tif", folder / "scene_rsmap", examples=folder / "points.gpkg")
    (folder / "sample_tiles").symlink_to(ROOT / "sample_tiles")
    return folder


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(language in ("sh", "console", "python") for language, _ in blocks(page))],
    ids=lambda page: page.stem,
)
def test_what_a_page_shows_runs(page, template, tiny_model, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(template, tmp_path / "page", symlinks=True))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))  # for the QGIS plugin
    names = {"rsmap": rsmap}
    for language, text in blocks(page):
        if language == "python":
            sandbox.make_truth(Path("truth.tif"), "mapping" in text)
            exec(compile(text, page.name, "exec"), names)
        for words in calls(text) if language in ("sh", "console") else ():
            run(words, tiny_model, tmp_path / "log")


def run(words, tiny_model, log):
    given = parsed(words)
    sandbox.make_inputs(words[0], given)
    words += ["--overwrite"] * ("overwrite" in given)  # a page lists alternatives for one scene
    words += ["--shots", "0,1", "--trials", "1"] * bool(given.get("withhold") or given.get("unknown"))
    if words[0] != "batch":
        done = CliRunner().invoke(main, words, catch_exceptions=False)
        assert done.exit_code == 0, f"rsmap {shlex.join(words)}\n{done.output}"
        return
    for option in (f"--{name}" for name in NOT_AT_HAND if given[name]):
        del words[words.index(option) : words.index(option) + 2]
    log.unlink(missing_ok=True)
    start([*words, "--model", tiny_model], log).finish(0)


@every_page
def test_commands_parse_and_yaml_is_valid(page, tmp_path):
    for language, text in blocks(page):
        for words in calls(text) if language in ("text", "ini") else ():
            parsed(words)
        if language == "yaml":
            (file := tmp_path / "shown.yaml").write_text(text, "utf-8")
            keys = set(re.findall(r"(?m)^\w+(?=:)", text))
            load = load_vocabulary if "entries" in keys else load_ontology if "name" in keys else load_settings
            assert load(str(file))


@pytest.mark.parametrize("name", COMMANDS)
def test_the_examples_in_the_help_parse(name):
    command = main.get_command(None, name)
    for one in command.commands.values() if isinstance(command, click.Group) else [command]:
        for words in calls(inspect.cleandoc(one.help).partition("\b")[2]):
            parsed(words)


@every_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text("utf-8"))):
        target = page.parent / path if path else page
        assert target.exists(), f"{page.name} links to {path}"
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", target.read_text("utf-8")))
            assert anchor in {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}
