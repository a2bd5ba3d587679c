"""What an analyst is told about each novel region: a name for it, and its look-alikes."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from rsmap.encoder import Features
from rsmap.mapping.novelty import NoveltyModel
from rsmap.mapping.novelty.patches import gist, joined
from rsmap.mapping.novelty.tokens import meanings, on_tokens

ALIKE = 0.1  # the cosine, in the pool's space, at which two regions with one suggested name look alike
SAME = 0.6  # and at which they do whatever their names


@dataclass(frozen=True)
class RegionNote:
    suggested_name: str | None
    """None if the ontology covers the whole vocabulary."""
    group: int
    """From 1, in the order of the regions; regions that look alike share it."""


def describe_regions(model: NoveltyModel, features: Features, owner: Tensor, share: Tensor) -> list[RegionNote]:
    """Notes on the regions, from n patches: `owner` (n,) is each one's region, `share` (n, k, k) its cells there."""
    if not len(owner):
        return []
    words, inside = model.words, share.float()
    area = inside.sum((1, 2))
    # A product and not a scatter, whose order of sums varies on a GPU.
    members = normalize((owner == torch.arange(int(owner.max()) + 1, device=owner.device)[:, None]) * area, p=1, dim=1)
    meaning = gist(features)
    if model.layout.fine:
        tokens = on_tokens(inside[..., None], features.semantic.shape[1], model.layout.overlap) + 1e-6
        shown = meanings(features.semantic, features.embedding[:, None, None])
        meaning = (tokens * shown).sum((1, 2)) / tokens.sum((1, 2))
    rgb = (features.colour[..., :3] * inside[..., None]).sum((1, 2)) / area[:, None]
    names: list[str | None] = [None] * len(members)
    if words.names:
        logits = words.outside(words.logits(members @ meaning), members @ rgb)
        names = [words.names[index] for index in logits.argmax(1).tolist()]
    looks = normalize(members @ model.space.coordinates(joined(features)), dim=1)
    return [RegionNote(*note) for note in zip(names, _groups(looks.cpu(), names), strict=True)]


def _groups(looks: Tensor, names: list[str | None]) -> list[int]:
    """Each region joins the group whose first region it is most like, or else starts one."""
    leaders: list[int] = []
    groups = []
    for region, name in enumerate(names):
        needed = torch.tensor([ALIKE if names[leader] == name else SAME for leader in leaders])
        lead = looks[leaders] @ looks[region] - needed
        if leaders and lead.max() > 0:
            groups.append(int(lead.argmax()) + 1)
        else:
            leaders.append(region)
            groups.append(len(leaders))
    return groups
