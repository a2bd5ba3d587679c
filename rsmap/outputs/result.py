"""All that a result folder is made from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import shapely

from rsmap.ontology import Ontology
from rsmap.outputs.layers import Layers
from rsmap.outputs.regions import Region
from rsmap.scene import Pixels, Scene

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

BACKDROP_SIDE = 2048


@dataclass(frozen=True)
class Spot:
    """A place where a label would help, in scene pixels from the top-left corner."""

    row: float
    col: float
    guess: str


@dataclass(frozen=True)
class MapResult:
    """A finished map, not yet written."""

    layers: Layers
    regions: tuple[Region, ...]
    ontology: Ontology
    scene: Scene
    patch: tuple[int, int]
    """Height and width in scene pixels."""
    run: Mapping[str, Any]
    """What run.json says beyond the map itself: settings, scene, model, profile, timings."""
    spots: tuple[Spot, ...] = ()
    labels: "GeoDataFrame | None" = None
    """The given examples: single parts in the scene's CRS, with class names in the column `class`."""
    backdrop: Pixels | None = None
    """`scene.overview(BACKDROP_SIDE)`, if it was read ahead."""


def scene_outline(scene: Scene) -> shapely.Polygon:
    """The scene's four corners, in its own CRS."""
    height, width = scene.shape
    return shapely.Polygon([scene.transform @ corner for corner in ((0, 0), (0, height), (width, height), (width, 0))])
