"""Eq. 17-45, each on a case small enough to work by hand."""

import math

import pytest
import torch
from torch import tensor
from torch.nn.functional import normalize
from torch.testing import assert_close

from rsmap.oats import accept_threshold, shortlist
from rsmap.oats.alignment import align, fit_alignment
from rsmap.oats.ensemble import Ensemble, candidate_weights, candidates
from rsmap.oats.experts import rerank
from rsmap.oats.graph import Neighbours
from rsmap.oats.refinement import balancing_bias, refine, update_prototypes
from rsmap.oats.support import adapt_prototypes, support_sets
from rsmap.oats.views import fuse_views, view_weights
from rsmap.settings.oats import (
    AlignmentSettings,
    EnsembleSettings,
    RefinementSettings,
    SupportSettings,
    ViewSettings,
)


def entropy(*shares):
    return -sum(share * math.log(share) for share in shares)


def test_eq_18_to_20_favour_the_sure_view():
    probabilities = tensor([[[0.9, 0.1]], [[0.6, 0.4]], [[0.2, 0.8]]])
    settings = ViewSettings(confidence_weight=1, margin_weight=2, agreement_weight=3, entropy_weight=4, temperature=2)
    quality = [
        0.9 + 2 * 0.8 + 3 * (0.9 * 0.4 + 0.1 * 0.6) - 4 * entropy(0.9, 0.1),
        0.6 + 2 * 0.2 + 3 * (0.6 * 0.55 + 0.4 * 0.45) - 4 * entropy(0.6, 0.4),
        0.8 + 2 * 0.6 + 3 * (0.2 * 0.75 + 0.8 * 0.25) - 4 * entropy(0.2, 0.8),
    ]
    weights = (tensor(quality) / 2).softmax(0)
    assert_close(view_weights(probabilities, settings)[:, 0], weights)
    assert_close(fuse_views(torch.eye(3)[:, None], probabilities, settings)[0], weights / weights.norm())


def test_eq_21_to_24_damp_the_widest_axis():
    # Variances 4.5 and 0.5 are 1.8 and 0.2 of their mean, and shrink to 1.4 and 0.6.
    turn = tensor([[0.6, 0.8], [-0.8, 0.6]])
    pool = (tensor([[3.0, 0], [-3, 0], [0, 1], [0, -1]]) + 7) @ turn
    operator = fit_alignment(pool, AlignmentSettings(shrinkage=0.5, power=0.5, blend=0.25))
    scales = 0.75 + 0.25 * tensor([1.4, 0.6]) ** -0.5
    assert_close(operator, turn.T @ scales.diag() @ turn)
    assert_close(align(torch.ones(2) @ turn, operator), normalize(scales, dim=0) @ turn)


def test_eq_65_keeps_an_empty_class_on_its_text():
    prototypes = update_prototypes(torch.eye(2), tensor([[1.0, 0], [4, 0]]), tensor([[2.0, 0], [0, 2]]))
    assert_close(prototypes, tensor([[0.6, 0.8], [0, 1]]))


def test_eq_29_steps_towards_equal_shares():
    logits, weights = tensor([[0.9, 0.1], [0.7, 0.3], [0.01, 0.99]]).log(), tensor([1.0, 1, 0])
    step = balancing_bias(logits, weights, 1, 0.5)
    assert float(step[1] - step[0]) == pytest.approx(0.5 * math.log(0.8 / 0.2))
    balanced = (logits + balancing_bias(logits, weights, 30)).softmax(1)
    assert_close(balanced[:2].mean(0), tensor([0.5, 0.5]))


def test_the_unrolled_refinement_equals_eq_25_to_29_as_written():
    generator = torch.Generator().manual_seed(0)
    images, text = normalize(torch.randn(23, 4, generator=generator), dim=1).split([20, 3])
    settings = RefinementSettings(rounds=4, temperature=0.2, sharpness=2, blend=0.3, bias_step=0.5)
    scores, bias = images @ text.T, torch.zeros(3)
    for _ in range(4):
        assignments = ((scores + bias) / 0.2).softmax(1)
        prototypes = normalize(assignments.square().T @ images + text, dim=1)
        scores = 0.7 * scores + 0.3 * images @ prototypes.T
        bias = bias + 0.5 * 0.2 * (math.log(1 / 3) - assignments.mean(0).log())
    refined = refine(images, images @ text.T, text, torch.ones(20), settings)
    assert_close(refined.prototypes, prototypes)
    assert_close(refined.scores(images @ text.T, images), scores + bias - bias.mean())


def test_eq_30_takes_the_surest_of_each_class():
    first = tensor([0.9, 0.8, 0.7, 0.6, 0.45])
    support = support_sets(torch.stack([first, 1 - first, 0 * first], 1), share=0.5)
    assert support.T.tolist() == [[1, 1, 0, 0, 0], [0, 0, 0, 0, 1], [0, 0, 0, 0, 0]]


def test_eq_31_to_33_move_towards_support_and_away_from_confusers():
    text, images = torch.eye(4).split(2)
    settings = SupportSettings(blend=4 / 7, confuser_weight=0.5)
    adapted = adapt_prototypes(text, images, torch.eye(2), tensor([[0.0, 1], [0, 0]]), settings)
    assert_close(adapted, normalize(tensor([[0.6, 0, 0.8, -0.5], [0, 0.6, 0, 0.8]]), dim=1))


def test_eq_35_reorders_a_contested_group_and_nothing_else():
    probabilities = tensor([[0.5, 0.3, 0.2], [0.5, 0.1, 0.4]])
    experts = tensor([[1.0, 3, 100], [1, 3, 100]]).log()
    assert_close(rerank(probabilities, experts, [(0, 1)], shortlist=2), tensor([[0.2, 0.6, 0.2], [0.5, 0.1, 0.4]]))


def test_the_candidates_are_the_base_its_product_with_neighbours_and_their_mean():
    found = candidates(tensor([[0.6, 0.4]]), tensor([[0.2, 0.8]]))
    assert_close(found[:, 0], tensor([[0.6, 0.4], [3 / 11, 8 / 11], [0.4, 0.6]]))


def test_eq_36_weighs_candidates_by_their_diagnostics():
    probabilities = tensor([[[0.9, 0.1], [0.9, 0.1]], [[0.8, 0.2], [0.2, 0.8]]])
    each_other = Neighbours(tensor([[1], [0]]), torch.ones(2, 1))
    settings = EnsembleSettings(
        confidence_weight=1, margin_weight=2, entropy_weight=3, agreement_weight=4, prior_weight=5
    )
    merit = [
        0.9 + 2 * 0.8 - 3 * entropy(0.9, 0.1) + 4 * 0.82 - 5 * (math.log(2) - entropy(0.9, 0.1)),
        0.8 + 2 * 0.6 - 3 * entropy(0.8, 0.2) + 4 * 0.32,
    ]
    assert_close(candidate_weights(probabilities, each_other, settings), tensor(merit).softmax(0))


def test_eq_37_mixes_the_candidates():
    ensemble = Ensemble(torch.eye(2), tensor([[0.2, 0.8], [1, 0]]), tensor([0.5, 0.11, 0.39]), neighbours=1)
    first = 0.5 * 0.6 + 0.11 * 3 / 11 + 0.39 * 0.4
    assert_close(ensemble.combine(torch.eye(2)[:1], tensor([[0.6, 0.4]])), tensor([[first, 1 - first]]))


@pytest.mark.parametrize(
    ("options", "accepted"),
    [
        ({"coverage": 0.4}, 2),
        ({"coverage": 0.01}, 1),
        ({"coverage": 1}, 5),
        ({"max_risk": 0.11}, 3),
        ({"max_risk": 0.001}, 0),
        ({"max_risk": 0.11, "coverage": 0.8}, 3),
        ({"max_risk": 0.11, "coverage": 0.4}, 2),
        ({}, 3),
    ],
)
def test_eq_39_accepts_the_most_confident(options, accepted):
    # The expected errors of the best 1, 2, 3 and 4 are 0.01, 0.055, 0.103 and 0.178.
    confidences = tensor([0.6, 0.99, 0.3, 0.8, 0.9])
    assert int((confidences >= accept_threshold(confidences, **options)).sum()) == accepted


def test_full_coverage_also_accepts_what_the_sample_did_not_hold():
    assert accept_threshold(tensor([0.8, 0.9]), coverage=1) == 0


def test_eq_45_lists_the_best_and_pads():
    assert shortlist(tensor([[0.1, 0.4, 0.2, 0.3]])).tolist() == [[1, 3, 2]]
    assert shortlist(tensor([[0.3, 0.7]])).tolist() == [[1, 0, -1]]
