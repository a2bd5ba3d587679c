"""How well a score tells novel chips from known ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rsmap.evaluation.metrics import Floats

HISTOGRAM_BINS = 30


def detection(score: Floats, novel: NDArray[np.bool_]) -> dict[str, float]:
    """Higher scores mean novel, which is AUPR's positive class.

    FPR95 is the share of novel chips that pass as known under the threshold that keeps 95% of the known ones.
    """
    from sklearn.metrics import average_precision_score, roc_auc_score

    threshold = np.quantile(score[~novel], 0.95, method="inverted_cdf")
    return {
        "auroc": float(roc_auc_score(novel, score)),
        "aupr": float(average_precision_score(novel, score)),
        "fpr95": float((score[novel] <= threshold).mean()),
    }


def histogram(score: Floats, novel: NDArray[np.bool_]) -> dict[str, Any]:
    """Counts of known and of novel chips over the same bins."""
    edges = np.histogram_bin_edges(score.astype(np.float64), HISTOGRAM_BINS)
    known, unknown = (np.histogram(score[side], edges)[0].tolist() for side in (~novel, novel))
    return {"edges": edges.tolist(), "known": known, "novel": unknown}
