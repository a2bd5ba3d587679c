"""How far each patch of the pool lies beyond the reach of the examples, by two measures that err differently."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from rsmap.mapping.samples import evenly
from rsmap.oats.graph import Neighbours, diffuse, nearest
from rsmap.oats.tensors import eigen
from rsmap.ood.calibration import ordinary_level

FLOW_SHARING, FLOW_STEPS, LEAST_FLOW = 0.9, 30, 0.05
KINDS_A_CLASS, ROUNDS, SHARPNESS, RIDGE = 3, 6, 20.0, 0.3
FLOW_SAY, DISTANCE_SAY = 0.1, 0.5


def beyond_reach(seeds: Tensor, graph: Neighbours, coordinates: Tensor, directions: Tensor, sharing: float) -> Tensor:
    """(n, 1), 0 for ordinary ground. `seeds` (n, C) marks the pool's patches that stand for the examples."""
    flow = normalize(diffuse(seeds, graph, FLOW_SHARING, FLOW_STEPS), p=1, dim=0) * len(seeds) / seeds.shape[1]
    dryness = -(flow.amax(1, keepdim=True) + LEAST_FLOW).log()
    points = _telling(coordinates, directions, KINDS_A_CLASS * seeds.shape[1])
    graph = nearest(points, points, graph.index.shape[1] - 1, skip=1)
    points = normalize(diffuse(points, graph, sharing**0.5), dim=1)
    distance = diffuse(1 - (points @ normalize(seeds.T @ points, dim=1).T).amax(1, keepdim=True), graph, sharing)
    return FLOW_SAY * (dryness - ordinary_level(dryness)) + DISTANCE_SAY * (distance - ordinary_level(distance))


def _telling(coordinates: Tensor, directions: Tensor, kinds: int) -> Tensor:
    """Unit rows in which what varies within the pool's own clusters counts less than what tells them apart."""
    centres = directions[evenly(len(directions), kinds, directions.device)]
    for _ in range(ROUNDS):
        members = (SHARPNESS * directions @ centres.T).softmax(1)
        centres = normalize(members.T @ directions, dim=1)
    within = coordinates - members @ (normalize(members.T, p=1, dim=1) @ coordinates)
    variances, axes = eigen(within.T @ within / len(within))
    return normalize(coordinates @ axes * torch.rsqrt(variances + RIDGE * variances.mean() + 1e-6), dim=1)
