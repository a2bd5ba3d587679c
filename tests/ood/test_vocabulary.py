import pytest

from rsmap.errors import UsageError
from rsmap.ontology import load_ontology
from rsmap.ood.vocabulary import load_vocabulary

SMALL = """
entries:
  - {name: cloud, ordinary: true}
  - {name: built-up, synonyms: urban area}
  - {name: housing, within: built-up}
  - {name: suburb, within: housing}
  - {name: industry, within: built-up, synonyms: [factory]}
  - volcano
"""


def written(tmp_path, text):
    (tmp_path / "things.yaml").write_text(text)
    return load_vocabulary(str(tmp_path / "things.yaml"))


def split(vocabulary, ontology):
    return [{entry.name for entry in part} for part in vocabulary.split(load_ontology(ontology))]


@pytest.mark.parametrize(
    ("classes", "outside", "covered"),
    [
        ("Urban_Areas,sea", {"volcano"}, {"built-up", "housing", "suburb", "industry"}),
        ("housing,sea", {"industry", "volcano"}, {"housing", "suburb"}),
        ("suburbs,volcano", {"industry"}, {"suburb", "volcano"}),
    ],
)
def test_a_class_covers_what_lies_within_it_and_leaves_broader_things_undecided(tmp_path, classes, outside, covered):
    assert split(written(tmp_path, SMALL), classes) == [outside, covered | {"cloud"}]


def test_the_synonym_of_a_class_covers_nothing_narrower(tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "name: mine\nclasses: [{name: housing, code: 1, synonyms: [urban area]}, {name: sea, code: 2}]"
    )
    assert "industry" in split(written(tmp_path, SMALL), str(tmp_path / "mine.yaml"))[0]


def test_entries_that_lie_within_each_other_are_covered_together(tmp_path):
    vocabulary = written(tmp_path, "entries: [{name: bog, within: fen}, {name: fen, within: bog}, lava]")
    assert split(vocabulary, "bog,sea") == [{"lava"}, {"bog", "fen"}]


def test_the_bundled_vocabulary_leaves_events_outside_general_land_cover():
    outside, covered = split(load_vocabulary(), "landcover")
    assert {"burn scar", "flood", "mine", "landslide"} <= outside
    assert {"airport", "beach", "glacier", "salt marsh", "vineyard", "cloud", "shadow"} <= covered
    assert {"beach", "salt marsh"} <= split(load_vocabulary(), "eurosat")[0]


def test_the_fingerprint_follows_the_content_and_not_the_layout(tmp_path):
    first = written(tmp_path, "entries: [lava]").fingerprint
    assert written(tmp_path, "# mine\nentries:\n  - name: lava\n").fingerprint == first
    assert written(tmp_path, "entries: [{name: lava, weight: 2}]").fingerprint != first


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("entries:\n  - lava\n  - lava", r"things\.yaml.*3.*'lava' is listed twice"),
        ("entries:\n  - mine\n  - {name: quarry, within: mines}", "within names 'mines'.*mine"),
        ("entries: [{name: lava, weight: 0}]", "weight"),
        ("entries: [{name: lava, look: black}]", "look"),
        ("entries: []", "entries"),
    ],
)
def test_a_faulty_vocabulary_is_refused_with_its_place(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        written(tmp_path, text)


def test_a_missing_vocabulary_is_named(tmp_path):
    with pytest.raises(UsageError, match=r"absent\.yaml"):
        load_vocabulary(str(tmp_path / "absent.yaml"))
