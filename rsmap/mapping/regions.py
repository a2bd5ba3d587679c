"""What an analyst is told about each novel region: its nearest class, a name for it, and its look-alikes."""

from dataclasses import dataclass

from torch import Tensor

from rsmap.encoder import Features
from rsmap.mapping.novelty import NoveltyModel


@dataclass(frozen=True)
class RegionNote:
    nearest_class: int
    """An index into the ontology's classes."""
    suggested_name: str
    group: int
    """From 1, in the order of the regions; regions that look alike share it."""


def describe_regions(model: NoveltyModel, features: Features, membership: Tensor) -> list[RegionNote]:
    """`membership` (regions, n) or (regions, n, k, k) says how much of each patch or cell lies in each region."""
    weights = membership.float().reshape(*membership.shape[:2], -1).sum(2) if len(membership) else None
    if weights is None:
        return []
    looks = weights @ features.embedding
    nearest, named = ((looks @ texts.T).argmax(1).tolist() for texts in (model.classes, model.things))
    groups = list(dict.fromkeys(named))
    return [RegionNote(c, model.names[n], groups.index(n) + 1) for c, n in zip(nearest, named, strict=True)]
