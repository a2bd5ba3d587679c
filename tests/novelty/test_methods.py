import numpy as np
import pytest

from rsmap.evaluation.detection import detection, histogram
from rsmap.mapping.novelty.methods import ABLATION, compare_novelty
from rsmap.ontology import load_ontology
from rsmap.ood.baselines import BASELINES
from tests.novelty.ground import ORDINARY, PATCHES, embed_text, fitted, ground, prepared, shots_in

IS_NOVEL = np.arange(150) >= 120


def compared(whole, shots):
    features, (ontology, bank, settings) = ground(ORDINARY | {"mine": 30}), prepared()
    shots = shots_in(ground(ORDINARY, seed=1), [0, 1, 40, 41, 80, 81], [0, 0, 1, 1, 2, 2]) if shots else None
    scores = compare_novelty(features, ontology, bank, embed_text, settings, whole=load_ontology(whole), shots=shots)
    return scores, fitted(features, PATCHES, shots).score(features).flatten()


@pytest.mark.parametrize("shots", [False, True])
def test_every_method_scores_a_withheld_class_higher_and_the_default_is_that_of_a_map(shots):
    scores, of_map = compared("forest,sea,field,mine", shots)
    assert {*BASELINES, *(f"{name} + RS-OOD" for name in BASELINES), *ABLATION} < set(scores)
    assert {name for name, one in scores.items() if detection(one.numpy(), IS_NOVEL)["auroc"] < 0.7} == set()
    assert scores["default"].equal(of_map)
    assert scores["default"][120:].min() > scores["default, withheld not named"][120:].max()


def test_with_no_class_withheld_there_is_none_to_leave_unnamed():
    assert "default, withheld not named" not in compared("forest,sea,field", shots=False)[0]


def test_detection_figures_of_a_known_ranking():
    score = np.array([*range(20), 17.5, 18.5, 30, 31])
    figures = detection(score, np.arange(24) >= 20)
    assert figures == pytest.approx({"auroc": 77 / 80, "aupr": (1 + 1 + 3 / 4 + 4 / 6) / 4, "fpr95": 0.25})


def test_a_score_that_says_nothing_is_at_chance_and_has_a_histogram():
    score, novel = np.ones(10, np.float32), np.arange(10) < 4
    assert detection(score, novel) == {"auroc": 0.5, "aupr": 0.4, "fpr95": 1}
    assert [sum(histogram(score, novel)[side]) for side in ("known", "novel")] == [6, 4]
