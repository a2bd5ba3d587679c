"""Ground to leave out: a mask raster, a product's cloud mask, and all beyond an area of interest."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from affine import Affine
from numpy.typing import NDArray
from rasterio.features import rasterize
from rasterio.windows import Window

from rsmap.errors import SceneError, UsageError
from rsmap.scene.frame import Flags, Frame, Indices
from rsmap.scene.layer import Layer, on_frame
from rsmap.scene.raster import Raster
from rsmap.scene.remote import redact
from rsmap.scene.sensors import band_key

SCL_MISSING = (0, 1)
SCL_CLOUD = (3, 8, 9, 10)
"""Cloud shadow, cloud of medium and high probability, and cirrus, which is often as white."""
QA_MISSING = 0b1
QA_CLOUD = 0b11010
"""Dilated cloud, cloud and cloud shadow."""
AOI_ALIGNMENT = 32
"""The crop starts on a multiple of this, so that overviews stay usable."""


@dataclass(frozen=True)
class Mask:
    layer: Layer
    kind: Literal["scl", "qapixel", "plain"]

    def read(self, rows: Indices, cols: Indices) -> tuple[Flags, Flags]:
        """Where ground is left out, and where that is for cloud."""
        # Never from overviews, which may have averaged the codes.
        return self.decode(self.layer.read(rows, cols)[0])

    def decode(self, codes: NDArray[Any]) -> tuple[Flags, Flags]:
        if self.kind == "plain":
            nodata = self.layer.raster.bands[self.layer.indexes[0] - 1].nodata
            return (codes > 0) & (codes != nodata), np.zeros(codes.shape, bool)
        if self.kind == "qapixel":
            codes = codes.astype(np.uint16, copy=False)
            return codes & (QA_MISSING | QA_CLOUD) > 0, codes & QA_CLOUD > 0
        cloud = np.logical_or.reduce([codes == code for code in SCL_CLOUD])
        return cloud | (codes <= max(SCL_MISSING)), cloud


def open_mask(raster: Raster, frame: Frame, index: int = 1, name: str = "") -> Mask:
    """A mask whose kind is told by its band's name or its file's."""
    keys = {band_key(text) for text in (name, raster.bands[index - 1].name, Path(raster.name).stem)}
    layer = on_frame(raster, (index,), frame)
    return Mask(layer, "scl" if "scl" in keys else "qapixel" if "qapixel" in keys else "plain")


@dataclass(frozen=True)
class Aoi:
    """Polygons in the pixels of the uncropped scene."""

    outline: Any
    window: Window

    def contains(self, rows: Indices, cols: Indices) -> Flags:
        """At evenly spaced rows and columns."""
        import shapely

        shape = len(rows), len(cols)
        box = shapely.box(cols[0], rows[0], cols[-1] + 1, rows[-1] + 1)
        inside = self.outline.intersection(box)
        if inside.area in (0, box.area):
            return np.full(shape, inside.area > 0)
        down, across = ((at[-1] - at[0]) / (len(at) - 1) if len(at) > 1 else 1 for at in (rows, cols))
        transform = Affine(across, 0, cols[0] + 0.5 - across / 2, 0, down, rows[0] + 0.5 - down / 2)
        covered: Flags = rasterize([self.outline], shape, transform=transform, dtype="uint8").view(bool)
        return covered


def open_aoi(path: str, frame: Frame, label: str) -> Aoi:
    import geopandas
    import pyogrio
    import shapely
    from pyogrio.errors import DataLayerError, DataSourceError

    shown = redact(path)
    try:
        tables = [geopandas.read_file(path, layer=name, columns=[]) for name, kind in pyogrio.list_layers(path) if kind]
    except (DataSourceError, DataLayerError) as error:
        raise UsageError(
            f"--aoi {shown} cannot be read ({redact(str(error))}); give a GeoPackage, GeoJSON or shapefile"
        ) from None
    layers = [table.geometry.make_valid().explode().explode() for table in tables]
    layers = [shapes[shapes.geom_type == "Polygon"] for shapes in layers]
    if all(shapes.empty for shapes in layers):
        raise UsageError(f"--aoi {shown} holds no polygon; draw the area as one")
    polygons = [polygon for shapes in layers for polygon in _in_scene_crs(shapes, frame, shown)]
    in_pixels = shapely.transform(polygons, lambda x, y: ~frame.transform @ (x, y), interleaved=False)
    placed = [polygon for polygon in in_pixels if np.isfinite(polygon.bounds).all()]
    outline = shapely.union_all(shapely.make_valid(placed)).intersection(shapely.box(0, 0, *frame.shape[::-1]))
    if not outline.area:
        raise SceneError(f"{label} lies outside --aoi {shown}; check the area and its CRS")
    outline = outline.buffer(0)
    left, top = (int(edge) // AOI_ALIGNMENT * AOI_ALIGNMENT for edge in outline.bounds[:2])
    right, bottom = (math.ceil(edge) for edge in outline.bounds[2:])
    return Aoi(outline, Window(left, top, right - left, bottom - top))


def _in_scene_crs(shapes: Any, frame: Frame, path: str) -> list[Any]:
    import shapely

    if shapes.empty or frame.crs is None:
        return list(shapes)
    if shapes.crs is None:
        raise UsageError(f"--aoi {path} has no CRS; save it with one (a shapefile needs its .prj)")
    # Edges bend in another CRS, and a country-sized area may not fit the scene's projection at all.
    shapes = shapes.segmentize(shapes.length.to_numpy() / 256 if not shapes.crs.is_geographic else 0.01)
    if shapes.crs.is_geographic and frame.crs.is_projected:
        shapes = shapes.clip(_surroundings(frame, shapes.crs))
    polygons = list(shapes.to_crs(frame.crs.to_wkt()))
    if frame.crs.is_geographic:
        # A scene across the antimeridian counts its longitudes past 180.
        return [shapely.affinity.translate(one, turn) for one in polygons for turn in (-360, 0, 360)]
    return polygons


def _surroundings(frame: Frame, crs: Any) -> Any:
    """A box in degrees, or two at the antimeridian, that holds the scene with room to spare."""
    import shapely
    from rasterio.transform import array_bounds
    from rasterio.warp import transform_bounds

    west, south, east, north = transform_bounds(frame.crs, crs.to_wkt(), *array_bounds(*frame.shape, frame.transform))
    spans = [(west, east)] if west < east else [(west, 180), (-180, east)]
    boxes = [shapely.box(left - 1, south - 1, right + 1, north + 1) for left, right in spans]
    return shapely.union_all(boxes).segmentize(0.1)
