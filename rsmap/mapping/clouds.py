"""Cloud under a legend that has no class for it."""

from dataclasses import dataclass
from functools import partial

from torch import Tensor

from rsmap.encoder import EncoderSpec, embed_text
from rsmap.mapping.fine import Evidence, Tokens, build_evidence
from rsmap.mapping.layout import Canvas
from rsmap.mapping.smoothing import Links
from rsmap.oats import Tensors, build_bank
from rsmap.ontology import load_ontology
from rsmap.profile import Profile
from rsmap.settings import Settings

DARKEST_CLOUD = 0.25
ROUNDS = 2


@dataclass(frozen=True)
class Clouds(Tensors):
    """Cloud is what the `landcover` ontology would call cloud."""

    evidence: Evidence
    index: int

    def find(self, tokens: Tokens, canvas: Canvas, links: Links) -> Tensor:
        """(m, h, w) booleans."""
        features, evidence = tokens.features, self.evidence
        logits = evidence.text(tokens, canvas)
        logits = links.smooth(logits + evidence.corrections(tokens, canvas), ROUNDS * canvas.layout.fine)
        return (logits.argmax(-1) == self.index) & (canvas.cells(features.colour[..., :3]).amin(-1) > DARKEST_CLOUD)


def build_clouds(spec: EncoderSpec, profile: Profile | None) -> Clouds:
    """With `profile` None, from text alone."""
    ontology = load_ontology("landcover")
    bank = build_bank(ontology, partial(embed_text, spec), Settings())
    return Clouds(build_evidence(ontology, bank, profile), [land.unobserved for land in ontology.classes].index(True))
