"""Small results whose right answers can be worked out by hand."""

import os
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import rasterio
from affine import Affine

from rsmap.ontology import Ontology
from rsmap.outputs import NODATA, Layers, MapResult, ResultFolder, Spot, find_regions
from rsmap.scene import open_scene

CELL = 10
# An equal-area CRS and 10 m pixels make each cell exactly one hectare.
EQUAL_AREA = {"crs": "EPSG:3035", "transform": Affine(10, 0, 4321000, 0, -10, 3210000)}
CLASSES = [
    {"name": "trees", "code": 10, "colour": "#006400"},
    {"name": "water", "code": 80, "colour": "#0064c8"},
    {"name": "cloud", "code": 200, "colour": "#dddddd"},
]


@pytest.fixture(scope="session")
def make_scene(tmp_path_factory):
    def make(shape=(200, 300), path=None, **place):
        path = path or tmp_path_factory.mktemp("scene") / "scene.tif"
        pixels = np.random.default_rng(0).integers(40, 220, (3, *shape), np.uint8)
        with rasterio.open(path, "w", "GTiff", *shape[::-1], 3, dtype="uint8", **(EQUAL_AREA | place)) as raster:
            raster.write(pixels)
        return open_scene(path)

    return make


@pytest.fixture(scope="session")
def make_result(make_scene):
    """The first class on the left half and the second on the right. Row 0 is unsure; cell (-1, 0) is nodata."""
    usual = make_scene()

    def make(scene=usual, classes=CLASSES, novel=(np.s_[4:8, 4:9],), spots=((55, 55), (155, 255)), **fields):
        ontology = Ontology(name="test", classes=classes).subset()
        shape = rows, cols = tuple(-(-side // CELL) for side in scene.shape)
        codes = np.full(shape, ontology.codes[0], np.uint16)
        codes[:, cols // 2 :] = ontology.codes[1]
        confidence, ood = np.full(shape, 0.9, np.float32), np.full(shape, 0.1, np.float32)
        abstain, mask = np.zeros(shape, np.uint8), np.zeros(shape, bool)
        confidence[0], abstain[0] = 0.3, 1
        for block in novel:
            mask[block], ood[block] = True, 0.95
        codes[-1, 0], confidence[-1, 0], ood[-1, 0], abstain[-1, 0] = 0, np.nan, np.nan, NODATA
        inside = np.pad(np.ones(scene.shape), [(0, -side % CELL) for side in scene.shape])
        cover = inside.reshape(rows, CELL, cols, CELL).mean((1, 3))
        grid = scene.transform @ Affine.scale(CELL), scene.crs
        layers = Layers(codes, confidence, abstain, ood, np.stack([codes] * 3), np.zeros(shape, bool), cover, *grid)
        found = find_regions(layers, mask, None, patch_cells=9)
        notes = {"nearest_class": ontology.names[0], "suggested_name": "burn scar", "group": 1}
        regions = tuple(replace(region, **notes) for region in found.regions)
        spots = tuple(Spot(row, col, ontology.names[0]) for row, col in spots)
        return MapResult(found.layers, regions, ontology, scene, (30, 30), {"settings": {"seed": 0}}, spots, **fields)

    return make


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr("rsmap.outputs.preview.PANEL", 120)  # the full-size picture is half of a small result's cost
    return ResultFolder(tmp_path / "result")


@pytest.fixture(scope="session")
def sql():
    """Edit a GeoPackage as another program would."""

    def run(path, statement, *values):
        with closing(sqlite3.connect(path)) as db, db:
            return db.execute(statement, values).fetchall()

    return run


@pytest.fixture(scope="session")
def need():
    """Skip where a desktop program is absent, unless the run insists on it, as CI does."""

    def check(present, name):
        if not present:
            (pytest.fail if os.environ.get("RSMAP_REQUIRE_QGIS") else pytest.skip)(f"{name} is not installed")

    return check
