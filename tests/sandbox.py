"""A folder in which the manual's commands can run: each input that one names is made up, small."""

from pathlib import Path

import geopandas
import numpy as np
import shapely
from PIL import Image

from rsmap.ontology import load_ontology
from tests.archive.harness import settled
from tests.pipeline.scenes import ORIGIN, fields, write_scene

CHIPS_PER_CLASS = 4


def make_scene(path, seed=0):
    settled(write_scene(path, fields((130, 150), seed)))


def make_truth(path, is_mapped):
    """In the codes of landcover, unless the call says what its own codes mean."""
    write_scene(path, np.array((1, 2) if is_mapped else (10, 80), "uint8").repeat(75)[None, None].repeat(130, 1))


def make_points(path, names, column="class"):
    points = [shapely.Point(ORIGIN @ (20 + 30 * number, 20 + 25 * number)) for number in range(4)]
    frame = geopandas.GeoDataFrame({column: list(names[:2]) * 2}, geometry=points, crs="EPSG:32633")
    if path.suffix == ".csv":
        frame.assign(x=frame.geometry.x, y=frame.geometry.y).drop(columns="geometry").to_csv(path)
    else:
        frame.to_file(path)


def make_chips(folder, names):
    for number, name in enumerate(names):
        (folder / name).mkdir(parents=True)
        for seed in range(CHIPS_PER_CLASS):
            pixels = fields((32, 32), number * CHIPS_PER_CLASS + seed)
            Image.fromarray(pixels.transpose(1, 2, 0)).save(folder / name / f"{seed}.png")


def make_inputs(command, given):
    """`given` holds the command's parameters, as click has parsed them."""

    def missing(*names):
        values = [given.get(name) or () for name in names]
        paths = [Path(one) for value in values for one in (value if isinstance(value, tuple) else [value])]
        for path in (path for path in paths if not path.exists()):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield path

    for path in missing("config"):
        path.write_text("seed: 1\n")
    for path in missing("ontology", "spec", "specs"):
        if path.suffix == ".yaml":
            path.write_text("name: mine\nclasses: [water, forest, town]\n")
    names = load_ontology(given.get("ontology") or "landcover").names
    for path in missing("examples"):
        make_points(path, names, given.get("examples_field") or "class") if path.suffix else make_chips(path, names)
    if (path := given.get("reference")) and path.suffix == ".tif":
        make_truth(path, given["mapping"])
    for path in missing("reference"):
        make_points(path, names, given["field"] or "class")
    for path in missing("aoi"):
        geopandas.GeoSeries([shapely.box(*ORIGIN @ (0, 100), *ORIGIN @ (100, 0))], crs="EPSG:32633").to_file(path)
    for path in missing("scene", "archive", "inputs", "source", "unknown"):
        if path.suffix:
            make_scene(path, 1)
        elif command == "evaluate":
            make_chips(path, names)
        else:
            for seed in range(2):
                make_scene(path / f"{seed}.tif", seed)
