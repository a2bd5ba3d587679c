import pytest
import torch

from rsmap.ood.drift import divergence, fit_mixture, measure_drift
from rsmap.ood.selftraining import adaptive_threshold, pseudo_label, self_train
from rsmap.ood.training import initial_prompts, train
from rsmap.settings.ood import PaperSettings


def start(world, **settings):
    examples, settings = world.draw([0, 1, 2], 8), PaperSettings(temperature=10, **settings)
    return initial_prompts(examples, world.centres[:3], settings, 0).requires_grad_(False), examples


def steady(pool):
    return lambda index, view: pool.maps[index]


def test_the_threshold_uses_only_correct_examples():
    probabilities = torch.tensor([[0.9, 0.1], [0.3, 0.7], [0.99, 0.01]])
    assert adaptive_threshold(probabilities, torch.tensor([0, 1, 1]), 1.5) == pytest.approx(0.8 - 1.5 * 0.1)
    assert adaptive_threshold(probabilities, torch.tensor([1, 0, 1]), 1.5) == 1


def test_a_large_novel_area_is_not_absorbed_even_when_it_is_confidently_classified(world):
    prompts, examples = start(world, confidence_sigmas=100)
    world.centres[4] = torch.nn.functional.normalize(world.centres[0] + torch.eye(32)[4], dim=0)
    pool = world.draw([0, 1, 2, 4, 4, 4, 4], 20)
    pseudo, _ = pseudo_label(prompts, examples, steady(pool), len(pool))
    assert len(pseudo) > 30
    assert pseudo.maps.mean((1, 2))[:, 4].max() < 0.3
    assert torch.equal(pseudo.maps.mean((1, 2))[:, :3].argmax(1), pseudo.label)


def test_patches_whose_class_changes_with_the_view_are_refused(world):
    prompts, examples = start(world)
    pool = world.draw([0, 1], 20)

    def views(index, view):
        return pool.maps[torch.where((index < 20) & (view > 0), 39, index)]

    assert pseudo_label(prompts, examples, views, 40)[0].label.unique().tolist() == [1]


def test_uncertain_patches_are_refused(world):
    prompts, examples = start(world, max_entropy=1e-4)
    assert self_train(prompts, examples, steady(world.draw([0, 1], 20)), 40, 0) == (prompts, [])


@pytest.mark.parametrize(("classes", "rounds"), [([0, 1, 2], 3), ([0], 1)])
def test_self_training_stops_when_the_pseudo_labels_drift(world, classes, rounds):
    prompts, examples = start(world)
    pool = world.draw(classes, 40)
    trained, history = self_train(prompts, examples, steady(pool), len(pool), 0)
    assert len(history) == rounds
    assert torch.equal(trained.category, prompts.category) == (rounds == 1)


def test_pseudo_labels_count_by_their_weight(world):
    pseudo, moved = world.draw([0], 20), []
    pseudo.label[:] = 1
    for weight in (0.0, 0.9):
        prompts, examples = start(world, pseudo_weight=weight, learning_rate=0.01)
        moved.append((train(prompts, examples, 0, pseudo).category - prompts.category)[1, 0])
    assert moved[0] < 0 < moved[1]


def test_the_mixture_finds_two_clusters():
    generator = torch.Generator().manual_seed(0)
    points = torch.randn(400, 1, generator=generator) + 8 * (torch.arange(400) < 100)[:, None]
    mixture = fit_mixture(points, 2, generator)
    assert sorted(mixture.component_distribution.mean[:, 0].tolist()) == pytest.approx([0, 8], abs=0.3)
    assert sorted(mixture.mixture_distribution.probs.tolist()) == pytest.approx([0.25, 0.75], abs=0.01)


def test_the_divergence_of_two_gaussians_is_near_its_closed_form():
    generator = torch.Generator().manual_seed(0)
    points = torch.randn(2000, 2, generator=generator)
    assert divergence(points, points + torch.tensor([2.0, 0]), 1, generator) == pytest.approx(4 / 2 / 1.1, abs=0.35)


def test_one_example_gives_no_drift():
    assert measure_drift(torch.ones(1, 4), torch.zeros(5, 4), 3, 2, 0) == (0, 0)
