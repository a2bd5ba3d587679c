"""The parts that the full method adds to the paper."""

import math

import pytest
import torch
from torch import tensor
from torch.nn.functional import normalize
from torch.testing import assert_close

from rsmap.oats import ablation_ladder, active_stages
from rsmap.oats.discriminant import CENTRE_COUNT, fit_discriminant
from rsmap.oats.graph import nearest
from rsmap.oats.memory import LEAST_MEMBERS, cluster
from rsmap.oats.selftraining import SHARE_FLOOR, pool_trust, share_bias
from rsmap.oats.space import fit_space, principal_axes
from rsmap.oats.stages import PAPER
from rsmap.settings import Settings


def noise(*shape):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(0))


def test_the_discriminant_is_a_gaussian_log_likelihood_ratio():
    # Three patches at each of -4 and 4, with one more at the centre, give means of 3. Of a moment of 10, 1 is left.
    fitted = fit_discriminant(tensor([[12.0], [-12], [0]]), tensor([3.0, 3, 0]), tensor([[10.0]]), tensor(6), ridge=1)
    assert_close(fitted.affine().logits(tensor([[1.0]])), tensor([[1 - 2**2, 1 - 4**2, 0]]) / (2 * 2))


def test_held_out_logits_equal_a_refit_without_the_patch():
    x, assignments = noise(9, 4), noise(9, 3).softmax(1)
    fitted = fit_discriminant(assignments.T @ x, assignments.sum(0), x.T @ x / 9, tensor(9), ridge=0.5)
    apart = x[0] - assignments[1:].T @ x[1:] / (assignments[1:].sum(0)[:, None] + CENTRE_COUNT)
    expected = (x[0] @ fitted.precision @ x[0] - (apart @ fitted.precision * apart).sum(1)) / 2
    assert_close(fitted.held_out_logits(x, assignments)[0], expected)


def test_neighbours_weigh_by_their_lead_over_the_first_left_out():
    similarities = tensor([0.5, 1.0, 0.6, 0.8, 0.1])
    pool = torch.stack([similarities, (1 - similarities**2).sqrt()], 1)
    near = nearest(pool[1:2], pool, count=2, skip=1)
    assert_close(near.mean(torch.eye(5)), tensor([[0, 0, 0.25, 0.75, 0]]))


def test_principal_axes_match_the_exact_ones():
    rows = noise(2500, 30) * tensor([9.0, 6, 4] + [0.3] * 27)
    variances, basis = principal_axes(rows, 3)
    _, values, axes = torch.linalg.svd(rows, full_matrices=False)
    assert_close(variances, values[:3] ** 2 / 2500, rtol=1e-3, atol=0)
    assert_close((axes[:3] @ basis).abs(), torch.eye(3), rtol=0, atol=0.01)


def test_coordinates_are_uncorrelated_with_a_mean_variance_of_one():
    vectors = noise(200, 12) @ noise(12, 12) + 5
    space = fit_space(vectors, 8, 1.0, 6)
    x = space.coordinates(vectors)
    assert_close(x.T @ x / 200, space.variances.diag(), rtol=0, atol=1e-4)
    assert float(space.variances.mean()) == pytest.approx(1)


def test_an_absent_class_keeps_a_share():
    shares = share_bias(torch.eye(2)[[0] * 9 + [1]], tensor([2.0] * 9 + [0])).exp()
    assert_close(shares, (1 - SHARE_FLOOR) * tensor([19 / 20, 1 / 20]) + SHARE_FLOOR / 2)


def test_trust_counts_the_classes_that_are_there():
    anchor = torch.full((32, 20), -math.inf).index_fill(1, torch.arange(4), 0)
    assert pool_trust(anchor, torch.ones(32), uniform=False, half_trust=8) == pytest.approx(0.5)
    assert pool_trust(anchor, torch.ones(32), uniform=True, half_trust=8) == pytest.approx(1 / 26)
    assert pool_trust(anchor, torch.zeros(32), uniform=False, half_trust=8) == 0


@pytest.mark.parametrize("count", [4, 25, 400])
def test_no_landmark_stands_for_a_single_patch(count):
    members = cluster(normalize(noise(count, 40), dim=1))
    assert members.sum(1).tolist() == [1] * count
    assert members.sum(0).min() >= LEAST_MEMBERS


def test_the_ladder_adds_one_stage_of_the_paper_at_a_time():
    rungs = [active_stages(settings) for _, settings in ablation_ladder(Settings(method="zero-shot"))]
    assert rungs[: len(PAPER) + 1] == [PAPER[:count] for count in range(len(PAPER) + 1)]
    assert (PAPER, rungs[-1]) == (active_stages(Settings(method="paper")), active_stages(Settings()))
