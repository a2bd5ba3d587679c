"""The full method's refinement: anchor, discriminant, graph and class shares, each correcting the others."""

from dataclasses import dataclass

import torch
from torch import Tensor

from rsmap.oats.discriminant import fit_discriminant
from rsmap.oats.graph import nearest
from rsmap.oats.refinement import balancing_bias
from rsmap.oats.tensors import TINY, Affine, Tensors, entropy, weighted_mean
from rsmap.settings.oats import Evidence, SelfTrainingSettings

# Bounds what neighbours, and a small share, can hold against a class: a lone patch of it can still be found.
GRAPH_FLOOR = 0.02
SHARE_FLOOR = 0.03
PATCHES_PER_NEIGHBOUR = 8
BALANCING_STEPS = 15
LEAST_PRESENT = 2


@dataclass(frozen=True)
class Members:
    """The n patches that a fit learns from: the pool first, then any examples."""

    coordinates: Tensor
    directions: Tensor
    anchor: Tensor
    """(n, C) logits that the pool has no say in."""
    weights: Tensor
    labels: Tensor
    """(m, C) one-hot classes of the last m patches."""


@dataclass(frozen=True)
class Refined(Tensors):
    """What self-training learnt, in a form that scores any patch."""

    anchor_weight: float
    discriminant: Affine
    """Its bias includes the class shares."""
    graph_weight: float
    directions: Tensor
    assignments: Tensor
    neighbours: int
    hedge: float

    def probabilities(self, anchor: Tensor, coordinates: Tensor, directions: Tensor) -> Tensor:
        """(n, C), from each patch's anchor logits and its place in the pool's space."""
        nearby = nearest(directions, self.directions, self.neighbours, skip=1).mean(self.assignments)
        logits = self.anchor_weight * anchor + self.discriminant.logits(coordinates)
        refined = (logits + self.graph_weight * (nearby + GRAPH_FLOOR).log()).softmax(1)
        return refined.lerp(anchor.softmax(1), self.hedge)


def share_bias(assignments: Tensor, weights: Tensor) -> Tensor:
    """The (C,) log of each class's share of the pool, kept off zero: the M step for the scene prior."""
    counts = weights @ assignments + 1
    return ((1 - SHARE_FLOOR) * counts / counts.sum() + SHARE_FLOOR / len(counts)).log()


def pool_trust(anchor: Tensor, weights: Tensor, uniform: bool, half_trust: float) -> float:
    """How far the pool is believed, in 0..1. A handful of patches a class says little, and then the anchor decides.

    Under the scene's own shares only the classes that seem to be there count, so a long ontology costs nothing.
    """
    present = float(entropy(weighted_mean(anchor.softmax(1), weights)).exp())
    classes = anchor.shape[1] if uniform else max(present, LEAST_PRESENT)
    patches = float(weights.sum()) / classes
    return patches**2 / (patches**2 + half_trust**2)


def self_train(members: Members, uniform: bool, settings: SelfTrainingSettings) -> Refined:
    """Assign the pool round by round. The anchor counts in every round, so classes cannot drift from their names."""
    x, weights, pool = members.coordinates, members.weights, slice(len(members.anchor) - len(members.labels))
    total, trust = weights.sum().clamp_min(TINY), pool_trust(members.anchor, weights, uniform, settings.half_trust)
    moment, directions = (x.T * weights) @ x / total, members.directions
    neighbours = max(1, min(settings.neighbours, len(x) // PATCHES_PER_NEIGHBOUR))
    graph = nearest(directions, directions, neighbours, skip=1)
    # Text errs on single patches at random, and much less on a group of similar ones.
    shared = members.anchor.lerp(graph.mean(members.anchor), 0.0 if uniform else trust * settings.anchor_sharing)

    def anchor_weight(evidence: Evidence) -> float:
        return 1 + trust * (evidence.anchor - 1)

    def assign(logits: Tensor) -> Tensor:
        return torch.cat([logits[pool].softmax(1), members.labels])

    def bias(logits: Tensor, assignments: Tensor, evidence: Evidence) -> Tensor:
        if uniform:
            # Every patch counts: a class that looks partly novel would otherwise make up its share from others.
            return trust * balancing_bias(logits[pool], torch.ones_like(weights[pool]), BALANCING_STEPS)
        return trust * evidence.shares * share_bias(assignments[pool], weights[pool])

    search = settings.uniform if uniform else settings.scene
    assignments = assign(shared + bias(shared, assign(shared), search) if uniform else shared)
    for anchor, evidence in [(shared, search)] * settings.rounds + [(members.anchor, settings.final)]:
        fitted, pull = assignments, assignments * weights[:, None]
        discriminant = fit_discriminant(pull.T @ x, pull.sum(0), moment, total, settings.ridge)
        logits = anchor_weight(evidence) * anchor + trust * (
            evidence.discriminant * discriminant.held_out_logits(x, pull)
            + evidence.graph * (graph.mean(fitted) + GRAPH_FLOOR).log()
        )
        offset = bias(logits, fitted, evidence)
        assignments = assign(logits + offset)
    final = discriminant.affine(trust * settings.final.discriminant)
    return Refined(
        anchor_weight(settings.final),
        Affine(final.directions, final.bias + offset),
        trust * settings.final.graph,
        directions,
        fitted,
        neighbours,
        settings.uniform_hedge if uniform else settings.hedge,
    )
