"""Where a label would help most."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d

from rsmap.encoder import Features
from rsmap.mapping.fine import Points, colour_ratios, kernel
from rsmap.mapping.samples import Shots, evenly

CANDIDATES = 1024
# Confident cells count too: on strange ground the map can be sure and wrong.
BASE_NEED = 0.5
LABEL_NOISE = 0.2


@dataclass(frozen=True)
class Spot:
    row: int
    """Of the pool."""
    y: float
    """Down the patch's stride window, in 0..1."""
    x: float
    guess: int
    """The class index that the map gives it."""


def cell_spots(pool: Features, cells: Tensor, points: Points, labelled: Points | None, count: int) -> tuple[Spot, ...]:
    """`points` are candidates in random order, and `cells` their flat places in the pool."""
    cells, points, side = cells[:CANDIDATES], points[:CANDIDATES], pool.valid.shape[1]
    best, guesses = points.probabilities.max(1)
    # A label on the border of two covers says little about either.
    colours = colour_ratios(pool.colour[cells // side**2])[..., :3].permute(0, 3, 1, 2)
    squares, means = (avg_pool2d(part, 3, 1, 1, count_include_pad=False) for part in (colours**2, colours))
    variety = (squares - means**2).sum(1).flatten(1).gather(1, (cells % side**2)[:, None])[:, 0]
    purity = 1 - 0.5 * variety.argsort(stable=True).argsort() / max(len(cells), 1)
    every = points if labelled is None else labelled.then(points)
    chosen = most_helpful(kernel(every, every), best, count, purity)
    return tuple(
        Spot(cell // side**2, (cell // side % side + 0.5) / side, (cell % side + 0.5) / side, guess)
        for cell, guess in zip(cells[chosen].tolist(), guesses[chosen].tolist(), strict=True)
    )


def patch_spots(pool: Features, probabilities: Tensor, shots: Shots | None, count: int) -> tuple[Spot, ...]:
    rows = evenly(len(probabilities), CANDIDATES, probabilities.device)
    points = pool.embedding[rows]
    if shots:
        points = torch.cat([shots.features.embedding[evenly(len(shots.features), CANDIDATES, rows.device)], points])
    apart = torch.cdist(points, points)
    chosen = rows[most_helpful((-apart / apart.median().clamp_min(1e-3)).exp(), probabilities[rows].amax(1), count)]
    return tuple(Spot(row, 0.5, 0.5, int(probabilities[row].argmax())) for row in chosen.tolist())


def most_helpful(covariance: Tensor, confidence: Tensor, count: int, worth: Tensor | float = 1.0) -> list[int]:
    """Of n candidates, those whose labels would in turn remove most of the doubt that is left about all of them.

    `confidence` and `worth` are (n,). `covariance` is of the cells that have labels, followed by the candidates.
    """
    covariance, need = covariance.cpu(), (BASE_NEED + 1 - confidence).cpu()
    worth, labelled = need * torch.as_tensor(worth).cpu(), len(covariance) - len(need)
    known, across = covariance[:labelled].tensor_split([labelled], 1)
    left = covariance[labelled:, labelled:]
    left = left - across.T @ torch.linalg.solve(known + LABEL_NOISE * torch.eye(labelled), across)
    chosen: list[int] = []
    for _ in range(min(count, len(left))):
        gain = worth * (need @ left.square()) / (left.diag() + LABEL_NOISE)
        gain[chosen] = -1
        chosen.append(best := int(gain.argmax()))
        left.addr_(left[best].clone(), -left[best] / (left[best, best] + LABEL_NOISE))
    return chosen
