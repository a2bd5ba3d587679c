"""novel.gpkg: the regions, and what analysts wrote about them."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import shapely
from rasterio.crs import CRS

from rsmap.outputs.geopackage import GeoPackage, Row, Table, is_blank, opened
from rsmap.outputs.qgis.styles import qml, region_style
from rsmap.outputs.result import MapResult

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

FIELDS = {
    "id": "TEXT",
    "rank": "INTEGER",
    "area_ha": "REAL",
    "mean_score": "REAL",
    "peak_score": "REAL",
    "nearest_class": "TEXT",
    "suggested_name": "TEXT",
    "group_id": "INTEGER",
    "scene": "TEXT",
    "date": "TEXT",
    "review": "TEXT",
}
REGIONS = Table("novel_regions", "MULTIPOLYGON", FIELDS)
REVIEWED = Table("reviewed_regions", "MULTIPOLYGON", FIELDS)
SAME_GROUND = 0.5  # the overlap, as intersection over union, above which two outlines are one region


def region_rows(result: MapResult) -> list[Row]:
    """The regions as rows of `novel_regions`. An id stays the same for as long as the outline does."""
    scene = result.scene
    return [
        {
            "geometry": region.geometry,
            "id": hashlib.sha256(scene.name.encode() + region.geometry.wkb).hexdigest()[:12],
            "rank": region.rank,
            "area_ha": region.area_ha,
            "mean_score": region.mean_score,
            "peak_score": region.peak_score,
            "nearest_class": region.nearest_class,
            "suggested_name": region.suggested_name,
            "group_id": None if region.group is None else int(region.group),
            "scene": scene.name,
            "date": scene.acquired and f"{scene.acquired:%Y-%m-%d}",
        }
        for region in result.regions
    ]


def regions_frame(result: MapResult) -> "GeoDataFrame":
    """The regions with the columns that novel.gpkg gives them."""
    from geopandas import GeoDataFrame

    return GeoDataFrame(region_rows(result), columns=[*FIELDS, "geometry"], geometry="geometry", crs=result.layers.crs)


def read_regions(path: Path) -> list[Row]:
    """The rows of `novel_regions`, ready to be passed to `update_regions`."""
    with opened(path) as package:
        return [_without_fid(row) for row in package.rows(REGIONS)]


def update_regions(
    path: Path, rows: Sequence[Row], crs: CRS | None, class_names: Sequence[str], scene: str | None = None
) -> None:
    """Make `rows` the file's regions or, in an archive's file, those of one `scene`.

    A review entry passes to the new region on the same ground. If there is none, it waits in `reviewed_regions`.
    """
    fields = FIELDS if scene is None else FIELDS | {"run": "TEXT"}
    regions, reviewed = (Table(table.name, table.geometry, fields) for table in (REGIONS, REVIEWED))
    only = {} if scene is None else {"scene": scene}
    with opened(path, write=True) as package:
        package.prepare(regions, crs)
        package.prepare(reviewed, crs)
        old, waiting = package.rows(regions, **only), package.rows(reviewed, **only)
        successors = _successors(old, rows)
        returned = _successors(waiting, rows)
        for position, row in enumerate(rows):
            entry = row.get("review")
            if before := successors.get(position):
                row = row | {"fid": before["fid"]} | ({"run": before.get("run")} if before["id"] == row["id"] else {})
                entry = entry if is_blank(before["review"]) else before["review"]
            if (earlier := returned.get(position)) and (is_blank(entry) or entry == earlier["review"]):
                entry = earlier["review"]
                package.delete(reviewed, [earlier])
            package.put(regions, row | {"review": entry})
        continued = {row["fid"] for row in successors.values()}
        gone = [row for row in old if row["fid"] not in continued]
        for row in gone:
            if not is_blank(row["review"]):
                package.put(reviewed, _without_fid(row))
        package.delete(regions, gone)
        choices = review_choices(class_names, _suggestions(package))
        package.set_style(regions, qml(region_style(choices)))
        package.set_style(reviewed, qml(region_style(choices, novel=False)))


def review_choices(class_names: Sequence[str], suggestions: Sequence[str | None]) -> list[str]:
    return list(dict.fromkeys([*class_names, *sorted(filter(None, suggestions))]))


def regions_digest(path: Path) -> str:
    """Stands for the regions, less the review entries, which an update carries over by itself."""
    rows = [row | {"review": None, "geometry": shapely.to_wkb(row["geometry"])} for row in read_regions(path)]
    filled = sorted(repr([item for item in row.items() if item[1] is not None]) for row in rows)
    return hashlib.sha256("".join(filled).encode()).hexdigest()


def _successors(old: Sequence[Row], new: Sequence[Row]) -> dict[int, Row]:
    """For positions in `new`, the old row on the same ground."""
    outlines = shapely.make_valid([row["geometry"] for row in old])  # the user may have drawn some
    tree = shapely.STRtree(outlines)
    found: dict[int, Row] = {}
    for position, row in enumerate(new):
        for index in tree.query(row["geometry"]):
            if old[index]["geometry"].wkb == row["geometry"].wkb or (
                not is_blank(old[index]["review"]) and _overlap(outlines[index], row["geometry"]) > SAME_GROUND
            ):
                found[position] = old[index]
    return found


def _overlap(one: shapely.Geometry, other: shapely.Geometry) -> float:
    shared = one.intersection(shapely.make_valid(other)).area
    return float(shared / (one.area + other.area - shared))


def _suggestions(package: GeoPackage) -> list[str | None]:
    return [name for (name,) in package.db.execute(f"SELECT DISTINCT suggested_name FROM {REGIONS.name}")]


def _without_fid(row: Row) -> Row:
    return {field: value for field, value in row.items() if field != "fid"}
