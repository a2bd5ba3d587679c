"""Examples as weighted points in a scene's pixels."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rsmap.errors import ExamplesError, MissedError
from rsmap.examples.footprint import Footprint
from rsmap.examples.reading import Examples, classes_of
from rsmap.scene import PatchGrid, Scene

MAX_POINTS = 4096
POINTS_PER_SHAPE = 32
POINTS_PER_PATCH_SIDE = 7
"""Points that lie closer than the model's tokens do would only repeat each other."""
_LATTICE_LIMIT = 20_000


@dataclass(frozen=True)
class Placed:
    """Points in scene pixels, where (0.5, 0.5) is the middle of the first pixel."""

    row: NDArray[np.float64]
    col: NDArray[np.float64]
    label: NDArray[np.int64]
    """Class indices."""
    weight: NDArray[np.float64]
    """1 for a clicked point. The n points drawn from a polygon are alike, and together weigh the root of n."""
    missed: int = 0
    """The examples that lie outside the scene."""

    def __len__(self) -> int:
        return len(self.label)


def labels_on(examples: Examples, scene: Scene) -> Any:
    """A GeoDataFrame in the scene's CRS with the class names in `class`, one row to a place; None if there are none."""
    if not examples.layers:
        return None
    import geopandas
    import pandas
    import shapely

    footprint = Footprint(scene.shape, scene.transform, scene.crs)
    parts = []
    for number, layer in enumerate(examples.layers):
        names = [examples.ontology.names[label] for label in classes_of(layer, examples.ontology)]
        columns = {"class": names, "layer": number, "position": range(len(names))}
        parts.append(geopandas.GeoDataFrame(columns, geometry=footprint.project(layer.shapes).array))
    frame = pandas.concat(parts).explode(ignore_index=True)
    frame["place"] = shapely.to_wkt(shapely.normalize(footprint.in_pixels(frame.geometry)), rounding_precision=2)
    frame = frame.dropna(subset="place").drop_duplicates(["place", "class"]).sort_values(["place", "class"])
    if len(clash := frame[frame.duplicated("place", keep=False)]):
        first, second = (
            f"{row['class']} in {examples.layers[row['layer']].where(row['position'])}"
            for _, row in clash[:2].iterrows()
        )
        raise ExamplesError(f"one place has two labels: {first}, and {second}; correct or delete one")
    return frame[["class", "geometry"]].reset_index(drop=True)


def place_examples(examples: Examples, scene: Scene, grid: PatchGrid) -> Placed:
    """Points stay as they are; lines and polygons become an even sample. The order of the files does not matter."""
    labels = labels_on(examples, scene)
    if labels is None:
        return Placed(np.zeros(0), np.zeros(0), np.zeros(0, np.int64), np.zeros(0))
    import shapely

    footprint = Footprint(scene.shape, scene.transform, scene.crs)
    shapes = shapely.intersection(footprint.in_pixels(labels.geometry), footprint.box)
    inside = ~shapely.is_empty(shapes)
    if not inside.any():
        layer = examples.layers[0]
        raise MissedError(f"no example of {layer.path} lies on {scene.name}: {footprint.why_missed(layer.shapes)}")
    index = {name: position for position, name in enumerate(examples.ontology.names)}
    shapes, label = shapes[inside], labels["class"].map(index).to_numpy(np.int64)[inside]

    chosen = _at_most_per_class(label)
    points = [_sample(shapes[one], min(grid.patch) / POINTS_PER_PATCH_SIDE) for one in chosen]
    owner, xy = np.repeat(chosen, [len(some) for some in points]), np.concatenate(points)
    # A pond drawn inside a forest takes its ground from the forest.
    point, other = shapely.STRtree(shapes).query(shapely.points(xy), predicate="within")
    area = shapely.area(shapes)
    overruled = (label[other] != label[owner[point]]) & (area[other] > 0) & (area[other] < area[owner[point]])
    kept = np.setdiff1d(np.arange(len(owner)), point[overruled])
    kept = kept[_at_most_per_class(label[owner[kept]])]
    owner, (col, row) = owner[kept], np.minimum(xy[kept], np.nextafter(scene.shape[::-1], 0)).T
    weight = np.asarray(np.bincount(owner)[owner] ** -0.5, np.float64)
    return Placed(row, col, label[owner], weight, missed=int((~inside).sum()))


def _at_most_per_class(label: NDArray[np.int64]) -> NDArray[np.intp]:
    """Positions that share MAX_POINTS fairly: small classes keep all of theirs, large ones a seeded sample."""
    order = np.random.default_rng(0).permutation(len(label))
    turn = np.empty(len(label), np.intp)
    for one in np.unique(label):
        members = order[label[order] == one]
        turn[members] = np.arange(len(members))
    return np.sort(np.argsort(turn, kind="stable")[:MAX_POINTS])


def _sample(shape: Any, spacing: float) -> NDArray[np.float64]:
    """Up to POINTS_PER_SHAPE evenly spread (x, y), kept off a polygon's edge, where outlines and cells are mixed."""
    import shapely

    found = np.zeros((0, 2))
    if shape.area:
        core = shape.buffer(-spacing / 2)
        core = shape if core.is_empty else core
        left, top, right, bottom = core.bounds
        step = max(spacing, math.sqrt(max(core.area / POINTS_PER_SHAPE, core.envelope.area / _LATTICE_LIMIT)))
        x, y = np.meshgrid(_centred(left, right, step), _centred(top, bottom, step))
        found = np.column_stack([x.ravel(), y.ravel()])[shapely.contains_xy(core, x.ravel(), y.ravel())]
    elif shape.geom_type.endswith("LineString"):
        count = min(POINTS_PER_SHAPE, math.ceil(shape.length / spacing))
        found = shapely.get_coordinates(shape.interpolate((np.arange(count) + 0.5) / count, normalized=True))
    if not len(found):
        return np.asarray(shapely.get_coordinates(shape.representative_point()))
    return found.take(np.linspace(0, len(found) - 1, min(len(found), POINTS_PER_SHAPE)).round().astype(np.intp), 0)


def _centred(low: float, high: float, step: float) -> NDArray[np.float64]:
    count = max(1, round((high - low) / step))
    return low + (np.arange(count, dtype=np.float64) + 0.5) * (high - low) / count
