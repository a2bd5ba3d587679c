import pytest
import torch

from rsmap.errors import ProfileError
from rsmap.ontology import Ontology, load_ontology
from rsmap.profile import Group, Profile, choose_profile, save_profile

CROPS, COVER = load_ontology("rice,wheat"), load_ontology("water,trees,town")


def group_of(ontology):
    return Group({"means": torch.ones(1)}, tuple(land.fingerprint for land in ontology.classes))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundled")
    for name, encoder, ontology, sizes in [
        ("crops", "a", CROPS, (5, 20)),
        ("satellite", "a", COVER, (3, 100)),
        ("satellite", "b", COVER, (3, 100)),
        ("aerial", "a", COVER, (0.1, 3)),
    ]:
        profile = Profile(name, encoder, {"patches": group_of(ontology)}, pixel_size=sizes)
        save_profile(profile, folder / f"{name}-{encoder}.safetensors")
    return folder


@pytest.mark.parametrize(
    ("spec", "ontology", "encoder", "pixel_size", "chosen"),
    [
        ("auto", CROPS, "a", 10, "crops"),
        ("auto", CROPS, "a", None, "crops"),
        ("auto", CROPS, "a", 60, "satellite"),
        ("auto", CROPS, "b", 10, "satellite"),
        ("auto", COVER, "a", 10, "satellite"),
        ("auto", COVER, "a", 0.5, "aerial"),
        ("auto", load_ontology("ice,rock"), "a", 10, "satellite"),
        ("auto", COVER, "a", 500, None),
        ("auto", COVER, "c", 10, None),
        ("none", COVER, "a", 10, None),
        ("aerial", CROPS, "a", 10, "aerial"),
        ("satellite", CROPS, "b", 10, "satellite"),
    ],
)
def test_the_choice(folder, spec, ontology, encoder, pixel_size, chosen):
    profile = choose_profile(spec, ontology, encoder, pixel_size, folder)
    assert (profile and (profile.name, profile.encoder)) == (chosen and (chosen, encoder))


def test_a_file_is_taken_at_any_pixel_size(folder):
    assert choose_profile(str(folder / "crops-a.safetensors"), COVER, "a", 500, folder).name == "crops"


def test_a_profile_that_was_asked_for_is_never_dropped_in_silence(folder):
    for spec in ("crops", str(folder / "crops-a.safetensors")):
        with pytest.raises(ProfileError, match="another model"):
            choose_profile(spec, CROPS, "b", 10, folder)
    with pytest.raises(ProfileError, match="one of auto, none, aerial, crops, satellite"):
        choose_profile("crop", CROPS, "a", 10, folder)


def test_classes_match_by_wording_and_never_by_code():
    classes = [
        {"name": "barley", "code": 1},
        {"name": "wheat", "code": 2, "descriptions": ["golden fields"]},
        {"name": "rice", "code": 9, "colour": "red", "confusers": ["barley"]},
    ]
    assert group_of(CROPS).rows(group_of(Ontology(name="mine", classes=classes)).classes) == [-1, -1, 0]
