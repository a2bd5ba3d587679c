"""The text side of the method: class prototypes (eq. 9-10) and the scores they give (eq. 11-16)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from rsmap.oats.prompts import plain_prompt, pool_group, prompt_groups
from rsmap.oats.stages import active_stages
from rsmap.oats.tensors import Tensors
from rsmap.ontology import LandClass, Ontology
from rsmap.settings import Settings
from rsmap.settings.oats import PromptSettings, Stage

GROUP_STAGES: dict[str, Stage] = {"contrastive": "confusers", "pairwise": "confusers", "parent": "hierarchy"}


@dataclass(frozen=True)
class PromptBank(Tensors):
    """What the ontology's wording says about each of C classes, in the embedding space."""

    prototypes: Tensor
    """(C, D) unit rows, eq. 9."""
    directions: Tensor
    """(C, D): the prototypes with the confuser terms of eq. 13 and 15 folded in."""
    bare: Tensor
    """(C, D) unit rows: each class's name alone."""
    confusers: Tensor
    """(C, C): each row averages over that class's confusers, or is zero."""
    parents: Tensor
    """(P, D) unit rows; none when the hierarchy is off."""
    parent_of: Tensor
    """(C,) rows of `parents`."""
    ambiguity_groups: tuple[tuple[int, ...], ...]
    fingerprints: tuple[str, ...]
    """Of each class's wording; profiles key their class statistics by them."""
    settings: PromptSettings

    def scores(self, embeddings: Tensor) -> Tensor:
        """Eq. 11-16: (..., D) unit embeddings give (..., C) scores on the scale of cosines."""
        scores = embeddings @ self.directions.T
        if not len(self.parents):
            return scores
        coarse = (embeddings @ self.parents.T / self.settings.temperature).log_softmax(-1)
        return scores + self.settings.hierarchy_weight * coarse[..., self.parent_of]

    def logits(self, embeddings: Tensor) -> Tensor:
        """The scores, ready for a softmax."""
        return self.scores(embeddings) / self.settings.temperature


def margin_directions(positive: Tensor, negative: Tensor, confusers: Tensor, settings: PromptSettings) -> Tensor:
    """Eq. 13-15 are linear in the image, so they reduce to one (C, D) direction a class."""
    margins = confusers.sum(1, keepdim=True) * positive - confusers @ positive
    return positive - settings.confuser_weight * negative + settings.margin_weight * margins


def build_bank(ontology: Ontology, embed_text: Callable[[Sequence[str]], Tensor], settings: Settings) -> PromptBank:
    """Write the prompts of every class, embed them in one call, and pool them."""
    stages, options, classes = active_stages(settings), settings.oats.prompts, ontology.classes
    groups = [_groups_in_use(land, stages, options) for land in classes]
    # A class without a parent stands for itself among the parents, so that eq. 16 treats all classes alike.
    families = [plain_prompt(land.parent or land.name) for land in classes]
    parents = list(dict.fromkeys(families)) if "hierarchy" in stages and any(c.parent for c in classes) else []
    prompts = list(dict.fromkeys([p for group in groups for texts in group.values() for p in texts] + parents))
    table, row = embed_text(prompts).float(), {prompt: index for index, prompt in enumerate(prompts)}

    def embedded(texts: list[str]) -> Tensor:
        return table[[row[text] for text in texts]]

    def prototype(group: dict[str, list[str]]) -> Tensor:
        parts = [getattr(options, g) * pool_group(embedded(texts), options.concentration) for g, texts in group.items()]
        return normalize(torch.stack(parts).sum(0), dim=0)

    positive = torch.stack([prototype(group) for group in groups])
    listed = table.new_tensor([[other.name in land.confusers for other in classes] for land in classes])
    confusers = normalize(listed, p=1, dim=1)
    directions = positive
    if "confusers" in stages:
        literal = torch.stack([embedded(group["literal"]).sum(0) for group in groups])
        # Without a stand-in, a class that lists no confusers would gain on all that do.
        others = torch.where(listed.any(1, keepdim=True), listed, 1 - torch.eye(len(classes)).to(table))
        directions = margin_directions(positive, normalize(others @ literal, dim=1), confusers, options)
    return PromptBank(
        prototypes=positive,
        directions=directions,
        bare=embedded([plain_prompt(land.name) for land in classes]),
        confusers=confusers,
        parents=embedded(parents),
        parent_of=torch.tensor([parents.index(family) for family in families if parents], device=table.device).long(),
        ambiguity_groups=tuple(tuple(map(ontology.index, group)) for group in ontology.ambiguity_groups),
        fingerprints=tuple(land.fingerprint for land in classes),
        settings=options,
    )


def _groups_in_use(land: LandClass, stages: tuple[Stage, ...], options: PromptSettings) -> dict[str, list[str]]:
    if "prompts" not in stages:
        return {"literal": [plain_prompt(land.name)]}
    return {
        group: prompts
        for group, prompts in prompt_groups(land).items()
        if prompts and getattr(options, group) and GROUP_STAGES.get(group, "prompts") in stages
    }
