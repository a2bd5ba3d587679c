"""What examples say about the ground near them, in ranks, which mean the same in tight and in varied classes."""

import torch
from torch import Tensor

NEAREST = 3
BATCH = 2048


def example_ranks(points: Tensor, examples: Tensor, pool: Tensor) -> tuple[Tensor, Tensor]:
    """For (n, d) points: their nearest few examples (n, k), and the share of the pool that is nearer than each."""

    def distances(batch: Tensor, others: Tensor) -> Tensor:
        """Squared, less the part that is the same along a row."""
        return torch.addmm(others.square().sum(1), batch, others.T, alpha=-2)

    indices, shares = [], []
    for batch in points.split(BATCH):
        reach, index = distances(batch, examples).topk(min(NEAREST, len(examples)), largest=False)
        around = distances(batch, pool)
        # A soft count, as an example is often a member of the pool too, and rounding would decide a hard one.
        nearer = [((radius[:, None] - around) * 50).clamp_(0, 1).mean(1) for radius in reach.T]
        indices.append(index)
        shares.append(torch.stack(nearer, 1))
    return torch.cat(indices), torch.cat(shares)
