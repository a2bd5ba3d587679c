"""Turns features into the vectors that are scored, from one view of a patch or several."""

from dataclasses import dataclass

import torch
from torch import Tensor

from rsmap.encoder import Features
from rsmap.mapping.samples import Embed
from rsmap.oats import PromptBank, Tensors
from rsmap.oats.views import fuse_views
from rsmap.settings.oats import ViewSettings


@dataclass(frozen=True)
class Viewer(Tensors):
    """A vector is a patch's unit embedding, followed by its appearance if that is in use."""

    bank: PromptBank
    appearance: bool
    settings: ViewSettings

    def vectors(self, features: Features) -> Tensor:
        """(n, F), from the view at hand."""
        parts = [features.embedding, features.appearance.flatten(1)] if self.appearance else [features.embedding]
        return torch.cat([part.float() for part in parts], 1)

    def fused(self, base: Tensor, rows: Tensor, embed: Embed | None, count: int) -> Tensor:
        """`base` with these rows replaced by the fusion of their first `count` views."""
        if embed is None or count == 1 or not len(rows):
            return base
        width = self.bank.prototypes.shape[1]
        views = torch.stack([base[rows], *(self.vectors(embed(rows, view)).to(base) for view in range(1, count))])
        probabilities = self.bank.logits(views[..., :width]).softmax(-1)
        embeddings = fuse_views(views[..., :width], probabilities, self.settings)
        return base.index_copy(0, rows, torch.cat([embeddings, views[..., width:].mean(0)], 1))
