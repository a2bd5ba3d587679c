import math

import pytest
import torch

from rsmap.ood.spatial import SpatialEnhancer, context_radius, gaussian_context, prompt_count


def enhancer():
    return SpatialEnhancer(torch.ones(32), 7, 0.0, torch.Generator().manual_seed(0)).requires_grad_(False)


def test_counts_match_the_papers_worked_examples():
    assert prompt_count(512, 14) == 12
    assert prompt_count(512, 64) == 18
    assert prompt_count(512, 2) == 1
    assert (context_radius(7), context_radius(1)) == (3, 1)


@pytest.mark.parametrize(("row", "column"), [(0, 0), (3, 3), (6, 2)])
def test_context_equals_equation_5_summed_by_hand(row, column):
    scores = torch.rand(1, 7, 7, generator=torch.Generator().manual_seed(0))
    window = [(i, j) for i in range(7) for j in range(7) if abs(i - row) <= 2 and abs(j - column) <= 2]
    terms = [scores[0, i, j] * math.exp(-((i - row) ** 2 + (j - column) ** 2) / (2 * (2 / 3) ** 2)) for i, j in window]
    assert gaussian_context(scores, 2)[0, row, column] == pytest.approx(float(sum(terms)) / len(window), rel=1e-5)


def test_untrained_attention_leaves_the_directions_alone(world):
    maps = world.draw([0, 1], 2).maps
    units, shares = enhancer()(maps)
    torch.testing.assert_close(units, maps)
    torch.testing.assert_close(shares.sum((1, 2)), torch.ones(4))


def test_spatial_attention_sees_the_maximum_over_channels():
    module, maps = enhancer(), torch.zeros(1, 7, 7, 32)
    module.kernel[0, 1, 3, 3], maps[0, 2, 5, 9] = 1, 2
    expected = torch.full((1, 7, 7), 0.5)
    expected[0, 2, 5] = 1 / (1 + math.exp(-2))
    torch.testing.assert_close(module.spatial_attention(maps), expected)


def test_channel_attention_gates_single_channels():
    module = enhancer()
    module.squeeze.fill_(1)
    module.expand[:, 4] = -1
    gated = module.channel_attention(torch.ones(1, 7, 7, 32))[0, 0, 0]
    assert gated[4] < 1e-6
    assert gated[5] == 0.5


def test_a_place_that_matches_the_spatial_prompts_gets_the_largest_share():
    maps = -torch.ones(1, 7, 7, 32)
    maps[0, 4, 2] = 1
    assert enhancer()(maps)[1].argmax() == 4 * 7 + 2
