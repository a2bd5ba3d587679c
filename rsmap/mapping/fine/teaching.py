"""Examples correct the map: a Gaussian process on how cells look and where they lie."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot, softplus

from rsmap.mapping.fine.looks import weighed
from rsmap.oats import Tensors

WEIGHTS = (2.0, 0.7, 1.5, 1.0)
DECAY = 0.4
NEARBY_GAIN, NEARBY_PATCHES = 0.35, 1.2
PRIOR_SHARE = 0.6
MOST_ANCHORS = 48
# With examples of one class the other classes are held firmly, and less so with each further class.
ANCHOR_NOISE, ANCHOR_EASING = 0.3, 4.0
LONE_REACH = 0.7
USUAL_SHARPNESS, SHARPNESS_SPREAD = 1.35, 0.1
SHARE_POWER = 0.6
BATCH = 16_384


@dataclass(frozen=True)
class Points(Tensors):
    """n cells."""

    looks: Tensor
    places: Tensor
    """(n, 2) in strides from the scene's corner; NaN for a cell that lies elsewhere."""
    probabilities: Tensor
    """(n, C) without the examples."""

    def __getitem__(self, index: Tensor | slice) -> "Points":
        return Points(self.looks[index], self.places[index], self.probabilities[index])

    def __len__(self) -> int:
        return len(self.looks)

    def then(self, others: "Points") -> "Points":
        return Points(*map(torch.cat, zip(vars(self).values(), vars(others).values(), strict=True)))


def distances(these: Points, those: Points) -> Tensor:
    """In looks."""
    return torch.cdist(weighed(these.looks, WEIGHTS), weighed(those.looks, WEIGHTS))


def kernel(these: Points, those: Points) -> Tensor:
    """How far a label on one cell holds for another: by their looks, and more so nearby."""
    # The quick form of cdist loses whole strides to rounding on a large scene.
    apart = torch.cdist(these.places, those.places, compute_mode="donot_use_mm_for_euclid_dist")
    nearby = apart.div_(-NEARBY_PATCHES).clamp_min_(-20).exp_().nan_to_num_().mul_(NEARBY_GAIN).add_(1)
    return distances(these, those).mul_(-DECAY).exp_().mul_(nearby)


@dataclass(frozen=True)
class Teaching(Tensors):
    examples: Points
    points: Points
    """The examples, then the anchors."""
    coefficients: Tensor
    sharpness: float
    gains: Tensor
    """(C,) Examples come in equal numbers, and classes do not."""
    held_out_accuracy: float
    """Of the examples, each judged by the others."""

    def scores(self, cells: Points) -> Tensor:
        """(n, C) near 1 for the class of a cell and near 0 for the others."""
        batches = [cells[start : start + BATCH] for start in range(0, len(cells), BATCH)]
        taught = torch.cat([kernel(batch, self.points) @ self.coefficients for batch in batches])
        return taught + PRIOR_SHARE * cells.probabilities

    def probabilities(self, scores: Tensor) -> Tensor:
        return normalize(_sharpened(scores, self.sharpness) * self.gains, p=1, dim=-1)


def _sharpened(scores: Tensor, sharpness: float) -> Tensor:
    """Scores as probabilities. Those below zero keep their order, for the shortlist."""
    return normalize(softplus(scores.clamp_min(-0.4), beta=100) ** sharpness, p=1, dim=-1)


def teach(examples: Points, labels: Tensor, weights: Tensor, scene: Points, noise: float) -> Teaching:
    """`scene` is a sample of the scene's cells, in random order."""
    anchors, count = _anchors(examples, labels, scene), len(examples)
    points = examples.then(anchors)
    targets = torch.cat([one_hot(labels, scene.probabilities.shape[1]), anchors.probabilities])
    eased = ANCHOR_NOISE * ANCHOR_EASING ** min(len(labels.unique()) - 1, 8)
    noises = torch.cat([noise / weights, weights.new_full((len(anchors),), eased)])
    covariance = kernel(points, points).fill_diagonal_(1 + NEARBY_GAIN) + noises.diag()
    inverse = torch.linalg.inv(covariance.cpu().double()).float().to(covariance.device)
    coefficients = inverse @ (targets - PRIOR_SHARE * points.probabilities)
    held_out = (targets - coefficients / inverse.diag()[:, None])[:count]
    accuracy = float((held_out.argmax(1) == labels).float().mean())
    sharpness, given = _sharpness(held_out, labels, weights), weights @ targets[:count]
    teaching = Teaching(examples, points, coefficients, sharpness, torch.ones_like(given), accuracy)
    shares = teaching.probabilities(teaching.scores(scene)).mean(0) * (given > 0)
    gains = ((normalize(shares, p=1, dim=0) + 0.02) / (normalize(given, p=1, dim=0) + 0.02)) ** SHARE_POWER
    return replace(teaching, gains=gains)


def _anchors(examples: Points, labels: Tensor, scene: Points) -> Points:
    """Cells that keep their class: it has no example, and no example looks like them.

    Without these, ten points of water would flood the scene.
    """
    spacing = distances(examples, examples).fill_diagonal_(torch.inf).amin(1).median().clamp_max(LONE_REACH)
    free = ~torch.isin(scene.probabilities.argmax(1), labels) & (distances(scene, examples).amin(1) > spacing)
    return scene[free.nonzero()[: round(MOST_ANCHORS * float(free.float().mean())), 0]]


def _sharpness(held_out: Tensor, labels: Tensor, weights: Tensor) -> float:
    """From how well each example is told from the others. Clicks are easy cases, so it stays near the usual."""
    steps = torch.linspace(-3, 3, 61).to(held_out)
    tried = USUAL_SHARPNESS * (SHARPNESS_SPREAD * steps).exp()
    chances = torch.stack([_sharpened(held_out, float(one)).gather(1, labels[:, None])[:, 0] for one in tried])
    return float(((chances + 0.05).log() @ weights - steps**2 / 2).softmax(0) @ tried)
