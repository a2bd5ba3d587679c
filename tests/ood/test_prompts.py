import pytest
import torch
from torch.nn.functional import normalize

from rsmap.ood.prompts import blend_outliers, score_terms
from rsmap.ood.training import category_loss, diversity_loss, global_loss, initial_prompts, prompt_loss, train
from rsmap.settings.ood import PaperSettings


def start(world, classes=(0, 1, 2), **settings):
    examples = world.draw(classes, 4)
    return initial_prompts(examples, world.centres[:3], PaperSettings(**settings), 0).requires_grad_(False), examples


def seeded():
    return torch.Generator().manual_seed(1)


def test_prompts_start_at_the_centroids(world):
    prompts, examples = start(world, noise=0)
    centroids = normalize(examples.maps.mean((1, 2)), dim=1).view(3, 4, -1).mean(1)
    torch.testing.assert_close(prompts.category.data, centroids)
    torch.testing.assert_close(prompts.general.data, centroids.mean(0).expand(4, -1))
    assert len(prompts.unknown) == 16


def test_score_terms_of_known_maps():
    flat, peaked = torch.full((1, 7, 7), 0.8), torch.zeros(1, 7, 7)
    peaked[0, 0, 0] = 0.98
    expected = torch.tensor([[0.2, 0.2, 1], [0.02, 0.98, 0]])
    torch.testing.assert_close(score_terms(torch.cat([flat, peaked])), expected, atol=1e-3, rtol=0)


def test_consistency_is_the_product_unless_an_ood_prompt_wins(world):
    prompts, examples = start(world)
    general, category, unknown = prompts.units()
    place = examples.maps[0, 0, 0]
    found = prompts.consistency(torch.stack([place, unknown[0]])[None, None])[0, 0]
    assert found[0] == pytest.approx(float((general @ place).max() * (category @ place).max()), abs=1e-5)
    assert found[1] == 0


@pytest.mark.parametrize("spatial", [True, False])
@pytest.mark.parametrize("classes", [(0, 1, 2), (0,)])
def test_unseen_classes_score_above_the_known(world, spatial, classes):
    prompts, examples = start(world, classes, spatial=spatial)
    prompts = train(prompts, examples, 0)
    assert prompts(world.draw([4, 5], 10).maps).min() > prompts(world.draw(classes, 10).maps).max()


def test_outliers_blend_two_different_classes(world):
    examples = world.draw([0, 1, 2], 4)
    strong = blend_outliers(examples, seeded()).mean((1, 2))[:, :3] > 0.25
    assert (strong.sum(1) == 2).all()
    assert strong[range(12), examples.label].all()


def test_the_loss_weighs_its_three_parts(world):
    prompts, examples = start(world, global_weight=2, category_weight=3, diversity_weight=5, temperature=5)
    outliers = blend_outliers(examples, seeded())
    parts = global_loss(prompts, examples.maps, outliers), category_loss(prompts, examples), diversity_loss(prompts)
    torch.testing.assert_close(prompt_loss(prompts, examples, seeded()), 2 * parts[0] + 3 * parts[1] + 5 * parts[2])


def test_training_lowers_the_loss_and_reaches_every_parameter(world):
    before, examples = start(world, learning_rate=0.01, temperature=5, epochs=10)
    after = train(before, examples, 0)
    assert category_loss(after, examples) < category_loss(before, examples) / 2
    for (name, old), new in zip(before.named_parameters(), after.parameters(), strict=True):
        assert (new - old).abs().max() > 0.005, name


def test_the_diversity_loss_pushes_the_two_sets_apart(world):
    before, examples = start(world, global_weight=0, category_weight=0, learning_rate=0.01)
    assert diversity_loss(train(before, examples, 0)) < diversity_loss(before) - 0.05


def test_training_repeats_exactly_and_works_in_inference_mode(world):
    prompts, examples = start(world)
    with torch.inference_mode():
        inside = train(
            initial_prompts(examples, world.centres[:3], PaperSettings(), 0), examples[examples.label >= 0], 0
        )
    torch.testing.assert_close(inside.state_dict(), train(prompts, examples, 0).state_dict(), rtol=0, atol=0)
