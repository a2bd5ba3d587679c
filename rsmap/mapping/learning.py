"""What `rsmap fit` keeps of a pool."""

from functools import partial

from rsmap.encoder import EncoderSpec, embed_text
from rsmap.mapping.layout import Layout
from rsmap.mapping.samples import Pool, Shots
from rsmap.oats import build_bank
from rsmap.ontology import Ontology
from rsmap.profile import Profile
from rsmap.settings import Settings


def learn_profile(
    name: str,
    pool: Pool,
    ontology: Ontology,
    spec: EncoderSpec,
    profile: Profile | None,
    shots: Shots | None,
    settings: Settings,
    layout: Layout,
) -> Profile:
    """A profile of the pool and the examples, which builds on `profile`."""
    build_bank(ontology, partial(embed_text, spec), settings)
    return Profile(name, spec.fingerprint, {}, ontology.name)
