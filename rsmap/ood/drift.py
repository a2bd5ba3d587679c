"""The mixture-model test that stops self-training (RS-OOD eq. 26-28)."""

import torch
from torch import Tensor
from torch.distributions import Categorical, Independent, MixtureSameFamily, Normal

DIMENSIONS = 8  # a few dozen examples cannot fix a density in more
ROUNDS = 10
DRAWS = 2048
SPLITS = 8
FLOOR = 0.1  # of the unit variance, so that no component collapses onto one example


def fit_mixture(points: Tensor, components: int, generator: torch.Generator) -> MixtureSameFamily:
    """Eq. 26: a mixture of diagonal Gaussians for (n, d) points of about unit variance, by EM."""
    means = points[torch.randperm(len(points), generator=generator)[:components]]
    shares = (-torch.cdist(points, means).square()).softmax(1)
    for _ in range(ROUNDS):
        mass = shares.sum(0)[:, None] + 1e-6
        means = shares.T @ points / mass
        variances = (shares.T @ points.square() / mass - means.square()).clamp_min(0) + FLOOR
        parts = Independent(Normal(means, variances.sqrt()), 1)
        shares = (parts.log_prob(points[:, None]) + mass.T.log()).softmax(1)
    return MixtureSameFamily(Categorical(mass[:, 0]), parts)


def divergence(first: Tensor, second: Tensor, components: int, generator: torch.Generator) -> float:
    """Eq. 27: KL between the mixtures of two sets of points. It has no closed form, so it is sampled."""
    p, q = fit_mixture(first, components, generator), fit_mixture(second, components, generator)
    part = torch.multinomial(p.mixture_distribution.probs, DRAWS, replacement=True, generator=generator)
    noise = torch.randn(DRAWS, first.shape[1], generator=generator)
    draws = p.component_distribution.mean[part] + p.component_distribution.stddev[part] * noise
    return float((p.log_prob(draws) - q.log_prob(draws)).mean())


def measure_drift(examples: Tensor, pseudo: Tensor, components: int, sigmas: float, seed: int) -> tuple[float, float]:
    """The drift of pseudo-labelled features from the examples', and eq. 28's limit, from halves of the examples."""
    if len(examples) < 2:
        return 0.0, 0.0
    generator = torch.Generator().manual_seed(seed)
    examples, pseudo = examples.cpu(), pseudo.cpu()
    centre = examples.mean(0)
    axes = torch.linalg.svd(examples - centre, full_matrices=False).Vh[: min(DIMENSIONS, len(examples) - 1)].T
    axes = axes / ((examples - centre) @ axes).std(0).clamp_min(1e-6)
    examples, pseudo = (examples - centre) @ axes, (pseudo - centre) @ axes
    halves = (examples[torch.randperm(len(examples), generator=generator)].tensor_split(2) for _ in range(SPLITS))
    natural = torch.tensor([divergence(first, second, components, generator) for first, second in halves])
    return divergence(examples, pseudo, components, generator), float(natural.mean() + sigmas * natural.std())
