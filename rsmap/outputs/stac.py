"""item.json: the result as a STAC item."""

import re
from collections.abc import Mapping
from datetime import UTC
from typing import Any

import numpy as np
import shapely
from pyproj import Transformer
from shapely.affinity import translate
from shapely.geometry import mapping

from rsmap.outputs.colours import ABSTAIN
from rsmap.outputs.layers import NODATA
from rsmap.outputs.rasters import RASTERS, code_dtype
from rsmap.outputs.result import MapResult, scene_outline
from rsmap.scene import Scene

EXTENSIONS = ("projection/v2.0.0", "classification/v2.0.0", "raster/v1.1.0")
COG = "image/tiff; application=geotiff; profile=cloud-optimized"
GEOPACKAGE = "application/geopackage+sqlite3"
OTHER_ASSETS = {  # file: title, media type, role
    "novel.gpkg": ("Novel regions", GEOPACKAGE, "data"),
    "review.gpkg": ("Spots to label, and labels given", GEOPACKAGE, "data"),
    "areas.csv": ("Area per class", "text/csv", "data"),
    "preview.png": ("Imagery beside the map", "image/png", "thumbnail"),
    "report.html": ("Report", "text/html", "overview"),
    "run.json": ("How the map was made", "application/json", "metadata"),
}


def stac_item(result: MapResult, run: Mapping[str, Any]) -> dict[str, Any]:
    """The item's time is the scene's, or else that of the run. Its paths are relative to the folder."""
    scene, layers = result.scene, result.layers
    code = scene.crs and scene.crs.to_epsg(confidence_threshold=100)
    acquired = scene.acquired and scene.acquired.replace(tzinfo=scene.acquired.tzinfo or UTC).astimezone(UTC)
    properties = {
        "datetime": acquired.isoformat().replace("+00:00", "Z") if acquired else run["created"],
        "created": run["created"],
        "rsmap:datetime_is_acquisition": acquired is not None,
        "rsmap:ontology": result.ontology.name,
        "rsmap:novel_regions": len(result.regions),
        "proj:code": f"EPSG:{code}" if code else None,
        "proj:wkt2": scene.crs.to_wkt(version="WKT2_2019") if scene.crs else None,
        "proj:shape": list(layers.shape),
        "proj:transform": list(layers.transform[:6]),
    }
    assets = {name: _raster_asset(name, result) for name in RASTERS}
    for file, (title, media, role) in OTHER_ASSETS.items():
        assets[file.partition(".")[0]] = {"href": f"./{file}", "title": title, "type": media, "roles": [role]}
    return {
        "type": "Feature",
        "stac_version": "1.1.0",
        "stac_extensions": [f"https://stac-extensions.github.io/{name}/schema.json" for name in EXTENSIONS],
        "id": scene.name.replace("/", "__"),  # in an archive, the name is a path
        **_footprint(scene),
        "properties": properties,
        "links": [],
        "assets": assets,
    }


def _footprint(scene: Scene) -> dict[str, Any]:
    """In degrees, and cut in two where it crosses the antimeridian."""
    if not scene.crs:
        return {"geometry": None}
    outline = scene_outline(scene)
    to_degrees = Transformer.from_crs(scene.crs.to_wkt(), "EPSG:4326", always_xy=True)
    ring = np.array(to_degrees.transform(*outline.segmentize(outline.length / 16).exterior.xy))
    if np.isfinite(ring).all():
        ring[0] = np.unwrap(ring[0], period=360)
    if not np.isfinite(ring).all() or abs(ring[0, 0] - ring[0, -1]) > 180:  # past the Earth's edge, or round a pole
        ring = np.array(shapely.box(*to_degrees.transform_bounds(*outline.bounds)).exterior.xy)
    world = shapely.box(-180, -90, 180, 90)
    whole = shapely.make_valid(shapely.Polygon(ring.T.round(7)))
    parts = [part for shift in (360, 0, -360) if (part := translate(whole, shift) & world).area] or [world]
    footprint = shapely.orient_polygons(shapely.union_all(parts))
    _, south, _, north = footprint.bounds
    return {"geometry": mapping(footprint), "bbox": [parts[0].bounds[0], south, parts[-1].bounds[2], north]}


def _raster_asset(name: str, result: MapResult) -> dict[str, Any]:
    band: dict[str, Any] = {"data_type": "float32", "nodata": "nan"}
    if name == "abstain":
        classes = [_class(value, label, colour) for value, (label, colour, _) in ABSTAIN.items()]
        band = {"data_type": "uint8", "nodata": NODATA, "classification:classes": classes}
    elif name in ("class", "top3"):
        classes = [_class(one.code, one.name, one.colour) for one in result.ontology.classes]
        band = {"data_type": code_dtype(result.ontology), "nodata": 0, "classification:classes": classes}
    bands = [band] * (3 if name == "top3" else 1)
    return {"href": f"./{name}.tif", "title": RASTERS[name], "type": COG, "roles": ["data"], "raster:bands": bands}


def _class(value: int, name: str, colour: str) -> dict[str, Any]:
    """The extension allows few characters in a name, so the real one is the title."""
    plain = re.sub(r"[^0-9A-Za-z-]+", "_", name).strip("_") or f"class_{value}"
    return {"value": value, "name": plain, "title": name, "color_hint": colour[1:].upper()}
