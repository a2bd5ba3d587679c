"""Pixel accuracy on the scenes with truth, each mapped with a profile that never saw its group."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import geopandas
import numpy as np
import pandas
import rasterio
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter, minimum_filter

from rsmap.evaluation.metrics import Samples, headline
from rsmap.outputs import ACCEPTED, NOVEL, MapResult
from rsmap.pipeline import Threads, map_scene, plan_scene, prepare_job
from rsmap.profile import save_profile
from rsmap.scene import open_scene
from rsmap.scene.scale import SATELLITE_FROM
from rsmap.settings import Settings
from training.landcover import build_landcover
from training.samples import load_samples
from training.sources import truth_group

SHRUB, GRASS = 20, 30  # the truth has one code for both
POINTS_A_CLASS, LEAST_SHARE, DRAWS = 10, 0.02, 5
Pixels = NDArray[np.intp]


def validate(data: Path, work: Path, device: str) -> pandas.DataFrame:
    """The mean of each figure over the scenes of each group."""
    rows, profiles = [], {}
    for folder in sorted((data / "truth").iterdir()):
        group, size = truth_group(folder), open_scene(folder / "image.tif", Settings()).pixel_size
        name = "satellite" if size and size[0] >= SATELLITE_FROM else "aerial"
        if group not in profiles:
            profiles[group] = work / f"without-{group}.safetensors"
            save_profile(build_landcover(name, load_samples(name, data, work, device), [group]), profiles[group])
        for mode, figures in _trials(folder, profiles[group], work, device):
            rows.append({"mode": mode, "group": group, **figures})
    return pandas.DataFrame(rows).groupby(["mode", "group"], sort=False).mean()


def _trials(folder: Path, profile: Path, work: Path, device: str) -> Iterator[tuple[str, dict[str, float]]]:
    with rasterio.open(folder / "truth.tif") as source:
        truth, grid, crs = source.read(1), source.transform, source.crs
    rng, measure = np.random.default_rng(0), partial(_measure, truth, grid)

    def mapped(profile: Path | str = profile, labelled: Pixels | None = None, seed: int = 0) -> MapResult:
        examples = ()
        if labelled is not None:
            rows, columns = labelled[truth[*labelled.T] > 0].T
            points = geopandas.points_from_xy(*rasterio.transform.xy(grid, rows, columns), crs=crs)
            geopandas.GeoDataFrame({"class": truth[rows, columns]}, geometry=points).to_file(work / "points.gpkg")
            examples = (str(work / "points.gpkg"),)
        settings = Settings(profile=str(profile), examples=examples, device=device, seed=seed)
        return map_scene(plan_scene(prepare_job(settings), folder / "image.tif"), work / "store", Threads(settings))

    yield "text alone", measure(mapped("none"))
    for seed in range(DRAWS):
        default = mapped(seed=seed)
        spots = np.minimum([(int(spot.row), int(spot.col)) for spot in default.spots], np.array(truth.shape) - 1)
        yield "default", measure(default)
        yield "20 labels by review.gpkg", measure(mapped(labelled=spots))
        yield "20 labels at random", measure(mapped(labelled=rng.integers(truth.shape, size=spots.shape)))
        yield "10 points a class", measure(mapped(labelled=_clicks(truth, rng)))


def _clicks(truth: NDArray[np.uint8], rng: np.random.Generator) -> Pixels:
    """Points as an analyst would click them: inside each class that is not rare."""
    side = 2 * max(1, min(truth.shape) // 200) + 1
    inside = minimum_filter(truth, side) == maximum_filter(truth, side)
    common = [code for code in np.unique(truth)[1:] if (truth == code).sum() >= LEAST_SHARE * (truth > 0).sum()]
    return np.concatenate([rng.choice(np.argwhere(inside & (truth == code)), POINTS_A_CLASS) for code in common])


def _measure(truth: NDArray[np.uint8], grid: rasterio.Affine, result: MapResult) -> dict[str, float]:
    layers, (rows, columns) = result.layers, (part[::7] for part in truth.nonzero())
    cell = tuple(part.astype(int) for part in (~layers.transform @ grid @ (columns + 0.5, rows + 0.5))[::-1])
    top3 = np.where(layers.top3 == SHRUB, GRASS, layers.top3)[:, *cell].astype(np.int64)
    samples = Samples(
        truth[rows, columns], top3, np.nan_to_num(layers.confidence[cell]), layers.abstain[cell] == ACCEPTED
    )
    figures = headline(samples, 256)
    wanted = {name: figures[name] for name in ("top1", "ece", "coverage", "selective_accuracy")}
    return wanted | {"called_novel": (layers.abstain[cell] == NOVEL).mean()}
