"""Signs of a fit's health that need no labels (the paper's section 3.12)."""

import math
from typing import Any

from torch import Tensor

from rsmap.oats.bank import PromptBank
from rsmap.oats.tensors import entropy, margin


def diagnose(probabilities: Tensor, embeddings: Tensor, fused: Tensor | None, bank: PromptBank) -> dict[str, Any]:
    """Figures over the pool, ready for JSON. Entropies run from 0 (one class) to 1 (all classes alike).

    `embeddings` are of the base view, and `fused` of all views if every patch has several.
    """
    shares, most = probabilities.mean(0), math.log(max(probabilities.shape[1], 2))
    by_text = bank.scores(embeddings).argmax(1)

    def agreement(scores: Tensor) -> Tensor:
        return (scores.argmax(1) == by_text).float().mean()

    figures = {
        "mean_confidence": probabilities.amax(1).mean(),
        "mean_margin": margin(probabilities).mean(),
        "prediction_entropy": entropy(probabilities).mean() / most,
        "prior_entropy": entropy(shares) / most,
        "text_agreement": agreement(probabilities),
        "prompt_stability": agreement(embeddings @ bank.bare.T),
    }
    return {name: round(float(value), 4) for name, value in figures.items()} | {
        "view_agreement": None if fused is None else round(float(agreement(bank.scores(fused))), 4),
        "class_shares": [round(share, 4) for share in shares.tolist()],
    }
