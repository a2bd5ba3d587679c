"""Patch classification in a made-up world, where text is noisy and the classes are clusters."""

import json
from dataclasses import fields, replace

import pytest
import torch
from torch.nn.functional import normalize
from torch.testing import assert_close

from rsmap.encoder import Features
from rsmap.errors import ProfileError
from rsmap.mapping.patches import GROUP, fit_patches, learn_patch_group
from rsmap.oats import build_bank
from rsmap.ontology import Ontology
from rsmap.profile import Profile, load_profile, save_profile
from rsmap.settings import Settings

NAMES = ("forest", "water", "town", "sand", "crops", "ice")
WIDTH, LAYER = 48, 64
METHODS = [{}, {"prior": "uniform"}, {"quality": "best"}, {"method": "paper"}, {"method": "zero-shot"}]


def noise(seed, *shape):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


def embed_text(prompts):
    return torch.eye(WIDTH)[[next(i for i, name in enumerate(NAMES) if name in prompt) for prompt in prompts]]


def bank_of(names=NAMES):
    return build_bank(Ontology(name="world", classes=list(names)), embed_text, Settings())


def draw(counts, seed=0, world=0):
    """Features and labels. As in CLIP, the cosines with text differ by a few hundredths; alone they get 3 in 4."""
    labels = torch.arange(len(counts)).repeat_interleave(torch.tensor(counts))
    looks = noise(1000 + world, len(NAMES), WIDTH + LAYER)[labels] + noise(seed, len(labels), WIDTH + LAYER)
    cosines = 0.02 * torch.eye(len(NAMES))[labels] + 0.01 * noise(seed + 500, len(labels), len(NAMES))
    embedding = torch.cat([cosines, normalize(looks[:, len(NAMES) : WIDTH], dim=1)], 1)
    unused = {field.name: torch.ones(len(labels), 1, 1) for field in fields(Features)}
    return Features(**unused | {"embedding": normalize(embedding, dim=1), "appearance": looks[:, None, WIDTH:]}), labels


def classify(features, names=NAMES, profile=None, shots=None, **settings):
    return fit_patches(features, bank_of(names), Settings(**settings), profile=profile, shots=shots).predict(features)


def accuracy(probabilities, labels):
    return float((probabilities.argmax(1) == labels).float().mean())


class Views:
    """Each view is another draw of the same classes. It counts what it is asked for."""

    def __init__(self, counts):
        self.counts, self.asked = counts, []

    def __call__(self, rows, view):
        self.asked += [(row, view) for row in rows.tolist()]
        return draw(self.counts, seed=view)[0][rows]


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    group = learn_patch_group(draw([100] * 6, seed=9)[0], bank_of(), Settings(prior="uniform"))
    path = tmp_path_factory.mktemp("profile") / "world"
    save_profile(Profile("world", "encoder", {GROUP: group}), path)
    return load_profile(path)


@pytest.mark.parametrize("settings", [{}, {"prior": "uniform"}, {"method": "paper"}])
def test_a_balanced_pool_is_refined_far_past_its_text(settings):
    features, labels = draw([60] * 6)
    assert accuracy(classify(features, method="zero-shot"), labels) < 0.85
    assert accuracy(classify(features, **settings), labels) > 0.97


@pytest.mark.parametrize("counts", [[300], [40], [0, 0, 270, 30], [200, 60, 20, 0, 0, 20]])
def test_a_skewed_pool_gains_and_no_absent_class_is_invented(counts):
    features, labels = draw(counts)
    probabilities = classify(features)
    assert accuracy(probabilities, labels) >= 0.95
    assert (~torch.isin(probabilities.argmax(1), labels)).float().mean() <= 0.05
    assert accuracy(classify(features, method="paper"), labels) < 0.7


def test_a_rare_class_survives_the_scene_prior():
    features, labels = draw([390, 10])
    assert accuracy(classify(features)[390:], labels[390:]) >= 0.9


def test_a_pool_of_five_leaves_the_text_to_decide():
    features, _ = draw([2, 2, 1])
    for prior in ("scene", "uniform"):
        assert_close(classify(features, prior=prior), classify(features, method="zero-shot"), rtol=0, atol=0.1)


@pytest.mark.parametrize("settings", METHODS)
@pytest.mark.parametrize("rows", [[0], [0, 1], [0, 1, 2, 3, 4], [0] * 50], ids=["1", "2", "5", "all alike"])
@pytest.mark.parametrize("names", [NAMES, NAMES[:1]], ids=["6 classes", "1 class"])
def test_degenerate_pools_give_probabilities_also_for_other_patches(settings, rows, names, profile):
    features, _ = draw([2] * 6)
    model = fit_patches(features[rows], bank_of(names), Settings(**settings), profile=profile)
    assert_close(model.predict(features).sum(1), torch.ones(12))
    json.dumps(model.diagnostics, allow_nan=False)


@pytest.mark.parametrize("settings", METHODS)
def test_a_pool_that_is_all_novel_still_gives_probabilities(settings):
    features, _ = draw([5] * 6)
    model = fit_patches(features, bank_of(), Settings(**settings), known=torch.zeros(30))
    assert_close(model.predict(features).sum(1), torch.ones(30))


@pytest.mark.parametrize("settings", METHODS)
def test_patches_outside_the_pool_score_alike_in_any_batch(settings):
    model = fit_patches(draw([40] * 6)[0], bank_of(), Settings(**settings))
    others, labels = draw([20] * 6, seed=1)
    together = model.predict(others)
    assert_close(
        torch.cat([model.predict(others[rows]) for rows in torch.arange(120).split(7)]), together, rtol=0, atol=1e-4
    )
    assert accuracy(together, labels) > (0.7 if settings.get("method") == "zero-shot" else 0.95)


def test_examples_overrule_the_text():
    (features, labels), (examples, taught) = draw([60] * 6), draw([3] * 6, seed=1)
    swap = torch.tensor([1, 0, 2, 3, 4, 5])
    assert accuracy(classify(features, shots=(examples, swap[taught])), swap[labels]) > 0.97


def test_one_example_a_class_does_no_harm_however_plain_one_of_them_is():
    (features, labels), (examples, taught) = draw([150, 50]), draw([1] * 6, seed=1)
    plain = examples.map(torch.clone)
    plain.appearance[5], plain.embedding[5] = features.appearance.mean(0), normalize(features.embedding.mean(0), dim=0)
    assert accuracy(classify(features, shots=(plain, taught)), labels) > 0.97


def test_only_doubtful_patches_with_data_get_a_second_view():
    counts = [4] * 6
    (features, _), views = draw(counts), Views(counts)
    model = fit_patches(features, bank_of(), Settings(oats={"views": {"budget": 0.25, "doubt": 1}}), embed=views)
    assert views.asked == []
    first = model.predict(features)
    empty, *doubtful = first.amax(1).argsort()[:6].tolist()
    second = model.predict(replace(features, valid=features.valid.index_fill(0, torch.tensor(empty), 0)), views)
    assert views.asked == [(row, 1) for row in sorted(doubtful)]
    assert (first != second).any(1).nonzero()[:, 0].tolist() == sorted(doubtful)
    assert model.diagnostics["views_per_patch"] == 1.25


@pytest.mark.parametrize(
    ("settings", "extra"),
    [({"quality": "fast"}, 0), ({"method": "zero-shot"}, 0), ({"quality": "best"}, 3), ({"method": "paper"}, 3)],
)
def test_the_views_of_each_quality(settings, extra):
    (features, _), views = draw([2] * 6), Views([2] * 6)
    model = fit_patches(features, bank_of(), Settings(**settings), embed=views)
    model.predict(features, views)
    assert set(views.asked) == {(row, view + 1) for row in range(12) for view in range(extra)}
    assert (model.diagnostics["view_agreement"] is None) == (extra == 0)


def test_the_diagnostics_show_a_skewed_pool():
    features, labels = draw([300, 100])
    found = fit_patches(features, bank_of(), Settings(oats={"self_training": {"hedge": 0}})).diagnostics
    assert found["class_shares"] == pytest.approx([0.75, 0.25, 0, 0, 0, 0], abs=0.03)
    assert found["text_agreement"] == pytest.approx(accuracy(classify(features, method="zero-shot"), labels), abs=0.02)
    assert found["prompt_stability"] == 1


@pytest.mark.parametrize(
    "names",
    [NAMES, NAMES[::-1], NAMES[:3], (*NAMES[1:], "old forest"), tuple(f"some {name}" for name in NAMES)],
    ids=["same", "reordered", "fewer", "one reworded", "all reworded"],
)
def test_a_profile_serves_a_pool_too_small_to_learn_from(names, profile):
    features, labels = draw([5] * 3, seed=3)
    labels = (embed_text(names).argmax(1) == labels[:, None]).float().argmax(1)
    assert accuracy(classify(features, names), labels) < 0.95
    assert accuracy(classify(features, names, profile), labels) == 1


def test_a_profile_fades_on_other_imagery(profile):
    features, _ = draw([5] * 6, world=1)
    narrow = Settings(prior="uniform", oats={"self_training": {"dimensions": 16}})
    group = learn_patch_group(draw([100] * 6, seed=9)[0], bank_of(), narrow)
    assert_close(classify(features, profile=replace(profile, groups={GROUP: group})), classify(features))


def test_the_papers_method_uses_no_profile(profile):
    features, _ = draw([5] * 6)
    assert_close(classify(features, profile=profile, method="paper"), classify(features, method="paper"))


def test_a_profile_of_other_features_is_refused(profile):
    features, _ = draw([5] * 6)
    with pytest.raises(ProfileError, match="fit it again"):
        classify(replace(features, appearance=features.appearance[..., 1:]), profile=profile)
