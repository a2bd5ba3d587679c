"""The six detectors that RS-OOD compares itself with. Higher is more novel."""

import torch
from torch import Tensor
from torch.nn import functional as F

BASELINES = ("MSP", "Energy", "MaxLogit", "Entropy", "ODIN", "GradNorm")
ODIN_TEMPERATURE = 1000.0
ODIN_STEP = 0.0014


def odin(features: Tensor, weights: Tensor) -> Tensor:
    """A small step up the top class's tempered log-probability. It is taken on the features: pixels are not kept."""
    logits = features @ weights.T / ODIN_TEMPERATURE
    gradient = weights[logits.argmax(1)] - logits.softmax(1) @ weights
    return -((features + ODIN_STEP * gradient.sign()) @ weights.T / ODIN_TEMPERATURE).softmax(1).amax(1)


def baseline_scores(features: Tensor, prototypes: Tensor, temperature: float) -> dict[str, Tensor]:
    """Each baseline's (n,) scores, for the cosine classifier of (n, D) features against (C, D) prototypes."""
    # In single precision confident softmaxes round to the same value, which loses their ranking.
    features, weights = (F.normalize(rows.cpu().double(), dim=1) for rows in (features, prototypes))
    weights = temperature * weights
    logits = features @ weights.T
    probabilities = logits.softmax(1)
    scores = (
        -probabilities.amax(1),
        -logits.logsumexp(1),
        -logits.amax(1),
        torch.special.entr(probabilities).sum(1),
        odin(features, weights),
        # The L1 norm of the weights' gradient of KL(uniform, softmax) factors into these two norms.
        -(probabilities - 1 / len(weights)).abs().sum(1) * features.abs().sum(1),
    )
    return dict(zip(BASELINES, scores, strict=True))
