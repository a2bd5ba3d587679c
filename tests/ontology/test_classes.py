from itertools import combinations
from math import dist

import pytest
from click.testing import CliRunner

from rsmap.cli import main
from rsmap.ontology import LandClass, load_ontology, ontology_of_names
from rsmap.ontology.advice import advise


@pytest.mark.parametrize(
    ("given", "position"),
    [
        ("AnnualCrop", 0),
        ("annual_crop", 0),
        ("SeaLake", 1),
        ("StorageTanks", 2),
        (2, 1),
        ("2.0", 1),
        (" 02 ", 1),
        ("trees > 5 m", 3),
        ("trees<5m", 4),
        ("trees", None),
        ("2.5", None),
        ("", None),
    ],
)
def test_a_class_is_found_however_it_is_spelt(given, position):
    assert load_ontology("annual crop,sea or lake,storage tank,trees >5 m,trees <5 m").find(given) == position


def test_synonyms_find_a_class():
    landcover = load_ontology("landcover")
    assert [landcover.codes[landcover.index(name)] for name in ("Forest", "urban", "pasture")] == [10, 50, 30]


def test_a_class_fingerprint_follows_the_wording_alone():
    plain = LandClass(name="water", code=1)
    assert plain.fingerprint == LandClass(name="water", code=2, colour="red", confusers=["ice"]).fingerprint
    assert plain.fingerprint != LandClass(name="water", code=1, descriptions=["a dark lake"]).fingerprint


def test_extending_adds_only_new_names_and_keeps_the_rest():
    before = load_ontology("landcover")
    after = before.extended(["Water", "burn scar", "Burn Scars", "mine"])
    assert after.classes[:-2] == before.classes
    assert [(one.name, one.code) for one in after.classes[-2:]] == [("burn scar", 201), ("mine", 202)]


def test_names_suggest_their_usual_colours():
    colours = [one.colour for one in load_ontology("airport,urban forest,Water,built-up").classes]
    assert colours[1:] == ["#006400", "#0064c8", "#fa0000"]


def test_colours_are_told_apart():
    names = ["sea", "lake", "river", *(f"thing {number}" for number in range(30))]
    rgb = [tuple(bytes.fromhex(one.colour[1:])) for one in ontology_of_names(names).subset().classes]
    assert min(dist(*pair) for pair in combinations(rgb, 2)) >= 45
    assert all(blue > green > red for red, green, blue in rgb[:3])


def test_advice_names_catch_alls_and_negations():
    hints = "\n".join(advise(load_ontology("forest,non-forest,other")))
    assert "negation in 'non-forest'" in hints
    assert "'other' has no look" in hints
    assert not list(advise(load_ontology("landcover")))


def rsmap(*arguments):
    return CliRunner().invoke(main, ["ontology", *map(str, arguments)])


def test_a_starter_file_loads_and_is_never_overwritten(tmp_path):
    path, names = tmp_path / "delta.yaml", ("no", 'a: "b" #c', "forêt, claire")
    assert rsmap("new", *names, "-o", path).exit_code == 0
    assert load_ontology(path).names == names
    assert "is valid: 3 classes" in rsmap("check", path).output
    again = rsmap("new", "sea", "-o", path)
    assert (again.exit_code, load_ontology(path).names) == (1, names)


def test_list_show_and_a_failed_check(tmp_path):
    assert "eurosat     10 classes" in rsmap("list").output
    assert "80  #0064c8  water" in rsmap("show", "landcover").output
    (tmp_path / "bad.yaml").write_text("name: x\nclasses: [{name: a, code: 0}]")
    failed = rsmap("check", tmp_path / "bad.yaml")
    assert (failed.exit_code, failed.output.count("\n")) == (1, 1)
