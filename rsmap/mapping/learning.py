"""What `rsmap fit` keeps of a pool."""

from dataclasses import replace

import torch
from torch import Tensor

from rsmap.encoder import EncoderSpec, Features
from rsmap.mapping import fine, patches
from rsmap.mapping.layout import Canvas, Layout
from rsmap.mapping.mapper import FINE_POOL, Mapper, fit_mapper
from rsmap.mapping.novelty import learn_novelty
from rsmap.mapping.samples import Pool, Shots, evenly
from rsmap.ontology import Ontology
from rsmap.profile import Group, Profile
from rsmap.settings import Settings

TAUGHT_WEIGHT = 0.8
"""Of a head that examples taught, on unfamiliar imagery: they may be all that defines a class."""
PENALTY = 0.002
"""Light, since the targets hold the evidence of text already."""
SHARPENING = 1.5
"""A head's corrections are damped when they are used, so it aims at a surer map than it should give."""


@torch.no_grad()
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
    if layout.fine:
        pool = pool[evenly(len(pool.index), FINE_POOL, pool.index.device)]
    mapper = fit_mapper(pool, ontology, spec, profile, shots, settings, layout)
    bank, features, known, groups = mapper.bank, pool.features, mapper.novelty.known, {}
    embed = None if layout.fine else pool.embed
    if layout.fine:
        cells = _mapped(mapper, features)
        probabilities = cells.mean((1, 2))
        groups[fine.GROUP] = _head_group(mapper, features, cells, shots, settings)
    else:
        probabilities = mapper.classifier.patches.predict(features, embed)
    labelled = (shots.features[shots.patch], shots.label) if shots else None
    groups[patches.GROUP] = patches.learn_patch_group(
        features, bank, settings, profile=profile, shots=labelled, known=known, embed=embed
    )
    earlier = profile.groups.get("novelty") if profile else None
    groups["novelty"] = learn_novelty(
        features, probabilities * known[:, None], bank, settings, profile=earlier, shots=shots, embed=embed
    )
    return Profile(name, spec.fingerprint, groups, ontology.name, credit=profile.credit if profile else "")


def _mapped(mapper: Mapper, features: Features) -> Tensor:
    """(n, k, k, C) probabilities, of patches that lie nowhere in particular."""
    nowhere = features.embedding.new_full((len(features), 2), torch.nan)
    return mapper.classifier.read(fine.unpack(features), Canvas(mapper.layout), nowhere, None)[0]


def _head_group(mapper: Mapper, features: Features, cells: Tensor, shots: Shots | None, settings: Settings) -> Group:
    """A head that gives these cells their probabilities, with no need of their scene or the examples."""
    if shots:
        # A class with few examples may not be in the pool's sample at all.
        taught = shots.features[evenly(len(shots.features), FINE_POOL, cells.device)]
        features, cells = Features.cat([features, taught]), torch.cat([cells, _mapped(mapper, taught)])
    targets = torch.nn.functional.normalize(cells**SHARPENING, p=1, dim=-1) * features.valid[..., None]
    head = fine.train_head(
        features,
        targets,
        mapper.bank.prototypes,
        mapper.layout,
        settings.seed,
        contrast=settings.fine.contrast,
        penalty=PENALTY,
    )
    if shots:
        head = replace(head, strange_weight=cells.new_tensor(TAUGHT_WEIGHT))
    return Group(vars(head), mapper.bank.fingerprints)
