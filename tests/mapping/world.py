"""Features of a made-up scene whose true classes are known, as a model that understood it would give them."""

from dataclasses import dataclass

import torch
from torch.nn.functional import avg_pool2d, normalize, one_hot

from rsmap.encoder import Features
from rsmap.encoder.features import quantise
from rsmap.mapping import Layout, Pool, Shots
from rsmap.mapping.fine import Evidence, fit_fine, unpack
from rsmap.mapping.layout import Canvas
from rsmap.settings.fine import FineSettings

CLASSES, TOKENS, CELLS, WIDTH = 4, 4, 8, 24
COLOURS = torch.tensor([(0.1, 0.15, 0.4), (0.1, 0.35, 0.1), (0.8, 0.7, 0.5), (0.55, 0.25, 0.25)])
PROTOTYPES = normalize(torch.eye(CLASSES, WIDTH) * 0.25 + torch.eye(WIDTH)[-1], dim=1)


@dataclass
class World:
    truth: torch.Tensor
    features: Features
    shape: tuple[int, int]

    @property
    def layout(self):
        return Layout(True, CELLS, columns=self.shape[1])

    def shots(self, cells, labels=None):
        """Examples on these (m, 2) cells, with their true labels unless others are given."""
        index, patch = (cells // CELLS @ torch.tensor([self.shape[1], 1])).unique(return_inverse=True)
        labels = self.truth[*cells.T] if labels is None else labels
        return Shots(self.features[index], patch, (cells % CELLS + 0.5) / CELLS, labels, torch.ones(len(cells)), index)

    def cells_of(self, label, count):
        cells = (self.truth == label).nonzero()
        return cells[torch.randperm(len(cells), generator=torch.Generator().manual_seed(0))[:count]]

    def fit(self, shots=None, evidence=None, **settings):
        pool = Pool(self.features, torch.arange(len(self.features)))
        return fit_fine(
            pool, shots, evidence or Evidence(PROTOTYPES), no_context, self.layout, FineSettings(**settings)
        )

    def read(self, model, rows=slice(None), columns=slice(None)):
        """(h, w, C) probabilities of a block of patches."""
        index = torch.arange(len(self.features)).view(self.shape)[rows, columns]
        features, places = (
            self.features[index.flatten()],
            torch.stack([index // self.shape[1], index % self.shape[1]], -1),
        )
        canvas = Canvas(self.layout, features.valid.flatten(1).any(1), index.shape)
        return model.read(unpack(features), no_context(features), canvas, places.flatten(0, 1).float()).probabilities[0]

    def accuracy(self, model):
        return float((self.read(model).argmax(-1) == self.truth).float().mean())


def no_context(features):
    return torch.zeros(len(features), CLASSES)


def world(shape=(6, 7), noise=0.12, named=range(CLASSES), seed=0):
    """Fields of 5 cells a side, which fit neither tokens nor patches. The model calls class c `named[c]`."""
    generator = torch.Generator().manual_seed(seed)
    height, width = shape[0] * CELLS, shape[1] * CELLS
    truth = torch.randint(CLASSES, (height // 5 + 1, width // 5 + 1), generator=generator)
    truth = truth.repeat_interleave(5, 0).repeat_interleave(5, 1)[:height, :width]
    cells = truth.view(shape[0], CELLS, shape[1], CELLS).transpose(1, 2).flatten(0, 1)
    shares = avg_pool2d(one_hot(cells, CLASSES).float().permute(0, 3, 1, 2), CELLS // TOKENS).permute(0, 2, 3, 1)

    def noisy(values, spread):
        return values + spread * torch.randn(values.shape, generator=generator)

    semantic = noisy(shares @ PROTOTYPES[list(named)], noise)
    local = noisy(shares @ torch.eye(CLASSES, WIDTH), 0.2)
    colour = noisy(torch.cat([COLOURS[cells], torch.full((*cells.shape, 4), 0.05)], -1), 0.01).abs()
    features = Features(
        embedding=normalize(semantic.mean((1, 2)), dim=1),
        appearance=local.mean((1, 2))[:, None].half(),
        semantic=quantise(semantic),
        local=quantise(local),
        colour=colour.half(),
        valid=torch.ones(cells.shape).half(),
        water=torch.zeros(cells.shape).half(),
    )
    return World(truth, features, shape)
