"""How novel each patch or token is: fitted on a pool, then asked about any patch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize

from rsmap.encoder import Features
from rsmap.oats import PromptBank, Tensors
from rsmap.oats.prompts import plain_prompt
from rsmap.ontology import Ontology
from rsmap.ood.vocabulary import load_vocabulary
from rsmap.profile import Group
from rsmap.settings import Settings


@dataclass(frozen=True)
class NoveltyModel(Tensors):
    classes: Tensor
    things: Tensor
    names: tuple[str, ...]
    fine: bool
    known: Tensor
    threshold: float
    diagnostics: dict[str, Any]

    def score(self, features: Features) -> Tensor:
        rows = features.embedding[:, None, None]
        if self.fine:
            rows = normalize(rows + features.semantic_tokens(), dim=-1)
        return (100 * rows @ self.things.T).logsumexp(-1) - (100 * rows @ self.classes.T).logsumexp(-1)

    def calibrate(self, raw: Tensor) -> Tensor:
        return torch.sigmoid(raw / 4)


def fit_novelty(
    features: Features,
    ontology: Ontology,
    bank: PromptBank,
    embed_text: Callable[[Sequence[str]], Tensor],
    settings: Settings,
    *,
    profile: Group | None = None,
    shots: Any = None,
    fine: bool = False,
    embed: Callable[[Tensor, int], Features] | None = None,
) -> NoveltyModel:
    names = tuple(entry.name for entry in load_vocabulary(settings.ood.vocabulary).split(ontology)[0])
    things = embed_text([plain_prompt(name) for name in names]).to(features.embedding)
    return NoveltyModel(bank.prototypes.to(things), things, names, fine, things.new_ones(len(features)), 0.8, {})


def learn_novelty(features: Features, probabilities: Tensor, ontology: Ontology, settings: Settings) -> Group:
    return Group({"centre": features.embedding.mean(0)})
