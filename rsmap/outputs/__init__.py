"""The result folder: rasters, regions, tables, QGIS files, pictures and a STAC item."""

from rsmap.outputs.folder import ResultFolder, Status
from rsmap.outputs.layers import ACCEPTED, NODATA, NOVEL, UNSURE, Layers
from rsmap.outputs.regions import Found, Region, find_regions
from rsmap.outputs.result import BACKDROP_SIDE, MapResult, Spot

__all__ = [
    "ACCEPTED",
    "BACKDROP_SIDE",
    "NODATA",
    "NOVEL",
    "UNSURE",
    "Found",
    "Layers",
    "MapResult",
    "Region",
    "ResultFolder",
    "Spot",
    "Status",
    "find_regions",
]
