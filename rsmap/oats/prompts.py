"""The nine prompt groups of a class (eq. 5-7), and how their embeddings are pooled (eq. 8)."""

import math

from torch import Tensor

from rsmap.ontology import LandClass

PLAIN = "a satellite photo of {}."
SCENES = ("a google earth image of {}.", "a top-down aerial image of {}.", "satellite imagery of {}.")


def plain_prompt(name: str) -> str:
    """The one prompt of a bare name."""
    return PLAIN.format(name.replace("_", " "))


def prompt_groups(land: LandClass) -> dict[str, list[str]]:
    """The prompts of each group. A group is empty where the ontology says nothing for it."""
    name = land.name.replace("_", " ")
    return {
        "literal": [plain_prompt(word) for word in (name, *land.synonyms)],
        "scene": [scene.format(name) for scene in SCENES],
        "definition": [PLAIN.format(text) for text in land.descriptions],
        "context": [PLAIN.format(f"{name}, {text}") for text in land.context],
        "geometry": [PLAIN.format(f"{name}, {text}") for text in land.geometry],
        "signature": [PLAIN.format(f"{name}, {text}") for text in land.signature],
        "contrastive": [PLAIN.format(f"{name}, not {' or '.join(land.confusers)}")] if land.confusers else [],
        "pairwise": [PLAIN.format(f"{name} rather than {other}") for other in land.confusers],
        "parent": [PLAIN.format(f"{name}, a kind of {land.parent}")] if land.parent else [],
    }


def pool_group(embeddings: Tensor, concentration: float) -> Tensor:
    """Eq. 8: the element-wise log-mean-exp of (m, D) prompt embeddings, as (D,)."""
    return ((concentration * embeddings).logsumexp(0) - math.log(len(embeddings))) / concentration
