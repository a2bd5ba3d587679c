"""The result folder: rasters, regions, tables, QGIS files, pictures and a STAC item."""

from rsmap.outputs.areas import write_table
from rsmap.outputs.folder import ResultFolder, Status, differences
from rsmap.outputs.layers import ACCEPTED, NODATA, NOVEL, UNSURE, Layers
from rsmap.outputs.lock import locked
from rsmap.outputs.novel import read_regions, regions_frame, update_regions
from rsmap.outputs.preview import draw_preview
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
    "differences",
    "draw_preview",
    "find_regions",
    "locked",
    "read_regions",
    "regions_frame",
    "update_regions",
    "write_table",
]
