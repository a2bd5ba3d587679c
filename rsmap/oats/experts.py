"""Experts for groups of classes that are easily confused (eq. 34-35)."""

from collections.abc import Sequence

import torch
from torch import Tensor


def rerank(probabilities: Tensor, expert_logits: Tensor, groups: Sequence[Sequence[int]], shortlist: int) -> Tensor:
    """Share out a group's probability anew by (n, C) `expert_logits`, where two shortlisted classes lie in it.

    What the group holds in all, and every class outside it, stays as it was.
    """
    best = probabilities.topk(min(shortlist, probabilities.shape[1])).indices
    result = probabilities.clone()
    for group in groups:
        members = torch.tensor(group, device=best.device)
        contested = torch.isin(best, members).sum(1, keepdim=True) >= 2
        local = result[:, members].sum(1, keepdim=True) * expert_logits[:, members].softmax(1)
        result[:, members] = torch.where(contested, local, result[:, members])
    return result
