"""Trains a profile's head on cells whose classes are known, or have been mapped."""

import torch
from torch import Tensor
from torch.nn.functional import gelu, normalize

from rsmap.encoder import Features
from rsmap.mapping.fine.evidence import Evidence
from rsmap.mapping.fine.head import Head, directions, likeness, patch_inputs
from rsmap.mapping.fine.looks import Projection, colour_ratios, fit_projection, token_sample, unpack
from rsmap.mapping.layout import Canvas, Layout
from rsmap.mapping.samples import evenly
from rsmap.oats.memory import cluster

TOKEN_AXES, PATCH_AXES, HIDDEN = 32, 8, 32
MOST_CELLS, CHUNK = 150_000, 256
STEPS, BATCH, RATE = 600, 1024, 0.02
DROPOUT, PENALTY = 0.2, 0.02
STRANGE_WEIGHT = 0.25
BALANCE = 0.5
"""Rare classes weigh more, by their share to minus this power."""


def train_head(
    features: Features,
    targets: Tensor,
    prototypes: Tensor,
    layout: Layout,
    seed: int,
    *,
    ties: Tensor | None = None,
    contrast: float = 0.0,
    penalty: float = PENALTY,
) -> Head:
    """`targets` are the (n, k, k, C) shares of each class in each cell, and sum to 0 where nothing is known.

    `ties` (C, G) puts classes that the targets do not tell apart in one group. They share a correction.
    `contrast` is that of the fine settings, for patches that make up a scene.
    """
    ties = torch.eye(len(prototypes)).to(prototypes) if ties is None else ties
    semantic, local = token_sample(features)
    axes = (
        fit_projection(semantic, TOKEN_AXES),
        fit_projection(local, TOKEN_AXES),
        _with_colour(fit_projection(features.embedding, PATCH_AXES), patch_inputs(features)[:, -7:]),
        _standardising(colour_ratios(features.colour).flatten(0, 2)),
    )
    inputs, logits, wanted = _sample_cells(features, targets, axes, Evidence(prototypes), Canvas(layout))
    weights, bias, output = _descend(inputs, logits + contrast * (logits - logits.mean(0)), wanted, ties, penalty, seed)
    untied = torch.block_diag(ties.T, torch.eye(HIDDEN).to(ties))
    weights, bias, output = weights @ untied, bias @ untied, output @ ties.T
    parts = weights.split([len(one.offset) for one in axes])
    on_semantic, on_local, on_patch, on_colour = (one.basis @ part for one, part in zip(axes, parts, strict=True))
    centre = features.appearance.flatten(1).float().mean(0)
    seen = directions(features, centre)
    landmarks = normalize(cluster(seen).T @ seen, dim=1)
    return Head(
        on_semantic,
        on_local,
        on_patch,
        on_colour,
        bias - torch.cat([one.offset for one in axes]) @ weights,
        output,
        prototypes,
        centre,
        landmarks,
        likeness(features, centre, landmarks).median().clamp_min(0.01),
        centre.new_tensor(STRANGE_WEIGHT),
    )


def _standardising(rows: Tensor) -> Projection:
    gain = 1 / (rows.std(0, correction=0).clamp_min(0.05) * rows.shape[1] ** 0.5)
    return Projection(gain.diag(), rows.mean(0) * gain)


def _with_colour(embedding: Projection, colours: Tensor) -> Projection:
    colour = _standardising(colours)
    return Projection(torch.block_diag(embedding.basis, colour.basis), torch.cat([embedding.offset, colour.offset]))


def _sample_cells(
    features: Features, targets: Tensor, axes: tuple[Projection, ...], evidence: Evidence, canvas: Canvas
) -> tuple[Tensor, ...]:
    """Inputs, the logits of text, and targets, for a bounded sample of the labelled cells."""
    parts = []
    for start in range(0, len(features), CHUNK):
        some, wanted = features[start : start + CHUNK], targets[start : start + CHUNK].flatten(0, 2)
        tokens = unpack(some)
        inputs = [
            canvas.tokens(axes[0](tokens.semantic)),
            canvas.tokens(axes[1](tokens.local)),
            canvas.patches(axes[2](patch_inputs(some))),
            axes[3](colour_ratios(some.colour)),
        ]
        labelled = (wanted.sum(1) > 0).nonzero()[:, 0]
        index = labelled[evenly(len(labelled), MOST_CELLS * len(some) // len(features), labelled.device)]
        logits = evidence.text(tokens, canvas)
        chosen = torch.cat([part.flatten(0, 2)[index] for part in inputs], 1)
        parts.append((chosen, logits.flatten(0, 2)[index], wanted[index]))
    return tuple(torch.cat(column) for column in zip(*parts, strict=True))


@torch.enable_grad()
def _descend(
    inputs: Tensor, logits: Tensor, targets: Tensor, ties: Tensor, penalty: float, seed: int
) -> tuple[Tensor, ...]:
    """Cross-entropy, with a penalty that leaves the text alone where the data does not insist."""
    generator, classes = torch.Generator().manual_seed(seed % 2**64), ties.shape[1]
    logits, targets = (logits.softmax(1) @ ties + 1e-12).log(), targets @ ties
    weights = torch.randn(inputs.shape[1], classes + HIDDEN, generator=generator).to(inputs) / 2
    weights[:, :classes] = 0
    bias, output = inputs.new_zeros(classes + HIDDEN), inputs.new_zeros(HIDDEN, classes)
    optimiser = torch.optim.AdamW([part.requires_grad_() for part in (weights, bias, output)], weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=STEPS)
    targets = targets * (targets.mean(0) + 0.01) ** -BALANCE
    targets = targets / targets.sum(1).mean()
    # One bank of masks, reshuffled by the batches, costs less than new ones at each step.
    kept = (torch.rand(BATCH, inputs.shape[1], generator=generator) > DROPOUT).to(inputs) / (1 - DROPOUT)
    kept[:, -7:] = 1
    for batch in torch.randint(len(inputs), (STEPS, BATCH), generator=generator).to(inputs.device):
        layer = (inputs[batch] * kept) @ weights + bias
        corrections = layer[:, :classes] + gelu(layer[:, classes:]) @ output
        loss = -(targets[batch] * (logits[batch] + corrections).log_softmax(1)).sum(1).mean()
        optimiser.zero_grad()
        (loss + penalty * corrections.square().mean()).backward()
        optimiser.step()
        schedule.step()
    return weights.detach(), bias.detach(), output.detach()
