from dataclasses import replace

import pytest
import torch

from rsmap.mapping.novelty import learn_novelty
from rsmap.mapping.novelty.reach import beyond_reach
from rsmap.mapping.novelty.tokens import on_tokens
from rsmap.mapping.regions import describe_regions
from rsmap.oats.graph import nearest
from tests.novelty.ground import COLOURS, FINE, ORDINARY, PATCHES, fitted, ground, novel, prepared, shots_in
from tests.pipeline.pretend import DEVICE, PretendedDevice

both = pytest.mark.parametrize("layout", [PATCHES, FINE], ids=["patch", "fine"])
KNOWN = (list(range(0, 120, 4)), [0] * 10 + [1] * 10 + [2] * 10)


@both
@pytest.mark.parametrize("counts", [ORDINARY, {"sea": 60}, {"forest": 1}, ORDINARY | {"cloud": 200}, {"cloud": 20}])
def test_ordinary_ground_and_cloud_are_not_novel(layout, counts):
    features = ground(counts)
    model = fitted(features, layout)
    assert model.score(features).isfinite().all()
    assert novel(model, features).max() == 0


@both
@pytest.mark.parametrize("size", [3, 120])
def test_an_event_is_found_whether_it_is_small_or_half_the_scene(layout, size):
    features = ground(ORDINARY | {"burn scar": size})
    model = fitted(features, layout)
    assert novel(model, features)[:120].max() == 0
    assert novel(model, features)[120:].mean() > 0.9
    assert model.known[:120].min() > 0.9 > 0.2 > model.known[120:].max()


def test_a_thing_that_the_pool_missed_is_found():
    assert novel(fitted(ground(ORDINARY), FINE), ground({"mine": 2}, seed=1)).min() > 0.9


@both
def test_a_class_makes_its_thing_ordinary(layout):
    features = ground(ORDINARY | {"mine": 30})
    assert novel(fitted(features, layout, classes="forest,sea,field,mine"), features).max() == 0


def test_a_class_covers_the_entry_that_means_the_same_in_other_words():
    assert fitted(ground(ORDINARY), FINE, classes="woodland,sea").words.names == ("burn scar", "mine", "field")


@pytest.mark.parametrize("colour", [COLOURS["forest"], (0.8, 0.75, 0.7), (0.02, 0.02, 0.02)])
def test_ground_that_reads_as_burnt_counts_for_less_if_it_is_green_bright_or_black(colour):
    features = ground(ORDINARY | {"burn scar": 20})
    features.colour[130:, ..., :3] = torch.tensor(colour)
    scores = fitted(features, FINE).score(features)
    assert scores[130:].mean() < 0.5 * scores[120:130].mean()


@both
def test_a_sliver_at_the_edge_is_not_novel(layout):
    features = ground(ORDINARY | {"mine": 6})
    features.valid[123:, :, 1:] = 0
    features.valid[123:, 4:] = 0
    assert novel(fitted(features, layout), features)[120:].round().tolist() == [1, 1, 1, 0, 0, 0]


@both
def test_examples_single_out_what_the_vocabulary_cannot_name(layout, tmp_path):
    (tmp_path / "few.yaml").write_text("entries: [forest, sea]")
    features = ground(ORDINARY | {"stranger": 20})
    model = fitted(features, layout, shots_in(features, *KNOWN), vocabulary=str(tmp_path / "few.yaml"))
    scores = model.score(features).mean((1, 2))
    assert scores[120:].min() > scores[:120].max()


@both
@pytest.mark.parametrize(("classes", "label"), [("forest,sea,field", 2), ("forest,sea,field,lot 7", 3)])
def test_examples_in_a_region_make_its_look_alikes_known_and_nothing_else(layout, classes, label):
    features = ground(ORDINARY | {"mine": 20, "burn scar": 20})
    shots = shots_in(features, [120, 121, 122, 123], [label] * 4)
    shares = novel(fitted(features, layout, shots, classes=classes), features)
    assert shares[:140].max() < 0.05
    assert shares[140:].mean() > 0.9


@both
@pytest.mark.parametrize("method", ["full", "paper", "zero-shot"])
def test_a_score_does_not_depend_on_the_patches_scored_with_it(layout, method):
    features = ground(ORDINARY | {"mine": 20})
    model = fitted(features, layout, shots_in(features, *KNOWN), method=method)
    scores, some = model.score(features), torch.tensor([139, 3, 77])
    assert torch.allclose(model.score(features[some]), scores[some], atol=0.01)
    assert scores[120:].mean((1, 2)).min() > scores[:120].mean((1, 2)).max()
    assert model.score(features[some].map(torch.zeros_like)).isfinite().all()


def test_the_false_alarm_rate_moves_the_threshold_and_not_the_scores():
    features = ground(ORDINARY | {"mine": 5})
    strict, loose = (fitted(features, FINE, false_alarm=rate) for rate in (0.001, 0.1))
    assert strict.threshold > 0.5 > loose.threshold
    assert torch.equal(strict.score(features), loose.score(features))


def test_the_same_ground_scores_alike_in_other_scenes():
    scenes = [ORDINARY | {"mine": 5}, {"forest": 90, "mine": 40}, {"sea": 30, "cloud": 90, "mine": 10}]
    scores = [float(fitted(ground(one), FINE).score(ground({"mine": 5}, seed=1)).mean()) for one in scenes]
    assert max(scores) < 1.2 * min(scores)


def test_a_profile_keeps_prompts_and_centroids_by_the_wording_of_each_class():
    features, (_, bank, settings) = ground(ORDINARY), prepared()
    truth = torch.eye(3).repeat_interleave(40, 0)
    profile = learn_novelty(features, truth, bank, settings)
    assert torch.allclose(profile.tensors["centroids"][1, :32].float(), features.embedding[40:80].mean(0), atol=1e-3)

    prompts = fitted(features, PATCHES, profile=profile, classes="sea,mine,forest", method="paper").scorer
    kept, used = profile.tensors["prompts.category"].float(), prompts.prompts.category
    assert torch.allclose(used[[0, 2]], kept[[1, 0]], atol=0.01)
    assert not torch.allclose(used[1], kept[2], atol=0.01)

    later = learn_novelty(features[:80], truth[:80], bank, settings, profile=profile)
    assert torch.equal(later.tensors["centroids"][2], profile.tensors["centroids"][2])


@both
def test_regions_are_named_and_grouped(layout):
    features = ground(ORDINARY | {"mine": 10, "burn scar": 10})
    rows, owner = torch.tensor([120, 121, 130, 125, 135]), torch.tensor([0, 0, 1, 2, 3])
    notes = describe_regions(fitted(features, layout), features[rows], owner, torch.ones(5, 7, 7))
    assert [(note.suggested_name, note.group) for note in notes] == [("mine", 1), ("burn scar", 2)] * 2


def test_a_region_is_named_by_its_own_part_of_a_patch():
    features = ground(ORDINARY | {"mine": 10, "burn scar": 10})
    mixed = replace(features[[120]], embedding=features.embedding[:1])
    for part in ("semantic", "colour"):
        getattr(mixed, part)[0, :2] = getattr(features, part)[130, :2]
    top = (torch.arange(7) < 2)[:, None].expand(7, 7)
    notes = describe_regions(fitted(features, FINE), mixed[[0, 0]], torch.arange(2), torch.stack([top, ~top]))
    assert [note.suggested_name for note in notes] == ["burn scar", "mine"]


def test_regions_have_no_name_where_the_ontology_covers_the_vocabulary():
    features = ground(ORDINARY)
    model = fitted(features, PATCHES, classes="forest,sea,field,mine,burn scar")
    (note,) = describe_regions(model, features[:1], torch.tensor([0]), torch.ones(1, 7, 7))
    assert note.suggested_name is None


def test_tokens_beyond_the_stride_window_take_the_cells_of_its_rim():
    cells = torch.arange(2.0)[None, None, :, None].expand(1, 2, 2, 1)
    assert on_tokens(cells, 4, overlap=2)[0, 0, :, 0].tolist() == [0, 0, 1, 1]


def test_cells_reach_tokens_that_do_not_divide_them_on_mps(monkeypatch):
    def pool(maps, side):
        assert maps.device != DEVICE, "MPS pools only between sizes of which one divides the other"
        return torch.nn.functional.adaptive_avg_pool2d(maps, side)

    monkeypatch.setattr("rsmap.encoder.device.adaptive_avg_pool2d", pool)
    cells = torch.arange(14.0**2).view(1, 14, 14, 1)
    with PretendedDevice():
        tokens = on_tokens(cells.to(DEVICE), 5, 1)
        assert tokens.device == DEVICE
    assert torch.equal(tokens, on_tokens(cells, 5, 1))


def test_a_cluster_with_no_example_is_beyond_their_reach():
    kinds = torch.arange(3).repeat_interleave(40)
    coordinates = 3 * torch.eye(3, 8)[kinds] + 0.5 * torch.randn(120, 8, generator=torch.Generator().manual_seed(0))
    points, seeds = torch.nn.functional.normalize(coordinates, dim=1), torch.zeros(120, 2)
    seeds[[0, 1, 40, 41], [0, 0, 1, 1]] = 1
    beyond = beyond_reach(seeds, nearest(points, points, 10, skip=1), coordinates, points, 0.7)
    assert beyond[80:].min() > beyond[:80].max()
