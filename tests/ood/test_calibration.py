import pytest
import torch

from rsmap.ood.calibration import alarm_score, calibrate, ordinary_level
from rsmap.ood.witnesses import example_ranks


def test_the_scale_is_fixed_and_its_tail_keeps_its_order():
    assert calibrate(torch.tensor([0.0, 1.0])).tolist() == [0.25, 0.5]
    values = calibrate(torch.linspace(-50, 50, 10_001))
    assert (values.diff() > 0).all()
    assert 0 < values[0] < values[-1] < 1


def test_an_event_on_half_of_the_scene_is_not_its_ordinary_level():
    assert ordinary_level(torch.cat([torch.linspace(0, 1, 500), torch.full((500,), 9.0)])) == pytest.approx(
        0.5, abs=0.01
    )


@pytest.mark.parametrize("rate", [0.01, 0.05, 0.3])
def test_the_threshold_passes_the_given_share_of_normal_scores(rate):
    scores = torch.randn(200_000, generator=torch.Generator().manual_seed(0))
    scores = (scores - ordinary_level(scores)) / (scores.quantile(0.99) - ordinary_level(scores))
    assert (scores > alarm_score(rate)).float().mean() == pytest.approx(rate, rel=0.05)


def test_a_lower_rate_always_gives_a_higher_threshold():
    scores = [alarm_score(rate) for rate in (1e-300, 1e-4, 0.0099, 0.01, 0.0101, 0.5, 0.999999)]
    assert scores == sorted(set(scores), reverse=True)


def test_an_example_is_ranked_by_the_share_of_the_pool_that_lies_nearer():
    pool, examples = torch.arange(100.0)[:, None], torch.tensor([[89.5], [9.5], [49.5], [99.5]])
    index, ranks = example_ranks(torch.tensor([[-1.0]]), examples, pool)
    assert index.tolist() == [[1, 2, 0]]
    assert ranks[0].tolist() == pytest.approx([0.1, 0.5, 0.9])
