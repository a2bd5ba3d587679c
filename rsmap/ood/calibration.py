"""From a scene's own scores to one scale for all scenes, and from a false-alarm rate to a threshold on it."""

import math
from statistics import NormalDist

from torch import Tensor

ALARM_AT_ONE = 0.01
"""Scores are scaled so that 0 is the scene's ordinary ground and at most this share of it passes 1."""
ORDINARY_QUANTILE = 0.25  # low, so that an event that covers half of the scene does not become its norm


def ordinary_level(scores: Tensor) -> float:
    """The score of a scene's ordinary ground."""
    return float(scores.quantile(ORDINARY_QUANTILE))


def calibrate(scores: Tensor) -> Tensor:
    """Into 0..1, with ordinary ground at 0.25 and a score of 1 at 0.5. Unlike a sigmoid's, its tail keeps its order."""
    return 0.5 + 0.5 * (scores - 1) / (1 + (scores - 1).abs())


def alarm_score(false_alarm: float) -> float:
    """The score that this share of ordinary ground passes. Its scores are normal in the main, with a longer tail."""
    if false_alarm < ALARM_AT_ONE:
        return math.log(false_alarm) / math.log(ALARM_AT_ONE)
    level, alarm, one = map(NormalDist().inv_cdf, (ORDINARY_QUANTILE, 1 - false_alarm, 1 - ALARM_AT_ONE))
    return (alarm - level) / (one - level)
