"""Training patches: random crops, cut into each other and recoloured, so that a token learns its own ground."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d, one_hot

from rsmap.encoder import Features, load_encoder, plan_encoder
from rsmap.mapping import cells_per_stride
from rsmap.paths import replacing
from rsmap.scene.scale import SATELLITE_FROM
from rsmap.settings import Settings
from training import painting
from training.painting import Picture
from training.sources import LANDCOVER, UNLABELLED, Source, load_sources

Labels = NDArray[np.uint8]
PART = 400
RELIEF = ("s2_southafrica", "s2_dolomites", "s2_narmada")
"""Scenes whose light and shade come from the terrain."""


@dataclass(frozen=True)
class Recipe:
    side: int
    """Of a patch, in pixels."""
    metres: tuple[float, float]
    """The range of pixel sizes to imitate."""
    shares: dict[str, float]
    """How often each group is drawn; other groups are not."""
    painted: dict[str, float]
    """The share of patches with each painted cover."""
    count: int
    """Of patches to draw."""
    suits: tuple[float, float]
    """The pixel sizes that the profile is chosen for."""


RECIPES = {
    "satellite": Recipe(
        112,
        (6, 26),
        {
            "eurosat": 9,
            "s2_gran_canaria": 2,
            "virginia_coast.tif": 2,
            "gulf_coast_clouds.tif": 0.5,
            "s2_narmada": 1.2,
            "s2_dolomites": 1.2,
            "s2_austria": 1,
            "s2_ireland_clouds": 0.8,
            "s2_southafrica": 1,
            "naip_dakota": 0.6,
            "aerial_dubai": 0.7,
        },
        {"water": 0.08, "cloud": 0.06, "snow and ice": 0.05, "bare": 0.06},
        1600,
        (SATELLITE_FROM, 1000),
    ),
    "aerial": Recipe(
        224,
        (0.2, 2.5),
        {"ucmerced": 5, "aerial_france": 4, "aerial_dubai": 3.5, "naip_virginia": 0.7, "naip_dakota": 0.7},
        {"water": 0.14, "cloud": 0.02, "snow and ice": 0.02, "bare": 0.04},
        1200,
        (0.01, SATELLITE_FROM),
    ),
}


@dataclass(frozen=True)
class Samples:
    features: Features
    targets: Tensor
    """(n, k, k, C) the share of each cell's pixels in each class; unlabelled pixels make the sum less than 1."""
    groups: Tensor
    """(n, G) which of the recipe's groups each patch drew on."""

    def __getitem__(self, rows: Tensor) -> "Samples":
        return Samples(self.features[rows], self.targets[rows], self.groups[rows])


def load_samples(name: str, data: Path, work: Path, device: str) -> Samples:
    """The samples of a recipe. Each part is encoded once and kept in `work`."""
    recipe = RECIPES[name]
    paths = [work / f"{name}-{part}.safetensors" for part in range(recipe.count // PART)]
    sources = [] if all(path.exists() for path in paths) else load_sources(data, np.random.default_rng(0))
    for part, path in enumerate(paths):
        if not path.exists():
            made = make_samples(sources, recipe, PART, device, np.random.default_rng([part, recipe.side]))
            with replacing(path) as temporary:
                save_file(
                    made.features.pack() | {"targets": made.targets.contiguous(), "groups": made.groups}, temporary
                )
    parts = [load_file(path) for path in paths]
    whole = {key: torch.cat([part[key] for part in parts]) for key in parts[0]}
    return Samples(Features.unpack(whole), whole["targets"], whole["groups"])


def make_samples(sources: list[Source], recipe: Recipe, count: int, device: str, rng: np.random.Generator) -> Samples:
    patch = (recipe.side, recipe.side)
    cells = cells_per_stride("fine", patch, patch)
    encoder = load_encoder(plan_encoder(Settings(), recipe.side, cells), device)
    pictures, labels, groups = zip(*(draw(sources, recipe, rng) for _ in range(count)), strict=True)
    classes = len(LANDCOVER.classes)
    shares = [one_hot(torch.from_numpy(one).long().clamp(max=classes), classes + 1).permute(2, 0, 1) for one in labels]
    targets = torch.stack([adaptive_avg_pool2d(one[:-1].float(), cells) for one in shares]).permute(0, 2, 3, 1)
    drew = torch.tensor([[group in some for group in recipe.shares] for some in groups])
    return Samples(encoder.encode_patches(np.stack(pictures).transpose(0, 3, 1, 2)).to("cpu"), targets, drew)


def draw(sources: list[Source], recipe: Recipe, rng: np.random.Generator) -> tuple[Labels, Labels, frozenset[str]]:
    """One patch (h, w, 3), its labels, and the groups in it."""
    groups = set()

    def crop(shares: dict[str, float]) -> tuple[Picture, Labels]:
        group = rng.choice(list(shares), p=np.array(list(shares.values())) / sum(shares.values()))
        members = [source for source in sources if source.group == group]
        groups.add(str(group))
        return _crop(members[rng.integers(len(members))], recipe, rng)

    picture, labels = crop(recipe.shares)
    if rng.random() < 0.45:
        _paste(picture, labels, *crop(recipe.shares), _shape(recipe.side, rng))
    cover = rng.choice([*recipe.painted, ""], p=[*recipe.painted.values(), 1 - sum(recipe.painted.values())])
    if cover == "cloud":
        picture, opacity = painting.cloud(picture, rng)
        labels[opacity > 0.15] = UNLABELLED
        labels[opacity > 0.35] = LANDCOVER.index(cover)
    elif cover:
        if cover == "water":
            paint = painting.water(recipe.side, rng)
        else:
            paint = (painting.desert if cover == "bare" else painting.snow)(crop(dict.fromkeys(RELIEF, 1))[0], rng)
        where = _shape(recipe.side, rng) | (rng.random() < 0.4)
        _paste(picture, labels, paint, np.full_like(labels, LANDCOVER.index(cover)), where)
    return _recolour(picture, rng), labels, frozenset(groups)


def _crop(source: Source, recipe: Recipe, rng: np.random.Generator) -> tuple[Picture, Labels]:
    """A crop around a labelled pixel, near the source's own scale more often than not."""
    wanted = np.clip(source.metres * np.exp(rng.normal(0.1, 0.45)), *recipe.metres)
    height, width = source.labels.shape
    side = int(min(max(recipe.side * wanted / source.metres, 48), height, width))
    row, column = rng.integers((height, width))
    while source.labels[row, column] == UNLABELLED:
        row, column = rng.integers((height, width))
    top, left = np.clip((row, column) - rng.integers(side, size=2), 0, (height - side, width - side))
    turns, mirror = rng.integers(4), rng.choice([1, -1])
    picture, labels = (
        np.rot90(Image.fromarray(part[top : top + side, left : left + side]).resize((recipe.side,) * 2, how), turns)
        for part, how in ((source.rgb, Image.Resampling.BICUBIC), (source.labels, Image.Resampling.NEAREST))
    )
    return picture[::mirror] / 255, labels[::mirror].copy()


def _shape(side: int, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Blobs, as of woods and lakes, or straight strips, as of fields."""
    if rng.random() < 0.6:
        return painting.noise(side, rng.uniform(2, 3), rng) > rng.uniform(-0.4, 0.7)
    angle = rng.uniform(0, np.pi)
    across = np.add.outer(np.arange(side) * np.cos(angle), np.arange(side) * np.sin(angle)) / side
    strips: NDArray[np.bool_] = (across * rng.uniform(0.5, 2.5) + rng.random()) % 1 < 0.5
    return strips


def _paste(picture: Picture, labels: Labels, other: Picture, its_labels: Labels, where: NDArray[np.bool_]) -> None:
    picture[where], labels[where] = other[where], its_labels[where]


def _recolour(picture: Picture, rng: np.random.Generator) -> Labels:
    """Another exposure, haze, saturation and white balance."""
    strength = rng.uniform(0.2, 1.2)
    haze = np.clip(rng.normal(-0.15, 0.4) * strength, -0.7, 0.6) * np.array([0.1, 0.14, 0.2])
    picture = picture.clip(0, 1) * (1 - haze) + haze
    grey = picture.mean(2, keepdims=True)
    picture = grey + (picture - grey) * np.exp(rng.normal(0, 0.22 * strength))
    picture = picture * np.exp(rng.normal(0, 0.17 * strength) + rng.normal(0, 0.04 * strength, 3))
    return (picture.clip(0, 1) * 255).round().astype(np.uint8)
