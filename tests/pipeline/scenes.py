"""Small scenes and ways to map them with the tiny model."""

import json

import numpy as np
import rasterio
from affine import Affine

from rsmap.encoder import Encoder
from rsmap.pipeline import Threads, map_scene, plan_scene, prepare_job
from rsmap.settings.config import load_settings

ORIGIN = Affine(10, 0, 500_000, 0, -10, 5_000_000)
PATCH = 16
COLOURS = np.array([(20, 40, 120), (30, 110, 40), (200, 180, 120), (150, 60, 60)])


def fields(shape=(150, 170), seed=0):
    """Noisy squares of four colours, on a side that is no multiple of the patch."""
    rng = np.random.default_rng(seed)
    kinds = rng.integers(0, len(COLOURS), (shape[0] // 40 + 1, shape[1] // 40 + 1))
    kinds = kinds.repeat(40, 0).repeat(40, 1)[: shape[0], : shape[1]]
    return (COLOURS[kinds] + rng.normal(0, 12, (*shape, 3))).clip(1, 255).astype("uint8").transpose(2, 0, 1)


def write_scene(path, pixels=None, **profile):
    pixels = fields() if pixels is None else pixels
    count, height, width = pixels.shape
    profile = {"crs": "EPSG:32633", "transform": ORIGIN, "nodata": 0, "tiled": True} | profile
    path.parent.mkdir(parents=True, exist_ok=True)
    with rasterio.open(path, "w", "GTiff", width, height, count, dtype=pixels.dtype, **profile) as raster:
        raster.write(pixels)
    return path


def write_points(path, points):
    """(row, col, class) as a GeoJSON file."""
    features = [
        {
            "type": "Feature",
            "properties": {"class": name},
            "geometry": {"type": "Point", "coordinates": ORIGIN @ (c, r)},
        }
        for r, c, name in points
    ]
    crs = {"type": "name", "properties": {"name": "EPSG:32633"}}
    path.write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": features}))
    return path


def options(model, **others):
    return {"model": model, "ontology": "water,trees,sand", "patch": PATCH, "device": "cpu"} | others


def arguments(model, **others):
    return [text for name, value in options(model, **others).items() for text in (f"--{name}", str(value))]


def plan_for(scene, model, **others):
    return plan_scene(prepare_job(load_settings(**options(model, **others))), scene)


def mapped(scene, model, store, executor=None, progress=None, **others):
    plan = plan_for(scene, model, **others)
    return map_scene(plan, store, executor or Threads(plan.job.settings), progress)


def assert_same_map(one, other, exactly=False):
    """Batches of other sizes round otherwise, which may flip a near tie."""
    one, other = one.layers, other.layers
    assert np.array_equal(one.classes == 0, other.classes == 0)
    assert (one.classes == other.classes).mean() >= (1 if exactly else 0.99)
    for name in ("confidence", "ood"):
        assert np.nanmean(np.abs(getattr(one, name) - getattr(other, name))) <= (0 if exactly else 0.005)


def count_encoded(monkeypatch):
    """Returns a list that gains (view, patches) at each call of the encoder."""
    calls, encode = [], Encoder.encode

    def counted(self, rgb, valid, patch, stride, view=0, only=None, water=None):
        calls.append((view, len(only)))
        return encode(self, rgb, valid, patch, stride, view, only, water)

    monkeypatch.setattr(Encoder, "encode", counted)
    return calls
