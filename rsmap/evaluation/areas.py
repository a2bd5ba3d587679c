"""Areas corrected for the map's errors, by the stratified estimator with the map's classes as strata."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rsmap.evaluation.metrics import Floats

Z95 = 1.96


def adjusted_areas(confusion: Floats, mapped: Floats, names: Sequence[str], unit: str) -> dict[str, Any]:
    """`confusion` counts reference points, with the reference in its rows; `mapped` is the map's area per class.

    Each map class's area is shared out among the classes that its points truly have. The area of a map class with
    no point cannot be shared out, and is reported as unsampled.
    """
    points = confusion.sum(0)
    weight = np.where(points > 0, mapped, 0)
    share = confusion / np.maximum(points, 1)
    # One point says nothing of a stratum's spread, so the widest possible one stands in.
    variance = weight**2 * np.where(points > 1, share * (1 - share) / np.maximum(points - 1, 1), 0.25)
    area, margin, total = share @ weight, Z95 * np.sqrt(variance.sum(1)), weight.sum()
    accuracy, spread = share.diagonal() @ weight / total, Z95 * np.sqrt(variance.trace()) / total
    return {
        "unit": unit,
        "accuracy": accuracy,
        "accuracy_interval": [max(0, accuracy - spread), min(1, accuracy + spread)],
        "unsampled": mapped.sum() - total,
        "classes": [
            {
                "name": name,
                "points": int(points[i]),
                "mapped": mapped[i],
                "adjusted": area[i],
                "interval": [max(0, area[i] - margin[i]), min(total, area[i] + margin[i])],
            }
            for i, name in enumerate(names)
            if mapped[i] or area[i]
        ],
    }
