import pytest
import torch
from torch.nn.functional import normalize

from rsmap.ood.baselines import BASELINES, ODIN_STEP, ODIN_TEMPERATURE, baseline_scores


@pytest.mark.parametrize("name", BASELINES)
def test_each_baseline_ranks_unseen_classes_higher(world, name):
    scores = baseline_scores(world.draw([0, 1, 4, 5], 10).maps[:, 0, 0], world.centres[:3], 10)[name]
    assert scores[20:].min() > scores[:20].max()


def test_closed_forms_equal_autograd(world):
    feature = normalize(world.draw([0], 1).maps[:, 0, 0].double()).requires_grad_()
    weights = (10 * normalize(world.centres[:3].double())).requires_grad_()
    scores = baseline_scores(feature.detach(), world.centres[:3], 10)
    logits = feature @ weights.T
    (by_weights,) = torch.autograd.grad(-logits.log_softmax(1).mean(), weights, retain_graph=True)
    (by_feature,) = torch.autograd.grad((logits / ODIN_TEMPERATURE).log_softmax(1).max(), feature)
    nudged = (feature + ODIN_STEP * by_feature.sign()) @ weights.T / ODIN_TEMPERATURE
    assert scores["GradNorm"].item() == pytest.approx(-by_weights.abs().sum().item(), rel=1e-9)
    assert scores["ODIN"].item() == pytest.approx(-nudged.softmax(1).max().item(), rel=1e-9)
