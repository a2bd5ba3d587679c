"""Selective prediction (eq. 38-40) and the shortlist (eq. 44-45)."""

import torch
from torch import Tensor

DEFAULT_THRESHOLD = 2 / 3
"""A class is accepted when it is at least twice as likely to be right as wrong."""
REJECT_ALL = 2.0


def accept_threshold(confidences: Tensor, coverage: float | None = None, max_risk: float | None = None) -> float:
    """The tau of eq. 39, from a sample of calibrated confidences; accept where confidence >= tau.

    `coverage` accepts that share, the most confident first. `max_risk` accepts as many as keep the expected
    error of the accepted at or below it. Given both, the stricter holds.
    """
    ranked = confidences.flatten().cpu().double().sort(descending=True).values
    if (coverage is None and max_risk is None) or not len(ranked):
        return DEFAULT_THRESHOLD
    count = len(ranked) if coverage is None else max(1, round(coverage * len(ranked)))
    if max_risk is not None:
        risk = (1 - ranked).cumsum(0) / torch.arange(1, len(ranked) + 1)
        count = min(count, int((risk <= max_risk).sum()))
    if count == 0:
        return REJECT_ALL
    # The sample's least confident member is not the scene's.
    return 0.0 if count == len(ranked) else float(ranked[count - 1])


def shortlist(probabilities: Tensor, length: int = 3) -> Tensor:
    """Eq. 45: the (..., length) best classes in order, padded with -1 where there are fewer classes."""
    best = probabilities.topk(min(length, probabilities.shape[-1])).indices
    return torch.nn.functional.pad(best, (0, length - best.shape[-1]), value=-1)
