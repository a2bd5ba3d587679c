"""The evidence of words: does something outside the ontology describe this ground better than anything inside?"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.functional import normalize

from rsmap.oats import PromptBank, Tensors
from rsmap.oats.prompts import plain_prompt
from rsmap.ontology import Ontology
from rsmap.ood.vocabulary import Vocabulary

EmbedText = Callable[[Sequence[str]], Tensor]

LOGIT_SCALE = 100.0
NO_EVIDENCE = -20.0
MARGIN_FLOOR = -3.0  # the lowest margin that counts as a scene's ordinary level
DARK = 0.27  # of white: burnt ground under haze, in the rendering that scenes are brought to
BRIGHT_PENALTY, GREEN_PENALTY = 5.0, 40.0
NOT_GREEN = -0.025  # excess green, as a share of the light; haze makes grey ground slightly blue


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
    dark_level: float
    veil: Tensor
    """For each text after the first E, whether it hides the ground, as cloud and shadow do."""
    class_count: int

    def inside_only(self) -> "Words":
        """As if the vocabulary named nothing outside the ontology."""
        count = len(self.names)
        return replace(self, texts=self.texts[count:], names=(), log_weight=self.log_weight[:0], dark=self.dark[:0])

    def logits(self, meanings: Tensor) -> Tensor:
        """(n, D) vectors in the space of the texts, against every text."""
        return meanings @ (LOGIT_SCALE * self.texts.T)

    def outside(self, logits: Tensor, rgb: Tensor) -> Tensor:
        """(n, E) logits of the things outside, given how common they are and the (n, 3) colour of the ground."""
        # The model reads rugged dry hills as burnt whatever their colour, so dark things must also be dark.
        brightness = rgb.mean(1).clamp_min(0.01)
        bright, green = (brightness / self.dark_level).log(), rgb[:, 1] / brightness - 1 - NOT_GREEN
        penalty = BRIGHT_PENALTY * bright.relu() + GREEN_PENALTY * green.relu()
        return logits[:, : len(self.names)] + self.log_weight - penalty[:, None] * self.dark

    def classes(self, logits: Tensor) -> Tensor:
        return logits[:, len(self.names) :][:, : self.class_count]

    def margin(self, logits: Tensor, rgb: Tensor) -> Tensor:
        """(n,) log odds of outside against inside."""
        odds = self.outside(logits, rgb).logsumexp(1) - logits[:, len(self.names) :].logsumexp(1)
        return odds.clamp_min(NO_EVIDENCE)

    def veiled(self, logits: Tensor) -> Tensor:
        """(n,) near 1 where cloud or shadow describes the ground best, near 0 elsewhere."""
        veil = torch.cat([self.veil.new_zeros(len(self.names)), self.veil])
        lead = logits.masked_fill(~veil, -torch.inf).amax(1) - logits.masked_fill(veil, -torch.inf).amax(1)
        return torch.sigmoid(3 * lead + 1)


def build_words(
    vocabulary: Vocabulary, ontology: Ontology, bank: PromptBank, embed_text: EmbedText, rgb: Tensor
) -> Words:
    """`rgb` is the colour of the pool's patches: in a pale rendering, dark things are paler too."""
    entries, unlisted = vocabulary.entries, vocabulary.unlisted(ontology)
    phrases = [(entry.name, *entry.looks) for entry in entries]
    table = embed_text([plain_prompt(phrase) for some in (*phrases, unlisted) for phrase in some]).to(rgb)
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
        dark_level=max(DARK, float(rgb.mean(1).quantile(0.25))),
        veil=torch.tensor(veil, device=table.device),
        class_count=len(ontology.classes),
    )


def _same_meaning(classes: Tensor, entries: Tensor) -> list[int]:
    """Each class's nearest entry, if it is nearer than most entries are to their own nearest. That suits any model."""
    usual = (entries @ entries.T).fill_diagonal_(-1).amax(1).quantile(0.75)
    likeness, index = (classes @ entries.T).max(1)
    return index[likeness > usual].tolist() if len(entries) > 1 else []
