"""review.gpkg: where a label would help most, and every label given so far."""

from pathlib import Path

import shapely

from rsmap.ontology import Ontology
from rsmap.outputs.geopackage import GeoPackage, Row, Table, is_blank, opened
from rsmap.outputs.qgis.styles import label_style, qml
from rsmap.outputs.result import MapResult

FIELDS = {"class": "TEXT", "guess": "TEXT", "rank": "INTEGER", "given": "TEXT"}
POINTS = Table("review", "POINT", FIELDS)
AREAS = Table("review_areas", "POLYGON", FIELDS)
LINES = Table("review_lines", "LINESTRING", FIELDS)
SAME_PLACE = 0.01  # in pixels: a label comes back slightly moved from a trip through another CRS


def update_review(path: Path, result: MapResult) -> None:
    """Add the given labels, and put the new spots in the place of those that nobody has filled in."""
    scene, labels = result.scene, result.labels
    tolerance = SAME_PLACE * abs(scene.transform.determinant) ** 0.5
    given = [] if labels is None else list(zip(labels["class"], labels.geometry, strict=True))
    with opened(path, write=True) as package:
        for table in (POINTS, AREAS, LINES):
            own = [(name, geometry) for name, geometry in given if geometry.geom_type.upper() == table.geometry]
            if own or table is not LINES:
                package.prepare(table, scene.crs)
                package.set_style(table, qml(label_style(result.ontology, table.geometry)))
                _add_labels(package, table, own, result.ontology, tolerance)
        _renew_spots(package, result, tolerance)


def _add_labels(
    package: GeoPackage, table: Table, labels: list[tuple[str, shapely.Geometry]], ontology: Ontology, tolerance: float
) -> None:
    """One row to a place. A copy follows a correction in the file it came from; what the user wrote here stays."""
    rows = package.rows(table)
    tree = shapely.STRtree([row["geometry"] for row in rows])
    for name, geometry in labels:
        near = (rows[index] for index in tree.query(geometry, "dwithin", tolerance))
        there = [row for row in near if shapely.hausdorff_distance(row["geometry"], geometry) <= tolerance]
        known = {ontology.find(row[field]) for row in there for field in ("class", "given") if not is_blank(row[field])}
        if not there:
            package.put(table, {"geometry": geometry, "class": name, "given": name})
        elif ontology.find(name) not in known:
            row = there[0]
            is_free = is_blank(row["class"]) or row["class"] == row["given"]
            package.put(table, {"fid": row["fid"], "class": name if is_free else row["class"], "given": name})


def _renew_spots(package: GeoPackage, result: MapResult, tolerance: float) -> None:
    rows = package.rows(POINTS)
    stale = {row["fid"]: row for row in rows if _is_untouched(row)}
    tree = shapely.STRtree([row["geometry"] for row in rows])
    for rank, spot in enumerate(result.spots, 1):
        point = shapely.Point(result.scene.transform @ (spot.col, spot.row))
        new = {"geometry": point, "guess": spot.guess, "rank": rank}
        there = [rows[index] for index in tree.query(point, "dwithin", tolerance)]
        if not there:
            package.put(POINTS, new)
        elif stale.pop(there[0]["fid"], None):
            package.put(POINTS, new | {"fid": there[0]["fid"]})
    package.delete(POINTS, stale.values())


def _is_untouched(row: Row) -> bool:
    """A spot of rsmap's in which the user has written nothing, not even in a column of their own."""
    written = {field for field, value in row.items() if not is_blank(value)}
    return "guess" in written and written <= {"fid", "geometry", "guess", "rank"}
