import json
import pickle
from dataclasses import replace

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import save_file

from rsmap.errors import ProfileError
from rsmap.profile import Group, Profile, load_profile, save_profile
from rsmap.profile.file import FORMAT_VERSION, HEADER_KEY, MAX_BYTES

MEANS = torch.arange(6.0).view(3, 2).T.half()
GROUPS = {
    "patches": Group({"means": MEANS, "count": torch.tensor(3)}, ("aa", "bb")),
    "novelty": Group({"means": MEANS}),
}
PROFILE = Profile("delta", "encoder-a", GROUPS, "rice", (5.0, 20.0), "Données: Université")


@pytest.fixture
def path(tmp_path):
    save_profile(PROFILE, tmp_path / "new folder" / "delta.safetensors")
    return tmp_path / "new folder" / "delta.safetensors"


def edit_header(path, **changes):
    with safe_open(path, "pt") as file:
        header = json.loads(file.metadata()[HEADER_KEY])
    save_file(PROFILE.flat_tensors(), path, {HEADER_KEY: json.dumps(header | changes)})


def test_a_profile_comes_back_as_it_was_saved(path):
    loaded = load_profile(path, "encoder-a")
    assert (loaded.header(), loaded.fingerprint) == (PROFILE.header(), PROFILE.fingerprint)
    torch.testing.assert_close(loaded.flat_tensors(), PROFILE.flat_tensors(), rtol=0, atol=0)


def test_saving_twice_gives_the_same_bytes(path, tmp_path):
    save_profile(load_profile(path), tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == path.read_bytes()


def test_another_encoder_is_refused(path):
    with pytest.raises(ProfileError, match=r"another model.*encoder-a, not encoder-b"):
        load_profile(path, "encoder-b")


def test_a_newer_format_is_refused_whatever_its_header_holds(path):
    edit_header(path, format_version=FORMAT_VERSION + 1, classes="changed")
    with pytest.raises(ProfileError, match="upgrade rsmap"):
        load_profile(path)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:20],
        lambda content: content[:-1],
        lambda content: content[:-1] + bytes([content[-1] ^ 1]),
        lambda content: content.replace(b"aa", b"cc"),
        lambda content: content.replace(HEADER_KEY.encode(), HEADER_KEY.upper().encode()),
        lambda content: pickle.dumps({"means": [1, 2]}),
    ],
    ids=["empty", "cut header", "cut data", "flipped bit", "other class", "foreign safetensors", "pickle"],
)
def test_damage_is_named(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ProfileError, match=r"delta\.safetensors is damaged"):
        load_profile(path)


@pytest.mark.parametrize("changes", [{"format_version": "one"}, {"pixel_size": [0, 1]}, {"classes": None}])
def test_a_faulty_header_is_damage(path, changes):
    edit_header(path, **changes)
    with pytest.raises(ProfileError, match="is damaged"):
        load_profile(path)


def test_the_size_limit_holds_both_ways(path):
    before = path.read_bytes()
    large = replace(PROFILE, groups={"patches": Group({"means": torch.zeros(MAX_BYTES // 4)})})
    with pytest.raises(ProfileError, match="the limit is 5 MB"):
        save_profile(large, path)
    assert path.read_bytes() == before
    path.write_bytes(before + bytes(MAX_BYTES))
    with pytest.raises(ProfileError, match="larger than 5 MB"):
        load_profile(path)


def test_bad_paths_are_named(path):
    with pytest.raises(ProfileError, match="cannot read the profile"):
        load_profile(path.with_name("missing"))
    with pytest.raises(ProfileError, match="cannot write"):
        save_profile(PROFILE, path / "inside a file")


def test_the_fingerprint_follows_what_can_change_a_result():
    group = GROUPS["patches"]
    changed = [
        replace(PROFILE, encoder="encoder-b"),
        replace(PROFILE, groups=GROUPS | {"patches": replace(group, classes=("bb", "aa"))}),
        replace(PROFILE, groups=GROUPS | {"novelty": Group({"means": MEANS + 1})}),
    ]
    assert len({profile.fingerprint for profile in [PROFILE, *changed]}) == 4
    assert replace(PROFILE, name="other", credit="").fingerprint == PROFILE.fingerprint
