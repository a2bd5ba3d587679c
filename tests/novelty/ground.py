"""Features of made-up ground, and a text encoder that knows the same things."""

from pathlib import Path

import torch
from torch.nn.functional import normalize

from rsmap.encoder import Features
from rsmap.encoder.features import quantise
from rsmap.mapping import Layout, Shots
from rsmap.mapping.novelty import fit_novelty
from rsmap.oats import build_bank
from rsmap.ontology import load_ontology
from rsmap.settings import Settings

COLOURS = {
    "forest": (0.14, 0.26, 0.24),
    "sea": (0.10, 0.18, 0.30),
    "field": (0.45, 0.45, 0.38),
    "burn scar": (0.24, 0.24, 0.28),
    "mine": (0.70, 0.60, 0.50),
    "cloud": (0.95, 0.95, 0.95),
    "stranger": (0.80, 0.20, 0.70),
}
THINGS, WIDTH = list(COLOURS), 32
ORDINARY = {"forest": 40, "sea": 40, "field": 40}
PATCHES, FINE = Layout(fine=False), Layout(fine=True, cells=7)
VOCABULARY = str(Path(__file__).with_name("vocabulary.yaml"))


def direction(thing, strength):
    """All directions share most of their length, as a real encoder's do."""
    return normalize(torch.eye(WIDTH)[-1] + strength * torch.eye(WIDTH)[THINGS.index(thing)], dim=0)


def embed_text(prompts):
    """A prompt means the first thing that it names. Any other word means nothing in particular."""
    named = ([thing for thing in THINGS if thing in prompt.replace("woodland", "forest")] for prompt in prompts)
    nothing = normalize(torch.eye(WIDTH)[-1] + 0.25 * torch.eye(WIDTH)[-2], dim=0)
    rows = [direction(some[0], 0.25) if some else nothing for some in named]
    return torch.stack(rows) if rows else torch.zeros(0, WIDTH)


def ground(counts, seed=0):
    """So many patches of each thing, in this order."""
    generator, things = torch.Generator().manual_seed(seed), [one for one, n in counts.items() for _ in range(n)]

    def around(centres, spread, *shape):
        centres = centres.view(len(things), *[1] * len(shape), -1)
        return centres + spread * torch.randn(len(things), *shape, centres.shape[-1], generator=generator)

    meaning = around(torch.stack([direction(one, 0.25) for one in things]), 0.01)
    texture = around(torch.eye(WIDTH)[[THINGS.index(one) for one in things]], 0.03)
    colour = around(torch.tensor([(*COLOURS[one], 0.02, 0.02, 0.02, 0.02) for one in things]), 0.004, 7, 7)
    valid = torch.ones(len(things), 7, 7).half()
    return Features(
        embedding=normalize(meaning, dim=1),
        appearance=texture[:, None].half(),
        semantic=quantise(around(meaning, 0.01, 7, 7)),
        local=quantise(around(texture, 0.03, 7, 7)),
        colour=colour.abs().half(),
        valid=valid,
        water=torch.zeros_like(valid),
    )


def shots_in(features, rows, labels):
    count = len(rows)
    return Shots(
        features[rows], torch.arange(count), torch.full((count, 2), 0.5), torch.tensor(labels), torch.ones(count)
    )


def prepared(classes="forest,sea,field", vocabulary=VOCABULARY, **options):
    ontology, settings = load_ontology(classes), Settings(ood={"vocabulary": vocabulary}, **options)
    return ontology, build_bank(ontology, embed_text, settings), settings


def fitted(features, layout, shots=None, profile=None, **options):
    ontology, bank, settings = prepared(**options)
    return fit_novelty(features, ontology, bank, embed_text, settings, layout=layout, shots=shots, profile=profile)


def novel(model, features):
    """The share of each patch that passes the threshold."""
    return (model.calibrate(model.score(features)) > model.threshold).float().mean((1, 2))
