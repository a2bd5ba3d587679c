import numpy as np
import pytest
from sklearn import metrics

from rsmap.evaluation.areas import adjusted_areas
from rsmap.evaluation.detection import detection
from rsmap.evaluation.metrics import Samples, ambiguity_budgets, headline, measure, risk_coverage
from rsmap.ontology import Ontology

WORKED = Samples(
    truth=np.array([0, 0, 0, 1, 2]),
    top3=np.array([[0, 1, 2], [0, 1, 2], [1, 0, 2], [1, 0, 2], [3, 0, 1]]).T,
    confidence=np.array([1.0, 0.95, 0.7, 0.7, 0.3]),
    accepted=np.array([True, True, True, True, False]),
)


def test_a_worked_case():
    report = measure(WORKED, "abcd", ["land", "land", "sea", "sky"])
    assert report["metrics"] == pytest.approx(
        {
            "top1": 0.6,
            "top3": 0.8,
            "balanced_accuracy": (2 / 3 + 1 + 0) / 3,
            "macro_f1": (0.8 + 2 / 3 + 0) / 3,
            "ece": (0.05 + 0.4 + 0.3) / 5,
            "coverage": 0.8,
            "selective_accuracy": 0.75,
            "effective_accuracy": 0.6,
            "selective_gain": 0.15,
            "recovery_ratio": 0.5,
        }
    )
    assert report["confusion"][0] == [2, 1, 0, 0]
    assert report["families"]["f1"] == pytest.approx({"land": 11 / 15, "sea": 0})
    assert (report["families"]["gap"], report["families"]["variance"]) == pytest.approx((11 / 15, (11 / 30) ** 2))


def test_equal_confidences_share_their_errors():
    assert risk_coverage(WORKED)["risk"] == pytest.approx([0, 0, 0.5 / 3, 0.25, 0.4])


@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    truth, top3 = rng.integers(6, size=500), rng.random((6, 500)).argsort(0)[:3]
    figures = headline(Samples(truth, top3, rng.random(500), rng.random(500) > 0.5), 6)
    assert figures["macro_f1"] == pytest.approx(metrics.f1_score(truth, top3[0], average="macro"))
    assert figures["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(truth, top3[0]))


def test_intervals_are_binomial_for_points_and_wider_for_blocks_of_like_pixels():
    place = np.arange(2500)
    arrays = np.zeros(2500, int), np.tile(place >= 2000, (3, 1)).astype(int), np.full(2500, 0.8), place >= 0
    alone, together = (
        measure(Samples(*arrays, block), "ab", [None, None])["intervals"]["top1"] for block in (None, place // 25)
    )
    assert alone == pytest.approx([0.8 - 1.96 * 0.008, 0.8 + 1.96 * 0.008], abs=0.003)
    assert together == pytest.approx([0.8 - 1.96 * 0.04, 0.8 + 1.96 * 0.04], abs=0.015)


def test_the_ambiguity_budget_renormalises_within_the_group():
    ontology = Ontology.model_validate({"name": "x", "classes": "a,b,c", "ambiguity_groups": [["a", "b"]]})
    probabilities = np.array([[0.1, 0.1, 0.8], [1, 0, 0], [0.5, 0.5, 0]])
    (budget,) = ambiguity_budgets(probabilities, np.array([0, 1, 2]), ontology)
    assert budget["entropy"] == pytest.approx(np.log(2) / 2)


def test_adjusted_areas_of_a_worked_case():
    confusion = np.array([[8, 5, 0], [2, 45, 0], [0, 0, 0]])
    areas = adjusted_areas(confusion, np.array([100.0, 900.0, 50.0]), "abc", "ha")
    margin = 1.96 * np.sqrt(100**2 * 0.8 * 0.2 / 9 + 900**2 * 0.1 * 0.9 / 49)
    assert [one["adjusted"] for one in areas["classes"]] == pytest.approx([170, 830, 0])
    assert areas["classes"][0]["interval"] == pytest.approx([170 - margin, 170 + margin])
    assert (areas["accuracy"], areas["unsampled"]) == pytest.approx((0.89, 50))


def test_area_intervals_hold_the_true_area_about_95_times_in_100():
    rng, mapped, truly = np.random.default_rng(0), np.array([200.0, 800.0]), np.array([[0.7, 0.3], [0.2, 0.8]])
    held = []
    for _ in range(500):
        confusion = np.array([rng.multinomial(100, shares) for shares in truly]).T
        low, high = adjusted_areas(confusion, mapped, "ab", "ha")["classes"][0]["interval"]
        held.append(low <= mapped @ truly[:, 0] <= high)
    assert 0.92 < np.mean(held) < 0.98


def test_detection_of_a_worked_case():
    score = np.array([*range(20), 5.5, 30])
    figures = detection(score, np.arange(22) >= 20)
    assert figures == pytest.approx({"auroc": (6 + 20) / 40, "aupr": (1 + 2 / 16) / 2, "fpr95": 0.5})
