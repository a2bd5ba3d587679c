import json
import unicodedata

import pytest

from rsmap.errors import OntologyError
from rsmap.ontology import bundled_ontologies, load_ontology
from rsmap.ontology.schema import MAX_CLASSES
from rsmap.ontology.writing import to_yaml
from rsmap.settings.yaml_file import MAX_BYTES

CLEAN = """\
name: delta
classes:
  - name: forêt
    code: 311
    synonyms: [woodland, trees]
    descriptions: ["dark, rough canopy"]
    confusers: ["no"]
  - name: "no"
    code: 10
    colour: "#008080"
  - name: Beaches, dunes, sands
    code: 331
    confusers: [forêt, "no"]
ambiguity_groups: [[forêt, "no", "Beaches, dunes, sands"]]
"""


@pytest.fixture
def load(tmp_path):
    def load(content, classes=()):
        path = tmp_path / "mine.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_ontology(str(path), classes)

    return load


def test_a_clean_file(load):
    ontology = load(CLEAN)
    assert ontology.names == ("forêt", "no", "Beaches, dunes, sands")
    assert ontology.codes == (311, 10, 331)
    assert ontology.classes[0].descriptions == ("dark, rough canopy",)
    assert ontology.classes[2].confusers == ("forêt", "no")


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        unicodedata.normalize("NFD", CLEAN),
        CLEAN.replace('"no"', "no"),
        CLEAN.replace("code: 311", 'code: "311"'),
        CLEAN.replace("code: 10", "code: 010"),
        CLEAN.replace("[woodland, trees]", "woodland, trees"),
        CLEAN.replace('["dark, rough canopy"]', "dark, rough canopy"),
        CLEAN.replace('["dark, rough canopy"]', ">\n      dark,\n      rough canopy"),
        CLEAN.replace('confusers: ["no"]', "confusers: 10"),
        CLEAN.replace('confusers: [forêt, "no"]', "confusers: FORET, No"),
        CLEAN.replace('colour: "#008080"', "color: teal"),
        CLEAN.replace('"#008080"', "008080\n    context:"),
        CLEAN.replace("    code: 10\n", "    <<: {code: 10}\n"),
        "---\nformat_version: 1\n" + CLEAN,
    ],
)
def test_files_as_people_type_them_equal_the_clean_one(load, typed):
    assert load(typed) == load(CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("synonyms:", "synonims:", "line 5: unknown key 'synonims'; did you mean 'synonyms'"),
        ("classes:", "clases:", "line 2: unknown key 'clases'; did you mean 'classes'"),
        ("code: 10", "code: 311", "line 9: 'no' has the same code as 'forêt'"),
        ("code: 10", "code: 0", "line 9: code: 0 cannot be used"),
        ("code: 10", "code: 70000", "line 9: .* from 1 to 65535"),
        ("code: 10", "code: 1.5", "line 9: code should be a valid integer"),
        ("    code: 10\n", "", "line 8: 'code' is missing"),
        ('name: "no"', "name: FORÊT", "line 7: unknown confuser|line 8: .* same name"),
        ('confusers: ["no"]', "confusers: [sea]", "line 7: unknown confuser 'sea'; choose from forêt, no"),
        ("[[forêt,", "[[sea,", "line 14: unknown class 'sea'"),
        ('"#008080"', "#008080", "line 10: colour: .*put quotes around it"),
        ('"#008080"', "tealish", "line 10: .* is no colour"),
        ('  - name: "no"', '    name: "no"', "line 8: 'name' was already given on line 3"),
        ('["dark, rough canopy"]', "[canopy: dark]", "line 6: descriptions: expected text; put quotes"),
        ("    code: 10", "\tcode: 10", "line 9: not valid YAML"),
        ("code: 10", "code:\xa010", "line 9: YAML takes no no-break space"),
        ("name: delta", "```yaml\nname: delta", "line 1: a code fence"),
        ("name: delta", "format_version: 2\nname: delta", "line 1: format_version is '2'.*upgrade"),
        ("name: delta", "name: delta\npixel_size: [30, 10]", "line 2: pixel_size: give the finest size first"),
    ],
)
def test_a_fault_is_reported_with_its_file_and_line(load, old, new, message):
    with pytest.raises(OntologyError, match=f"mine.yaml, ({message})"):
        load(CLEAN.replace(old, new))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("cp1252"), "save it as UTF-8"),
        ("", "'name' is missing"),
        ("- water", "top level"),
        ("name: x\nclasses: []", "no classes"),
        ("#" * (MAX_BYTES + 1), "limit of 4 MB"),
        ("a: " + "[" * 50 + "]" * 50, "limit of 20 levels"),
        ("a: " + "[" * 100_000, "nest"),
        ("a: &a [*a]", "expands past the limit"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)), "expands past"),
        (f"name: x\nclasses: {[f'c{n}' for n in range(MAX_CLASSES + 1)]}", "limit of 1000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_unusable_files_and_those_past_a_limit_are_refused(load, content, message):
    with pytest.raises(OntologyError, match=message):
        load(content)


def test_a_subset_equals_an_ontology_that_never_had_the_others(load):
    reduced = {
        "name": "delta",
        "classes": [
            {"name": "forêt", "code": 311, "synonyms": ["woodland", "trees"], "descriptions": ["dark, rough canopy"]},
            {"name": "Beaches, dunes, sands", "code": 331, "confusers": ["forêt"]},
        ],
        "ambiguity_groups": [["forêt", "Beaches, dunes, sands"]],
    }
    expected = load(json.dumps(reduced))
    assert load(CLEAN, ["331,Forêt"]) == load(CLEAN, ["beaches, dunes, sands", "311"]) == expected
    assert load(CLEAN, ["311"]).ambiguity_groups == ()
    with pytest.raises(OntologyError, match=r"no class '12'; choose from 311 \(forêt\)"):
        load(CLEAN, ["12"])


def test_a_list_of_names_is_an_ontology():
    ontology = load_ontology(" snow/ice, rice paddy ,Clouds,cloud forest,")
    assert ontology.names == ("snow/ice", "rice paddy", "Clouds", "cloud forest")
    assert ontology.codes == (1, 2, 3, 4)
    assert [one.unobserved for one in ontology.classes] == [False, False, True, False]


@pytest.mark.parametrize(
    ("spec", "message"),
    [("landcovr", "did you mean 'landcover'"), ("gone.yaml", "cannot read gone.yaml"), ("sea,Sea", "same name")],
)
def test_a_wrong_spec_is_explained(spec, message):
    with pytest.raises(OntologyError, match=message):
        load_ontology(spec)


@pytest.mark.parametrize("name", bundled_ontologies())
def test_bundled_ontologies_survive_being_written_out(load, name):
    ontology = load_ontology(name)
    assert ontology.name == name
    assert load(to_yaml(ontology)) == ontology
