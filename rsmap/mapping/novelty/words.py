"""The evidence of words: does something outside the ontology describe this ground better than anything inside?"""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.functional import normalize

from rsmap.encoder import Features
from rsmap.mapping.novelty.light import Light, measure_light
from rsmap.oats import PromptBank, Tensors
from rsmap.oats.prompts import plain_prompt
from rsmap.ontology import Ontology
from rsmap.ood.calibration import ordinary_level
from rsmap.ood.vocabulary import Vocabulary

EmbedText = Callable[[Sequence[str]], Tensor]

LOGIT_SCALE = 100.0
PLAINEST = -2.6  # the lowest ordinary margin, counted from the even one


@dataclass(frozen=True)
class Words(Tensors):
    """Text embeddings of E things outside the ontology, then its C classes, then the things that those cover."""

    texts: Tensor
    names: tuple[str, ...]
    """Of the things outside."""
    log_weight: Tensor
    """(E,)"""
    dark: Tensor
    """(E,) 1 for a thing that is dark."""
    light: Light
    veil: Tensor
    """For each text after the first E, whether it hides the ground, as cloud and shadow do."""
    class_count: int

    @property
    def even(self) -> float:
        """The margin of ground that all texts fit alike: higher, the more the ontology leaves out."""
        return float(self.log_weight.logsumexp(0)) - math.log(len(self.veil)) if self.names else 0.0

    @property
    def floor(self) -> float:
        """Under the level of ordinary ground, so that a very plain scene does not make its mildest oddity novel."""
        return self.even + PLAINEST

    def naming(self, names: Collection[str]) -> "Words":
        """As if the vocabulary held only these of the things outside."""
        rows = [row for row, name in enumerate(self.names) if name in names]
        return replace(
            self,
            texts=torch.cat([self.texts[rows], self.texts[len(self.names) :]]),
            names=tuple(self.names[row] for row in rows),
            log_weight=self.log_weight[rows],
            dark=self.dark[rows],
        )

    def logits(self, meanings: Tensor) -> Tensor:
        """(n, D) vectors in the space of the texts, against every text."""
        return meanings @ (LOGIT_SCALE * self.texts.T)

    def outside(self, logits: Tensor, rgb: Tensor) -> Tensor:
        """(n, E) logits of the things outside, given how common they are and the (n, 3) colour of the ground."""
        return torch.addr(logits[:, : len(self.names)] + self.log_weight, self.light.against_dark(rgb), -self.dark)

    def classes(self, logits: Tensor) -> Tensor:
        return logits[:, len(self.names) :][:, : self.class_count]

    def margin(self, logits: Tensor, rgb: Tensor) -> Tensor:
        """(n,) log odds of outside against inside."""
        if not self.names:
            return logits.new_full((len(logits),), self.floor)
        return self.outside(logits, rgb).logsumexp(1) - logits[:, len(self.names) :].logsumexp(1)

    def level(self, logits: Tensor, rgb: Tensor) -> float:
        """The margin of a pool's ordinary, clear ground."""
        veiled = self.veiled(logits)
        clear = veiled <= veiled.min().clamp_min(0.5)
        return max(self.floor, ordinary_level(self.margin(logits, rgb)[clear]))

    def veiled(self, logits: Tensor) -> Tensor:
        """(n,) near 1 where cloud or shadow describes the ground best, near 0 elsewhere."""
        veil = torch.cat([self.veil.new_zeros(len(self.names)), self.veil])
        lead = logits.masked_fill(~veil, -torch.inf).amax(1) - logits.masked_fill(veil, -torch.inf).amax(1)
        return torch.sigmoid(3 * lead + 1)


def build_words(
    vocabulary: Vocabulary, ontology: Ontology, bank: PromptBank, embed_text: EmbedText, pool: Features
) -> Words:
    """Split the vocabulary by the ontology, and embed it on the pool's device."""
    entries, unlisted = vocabulary.entries, vocabulary.unlisted(ontology)
    phrases = [(entry.name, *entry.looks) for entry in entries]
    table = embed_text([plain_prompt(phrase) for some in (*phrases, unlisted) for phrase in some]).to(pool.embedding)
    *own, strangers = table.split([*map(len, phrases), len(unlisted)])
    same = _same_meaning(strangers, torch.stack([rows[0] for rows in own]))
    outside, covered = vocabulary.split(ontology, [entries[index].name for index in same])
    text = {entry.name: normalize(rows.sum(0), dim=0) for entry, rows in zip(entries, own, strict=True)}
    veil = [land.unobserved for land in ontology.classes] + [entry.ordinary for entry in covered]
    return Words(
        texts=torch.stack(
            [*(text[e.name] for e in outside), *bank.prototypes.to(table), *(text[e.name] for e in covered)]
        ),
        names=tuple(entry.name for entry in outside),
        log_weight=table.new_tensor([entry.weight for entry in outside]).log(),
        dark=table.new_tensor([entry.dark for entry in outside]),
        light=measure_light(pool),
        veil=torch.tensor(veil, device=table.device),
        class_count=len(ontology.classes),
    )


def _same_meaning(classes: Tensor, entries: Tensor) -> list[int]:
    """Each class's nearest entry, if it is nearer than most entries are to their own nearest. That suits any model."""
    usual = (entries @ entries.T).fill_diagonal_(-1).amax(1).quantile(0.75)
    likeness, index = (classes @ entries.T).max(1)
    return index[likeness > usual].tolist() if len(entries) > 1 else []
