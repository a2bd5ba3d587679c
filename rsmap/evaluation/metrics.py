"""The metrics of OATS-RS (eq. 40-58, 70-76), from predictions and the truth."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rsmap.ontology import Ontology

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]

BINS = 15
REPLICATES = 1000
CURVE_POINTS = 100
EPSILON = 1e-6


@dataclass(frozen=True)
class Samples:
    """n places or chips, with classes as indices."""

    truth: Ints
    top3: Ints
    """(3, n), best first; -1 is none."""
    confidence: Floats
    accepted: NDArray[np.bool_]
    block: Ints | None = None
    """Samples of one block are resampled together, as neighbouring pixels are not independent."""

    @property
    def correct(self) -> NDArray[np.bool_]:
        return np.asarray(self.top3[0] == self.truth)


@dataclass(frozen=True)
class Tally:
    """The samples with like ones counted together, so that a bootstrap replicate is only a new set of counts."""

    classes: int
    block: Ints
    truth: Ints
    guess: Ints
    listed: Ints
    accepted: Ints
    level: Ints
    confidence: Floats
    count: Ints

    @classmethod
    def of(cls, samples: Samples, classes: int) -> "Tally":
        level = np.minimum((samples.confidence * BINS).astype(np.int64), BINS - 1)
        block = np.zeros_like(level) if samples.block is None else np.unique(samples.block, return_inverse=True)[1]
        columns = (
            block,
            samples.truth,
            samples.top3[0],
            (samples.top3 == samples.truth).any(0),
            samples.accepted,
            level,
        )
        shape = (int(block.max()) + 1, classes, classes, 2, 2, BINS)
        keys, row, count = np.unique(np.ravel_multi_index(columns, shape), return_inverse=True, return_counts=True)
        block, truth, guess, listed, accepted, level = np.unravel_index(keys, shape)
        confidence = np.bincount(row, samples.confidence) / count
        return cls(classes, block, truth, guess, listed, accepted, level, confidence, count)

    def per_class(self, count: Ints) -> tuple[Floats, Floats, Floats, Floats]:
        """Support, precision, recall and F1 (eq. 54). NaN where a class does not occur."""
        support, guessed = (np.bincount(side, count, self.classes) for side in (self.truth, self.guess))
        hits = np.bincount(self.truth, count * (self.truth == self.guess), self.classes)
        with np.errstate(invalid="ignore"):
            return support.astype(float), hits / guessed, hits / support, 2 * hits / (support + guessed)

    def headline(self, count: Ints) -> dict[str, float]:
        """The means over classes cover those that the reference holds."""
        total, right = count.sum(), self.truth == self.guess
        support, _, recall, f1 = self.per_class(count)
        top1, top3 = count @ right / total, count @ self.listed / total
        coverage, effective = count @ self.accepted / total, count @ (self.accepted & right) / total
        selective = effective / coverage if coverage else np.nan
        return {
            "top1": top1,
            "top3": top3,
            "balanced_accuracy": recall[support > 0].mean(),
            "macro_f1": f1[support > 0].mean(),
            "ece": np.abs(np.bincount(self.level, count * (right - self.confidence))).sum() / total,
            "coverage": coverage,
            "selective_accuracy": selective,
            "effective_accuracy": effective,
            "selective_gain": selective - top1,
            "recovery_ratio": (top3 - top1) / (1 - top1) if top1 < 1 else np.nan,
        }

    def intervals(self, seed: int) -> dict[str, list[float]]:
        """95% percentile intervals (eq. 58), over blocks if there are several and else over samples."""
        rng, blocks, total = np.random.default_rng(seed % 2**64), int(self.block.max()) + 1, self.count.sum()
        replicates = defaultdict(list)
        for _ in range(REPLICATES):
            if blocks > 1:
                count = self.count * rng.multinomial(blocks, np.full(blocks, 1 / blocks))[self.block]
            else:
                count = rng.multinomial(total, self.count / total)
            for name, value in self.headline(count).items():
                if np.isfinite(value):
                    replicates[name].append(value)
        return {name: np.quantile(values, (0.025, 0.975)).tolist() for name, values in replicates.items()}


def headline(samples: Samples, classes: int) -> dict[str, float]:
    """The main figures alone."""
    tally = Tally.of(samples, classes)
    return tally.headline(tally.count)


def measure(samples: Samples, names: Sequence[str], parents: Sequence[str | None], seed: int = 0) -> dict[str, Any]:
    """Every figure, table and curve. The confusion matrix has the reference in its rows."""
    size = len(names)
    tally = Tally.of(samples, size)
    support, precision, recall, f1 = tally.per_class(tally.count)
    confusion = np.bincount(tally.truth * size + tally.guess, tally.count, size * size).reshape(size, size)
    return {
        "samples": len(samples.truth),
        "metrics": tally.headline(tally.count),
        "intervals": tally.intervals(seed),
        "classes": [
            {"name": name, "support": int(support[i]), "precision": precision[i], "recall": recall[i], "f1": f1[i]}
            for i, name in enumerate(names)
        ],
        "families": families(f1[support > 0], [parents[i] for i in np.flatnonzero(support).tolist()]),
        "confusion": confusion.astype(int).tolist(),
        "reliability": _reliability(tally),
        "risk_coverage": risk_coverage(samples),
    }


def families(f1: Floats, parents: Sequence[str | None]) -> dict[str, Any] | None:
    """The mean F1 under each parent (eq. 48), with its gap, ratio and variance (eq. 49, 76, A19)."""
    means = {name: f1[[parent == name for parent in parents]].mean() for name in dict.fromkeys(parents) if name}
    if len(means) < 2:
        return None
    values = np.array(list(means.values()))
    return {
        "f1": means,
        "gap": np.ptp(values),
        "ratio": values.max() / (values.min() + EPSILON),
        "variance": values.var(),
    }


def risk_coverage(samples: Samples) -> dict[str, Any]:
    """The error among the most confident samples (eq. 43). Equal confidences share their errors, so order is moot."""
    _, tie, count = np.unique(-samples.confidence, return_inverse=True, return_counts=True)
    errors = np.repeat(np.bincount(tie, ~samples.correct) / count, count).cumsum()
    risk = errors / np.arange(1, len(errors) + 1)
    taken = np.unique(np.ceil(np.arange(1, CURVE_POINTS + 1) * len(risk) / CURVE_POINTS).astype(int))
    return {"area": risk.mean(), "coverage": (taken / len(risk)).tolist(), "risk": risk[taken - 1].tolist()}


def ambiguity_budgets(probabilities: Floats, truth: Ints, ontology: Ontology) -> list[dict[str, Any]]:
    """The mean entropy within each ambiguity group (eq. 50-51), in nats, over the samples that truly belong to it."""
    budgets = []
    for group in ontology.ambiguity_groups:
        members = [ontology.index(name) for name in group]
        inside = probabilities[np.isin(truth, members)][:, members].astype(np.float64) + np.finfo(np.float32).tiny
        if len(inside):
            inside /= inside.sum(1, keepdims=True)
            entropy = -(inside * np.log(inside)).sum(1).mean()
            budgets.append({"classes": list(group), "entropy": entropy, "most": np.log(len(group))})
    return budgets


def _reliability(tally: Tally) -> list[dict[str, float]]:
    count, confidence, right = (
        np.bincount(tally.level, tally.count * value, BINS)
        for value in (1, tally.confidence, tally.truth == tally.guess)
    )
    return [
        {"from": i / BINS, "samples": int(count[i]), "confidence": confidence[i] / n, "accuracy": right[i] / n}
        for i, n in enumerate(count)
        if n
    ]
