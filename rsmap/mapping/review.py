"""Where a label would help most."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Spot:
    row: int
    """Of the pool."""
    y: float
    """Down the patch's stride window, in 0..1."""
    x: float
    guess: int
    """The class index that the map gives it."""
    confidence: float
