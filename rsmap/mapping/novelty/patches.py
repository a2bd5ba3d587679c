"""Novelty of whole patches: the distance from the ground that the classes hold, and the evidence of words."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize, softplus

from rsmap.encoder import Features
from rsmap.mapping.novelty.reach import beyond_reach
from rsmap.mapping.novelty.words import Words
from rsmap.mapping.samples import Shots
from rsmap.oats import Tensors
from rsmap.oats.graph import Neighbours, diffuse, nearest
from rsmap.oats.space import Space, fit_space
from rsmap.ood.calibration import ordinary_level
from rsmap.settings.ood import OodSettings

DIMENSIONS = 96
SPACE_SAMPLE = 2048
APPEARANCE_WEIGHT = 1.0
BATCH = 32
TOKENS_SAY = 0.35
SUSPECT_MARGIN = 1.5  # above the scene's ordinary level
FEWEST_CLAIMS = 3
CLAIM_SAY, PROFILE_SAY = 0.5, 0.3  # in a prototype, where the examples have 1
TAUGHT_GAIN, TAUGHT_LOSS = 0.3, 0.7
REACH_SAY, PATCHES_A_CLASS, TWINS = 0.4, 20, 3
DISTANCE_UNIT, MARGIN_UNIT, SUSPECT_UNIT = 0.65, 14.0, 3.0  # how much of each would be novel on its own


def joined(features: Features) -> Tensor:
    """(n, F): each patch's embedding and earlier layers."""
    return torch.cat([features.embedding, features.appearance.flatten(1).float()], 1)


def gist(features: Features) -> Tensor:
    """(n, D): what each patch shows, in the space of the texts. Its embedding alone says little about plain ground."""
    tokens = torch.cat([some.float().sum((1, 2)) for some in features.semantic.split(BATCH)])
    return features.embedding.lerp(normalize(tokens, dim=1), TOKENS_SAY)


def mean_rgb(features: Features) -> Tensor:
    """(n, 3) from 0 for black to 1 for white."""
    return features.colour[..., :3].float().mean((1, 2))


def fit_patch_space(features: Features) -> Space:
    sample = features[:: -(-len(features) // SPACE_SAMPLE)]
    return fit_space(joined(sample), features.embedding.shape[1], APPEARANCE_WEIGHT, DIMENSIONS)


def directions(space: Space, vectors: Tensor) -> Tensor:
    return space.directions(space.coordinates(vectors))


@dataclass(frozen=True)
class Crowd(Tensors):
    """The pool's patches, with which any patch shares its direction."""

    space: Space
    points: Tensor
    directions: Tensor
    options: OodSettings

    def read(self, vectors: Tensor) -> tuple[Neighbours, Tensor]:
        """The neighbours of (n, F) joined features, and their directions after sharing."""
        points = directions(self.space, vectors)
        # Skipping the first treats a member of the pool, which is its own nearest, like any other patch.
        near, sharing = nearest(points, self.points, self.options.neighbours, skip=1), self.options.sharing
        return near, normalize(points.lerp(near.mean(self.directions), sharing**0.5), dim=1)


@dataclass(frozen=True)
class PatchScore(Tensors):
    crowd: Crowd
    words: Words
    logits: Tensor
    """(pool, texts)"""
    prototypes: Tensor
    """(C, d), shorter than 1 for a class that holds little ground."""
    distances: Tensor
    """(pool, 1)"""
    distance_level: float
    margin_level: float
    taught: float
    """The share of the classes that have examples."""
    beyond: Tensor
    """(pool, 1) see `beyond_reach`."""
    reach_weight: float

    def read(self, features: Features) -> Tensor:
        """(n, 1, 1) scores."""
        words, options = self.words, self.crowd.options
        near, points = self.crowd.read(joined(features))
        logits = words.logits(gist(features)).lerp(near.mean(self.logits), options.sharing)
        distance = _distance(points, self.prototypes).lerp(near.mean(self.distances), options.sharing)[:, 0]
        far = options.distance_weight * (distance - self.distance_level) / DISTANCE_UNIT
        margin = words.margin(logits, mean_rgb(features)) - self.margin_level
        suspicion = softplus(margin - SUSPECT_MARGIN, beta=4) / SUSPECT_UNIT
        # Examples make the distance surer than the words, so it takes over much of their say.
        scores = (
            (1 + TAUGHT_GAIN * self.taught) * far + (1 - TAUGHT_LOSS * self.taught) * suspicion + margin / MARGIN_UNIT
        )
        if self.reach_weight:
            twins = nearest(directions(self.crowd.space, joined(features)), self.crowd.points, TWINS)
            scores = scores + self.reach_weight * (twins.mean(self.beyond)[:, 0] - REACH_SAY * scores)
        return (scores - words.veiled(logits) * scores.relu())[:, None, None]


def fit_patch_score(
    features: Features, space: Space, words: Words, shots: Shots | None, centroids: Tensor | None, options: OodSettings
) -> PatchScore:
    """`centroids` are the profile's (C, F) mean joined features, zero for a class that it does not know."""
    coordinates = space.coordinates(joined(features))
    points = space.directions(coordinates)
    graph, sharing = nearest(points, points, options.neighbours, skip=1), options.sharing
    logits = diffuse(words.logits(gist(features)), graph, sharing)
    crowd = Crowd(space, points, diffuse(points, graph, sharing**0.5), options)
    smoothed = normalize(crowd.directions, dim=1)
    margin = words.margin(logits, mean_rgb(features))
    margin_level = words.level(logits, mean_rgb(features))
    trust = torch.sigmoid(4 * (margin_level + SUSPECT_MARGIN + 0.5 - margin))
    claims = _claims(words, logits, trust, options.claim)
    credit = (claims.sum(0) / min(FEWEST_CLAIMS, len(features))).clamp_max(1)[:, None]
    prototypes = CLAIM_SAY * credit * normalize(claims.T @ smoothed, dim=1)
    if centroids is not None:
        prototypes += PROFILE_SAY * credit * centroids.any(1, keepdim=True) * crowd.read(centroids)[1]
    beyond, reach_weight, taught = points.new_zeros(len(points), 1), 0.0, 0.0
    if shots:
        members = torch.eye(words.class_count).to(points)[shots.label] * shots.weight[:, None]
        prototypes += normalize(members.T @ crowd.read(joined(shots.features))[1][shots.patch], dim=1)
        taught = len(shots.label.unique()) / words.class_count
        twin = (directions(space, joined(shots.features)) @ points.T).argmax(1)[shots.patch]
        seeds = (torch.arange(len(points), device=twin.device)[:, None] == twin).float() @ members
        beyond = beyond_reach(seeds, graph, coordinates, smoothed, sharing)
        # Ground of a class with no example is beyond their reach too, and a small pool has no clusters.
        reach_weight = taught**4 * min(1, len(points) / (PATCHES_A_CLASS * words.class_count), options.distance_weight)
    prototypes /= prototypes.norm(dim=1, keepdim=True).clamp_min(CLAIM_SAY)
    distances = diffuse(_distance(smoothed, prototypes), graph, sharing)
    levels = ordinary_level(distances), margin_level
    return PatchScore(crowd, words, logits, prototypes, distances, *levels, taught, beyond, reach_weight)


def _claims(words: Words, logits: Tensor, trust: Tensor, share: float) -> Tensor:
    """(n, C) weights of the patches that each class takes: few, its surest, and none that the words suspect."""
    # Centring removes the bias that makes some wordings score high on everything.
    centred = logits - logits.mean(0)
    own = words.classes(centred)
    rivals = centred[:, : len(words.names) + words.class_count].logsumexp(1, keepdim=True)
    leads = (10 * (own - own.amax(1, keepdim=True))).exp()
    sureness = own - rivals + 10 * (own - own.amax(1, keepdim=True))
    count = min(len(logits), max(FEWEST_CLAIMS, round(share * len(logits) / words.class_count)))
    return torch.sigmoid(20 * (sureness - sureness.topk(count, dim=0).values[-1])) * leads * trust[:, None]


def _distance(points: Tensor, prototypes: Tensor) -> Tensor:
    return 1 - (points @ prototypes.T).amax(1, keepdim=True)
