"""The open, labelled imagery behind the bundled landcover profiles."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio
import yaml
from numpy.typing import NDArray

from rsmap.ontology import load_ontology
from rsmap.paths import bundled
from rsmap.scene import open_scene, read_chip
from rsmap.settings import ReadSettings

LANDCOVER = load_ontology("landcover")
UNLABELLED = 255
OPEN_TRUTH = ("aerial_dubai", "aerial_france", "s2_gran_canaria")
# Only folders whose chips are mostly one cover: (pixels, metres, {class: folders}).
CHIPS = {
    "eurosat": (
        64,
        10.0,
        {
            "trees": ["Forest"],
            "grassland": ["Pasture", "HerbaceousVegetation"],
            "cropland": ["AnnualCrop", "AnnualCrop", "PermanentCrop"],
            "built-up": ["Residential", "Industrial"],
            "water": ["SeaLake"],
        },
    ),
    "ucmerced": (
        256,
        0.3,
        {
            "trees": ["forest"],
            "shrubland": ["chaparral"],
            "grassland": ["golfcourse"],
            "cropland": ["agricultural"],
            "built-up": ["buildings", "denseresidential", "parkinglot", "mobilehomepark", "overpass", "intersection"],
        },
    ),
}


@dataclass(frozen=True)
class Source:
    group: str
    """What is left out together."""
    metres: float
    rgb: NDArray[np.uint8]
    """(h, w, 3)"""
    labels: NDArray[np.uint8]
    """(h, w) class indices."""


def truth_group(folder: Path) -> str:
    return (
        "_".join(folder.name.split("_")[:2]) if folder.name.startswith("aerial") else folder.name.rstrip("_0123456789")
    )


def read_truth(folder: Path) -> NDArray[np.uint8]:
    indices = np.full(256, UNLABELLED, np.uint8)
    indices[list(LANDCOVER.codes)] = range(len(LANDCOVER.codes))
    with rasterio.open(folder / "truth.tif") as truth:
        labels: NDArray[np.uint8] = indices[truth.read(1)]
    return labels


def load_sources(data: Path, rng: np.random.Generator) -> list[Source]:
    sources = []
    for folder in sorted((data / "truth").iterdir()):
        if truth_group(folder) in OPEN_TRUTH:
            sources.append(Source(truth_group(folder), *_picture(folder / "image.tif"), read_truth(folder)))
    for entry in yaml.safe_load(Path(__file__).with_name("labels.yaml").read_text()):
        path = (data if "/" in entry["scene"] else bundled("sample_tiles")) / entry["scene"]
        metres, rgb = _picture(path, entry.get("bands"))
        labels = np.full(rgb.shape[:2], UNLABELLED, np.uint8)
        for name, boxes in entry["boxes"].items():
            for left, top, right, bottom in (np.array(boxes) / 100 * (labels.shape[::-1] * 2)).round().astype(int):
                labels[top:bottom, left:right] = LANDCOVER.index(name)
        sources.append(Source(Path(entry["scene"].removeprefix("scenes/")).parts[0], metres, rgb, labels))
    return [*sources, _mosaic(data, "eurosat", 48, rng), _mosaic(data, "ucmerced", 20, rng)]


def _picture(path: Path, bands: str | None = None) -> tuple[float, NDArray[np.uint8]]:
    scene = open_scene(path, ReadSettings(bands=bands, mask="none"))
    assert scene.pixel_size
    return scene.pixel_size[0], scene.overview(max(scene.shape)).rgb.transpose(1, 2, 0)


def _mosaic(data: Path, name: str, side: int, rng: np.random.Generator) -> Source:
    """Chips of random classes side by side. Every fourth file is kept for measuring."""
    size, metres, folders = CHIPS[name]
    files = {
        folder: [
            file for index, file in enumerate(sorted((data / "chips" / name / folder).iterdir())) if index % 4 != 3
        ]
        for listed in folders.values()
        for folder in listed
    }
    rgb, labels = np.zeros((side * size, side * size, 3), np.uint8), np.zeros((side * size,) * 2, np.uint8)
    for row, column in np.ndindex(side, side):
        land = rng.choice(list(folders))
        choices = files[rng.choice(folders[land])]
        place = np.s_[row * size : (row + 1) * size, column * size : (column + 1) * size]
        rgb[place] = read_chip(choices[rng.integers(len(choices))], size).transpose(1, 2, 0)
        labels[place] = LANDCOVER.index(land)
    return Source(name, metres, rgb, labels)
