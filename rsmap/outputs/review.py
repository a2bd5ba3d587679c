"""review.gpkg: where a label would help most, and every label given so far."""

from collections.abc import Iterator
from pathlib import Path

import shapely

from rsmap.outputs.geopackage import GeoPackage, Row, Table, is_blank, opened
from rsmap.outputs.qgis.styles import label_style, qml
from rsmap.outputs.result import MapResult

FIELDS = {"class": "TEXT", "guess": "TEXT", "rank": "INTEGER", "given": "TEXT"}
POINTS = Table("review", "POINT", FIELDS)
AREAS = Table("review_areas", "MULTIPOLYGON", FIELDS)
SAME_PLACE = 0.05  # in pixels: a label comes back slightly moved from a trip through another CRS


def update_review(path: Path, result: MapResult) -> None:
    """Add the given labels, and put the new spots in the place of those that nobody has filled in."""
    scene = result.scene
    tolerance = SAME_PLACE * abs(scene.transform.determinant) ** 0.5
    labels = list(_labels(result))
    with opened(path, write=True) as package:
        for table in (POINTS, AREAS):
            package.prepare(table, scene.crs, qml(label_style(result.ontology, points=table is POINTS)))
            own = [row for row in labels if row["geometry"].geom_type.upper() == table.geometry]
            _add_labels(package, table, own, result, tolerance)

        rows = package.rows(POINTS)
        stale = {row["fid"]: row for row in rows if _is_untouched(row)}
        tree = shapely.STRtree([row["geometry"] for row in rows])
        for rank, spot in enumerate(result.spots, 1):
            point = shapely.Point(scene.transform @ (spot.col, spot.row))
            new = {"geometry": point, "guess": spot.guess, "rank": rank}
            there = [rows[index] for index in tree.query(point, "dwithin", tolerance)]
            if not there:
                package.put(POINTS, new)
            elif stale.pop(there[0]["fid"], None):
                package.put(POINTS, new | {"fid": there[0]["fid"]})
        package.delete(POINTS, stale.values())


def _labels(result: MapResult) -> Iterator[Row]:
    """Single points and multipolygons in the scene's CRS."""
    labels = result.labels
    if labels is None:
        return
    if labels.crs and result.scene.crs:
        labels = labels.to_crs(result.scene.crs)
    for name, geometry in zip(labels["class"], shapely.force_2d(labels.geometry.to_numpy()), strict=True):
        if geometry is None or not all(abs(bound) < float("inf") for bound in geometry.bounds):
            continue  # too far from the scene for its CRS
        parts = shapely.get_parts(shapely.get_parts(geometry))
        polygons = [part for part in parts if part.geom_type == "Polygon"]
        points = shapely.points(shapely.get_coordinates([part for part in parts if part.geom_type != "Polygon"]))
        for one in (*points, *([shapely.MultiPolygon(polygons)] if polygons else [])):
            yield {"geometry": one, "class": str(name), "given": str(name)}


def _add_labels(package: GeoPackage, table: Table, labels: list[Row], result: MapResult, tolerance: float) -> None:
    """A copied label follows a correction in the file it came from, unless the user has changed the copy."""
    rows = package.rows(table)
    tree = shapely.STRtree([row["geometry"] for row in rows])
    find = result.ontology.find
    for label in labels:
        near = (rows[index] for index in tree.query(label["geometry"], "dwithin", tolerance))
        there = [row for row in near if shapely.hausdorff_distance(row["geometry"], label["geometry"]) <= tolerance]
        known = {find(row[field]) for row in there for field in ("class", "given") if not is_blank(row[field])}
        if find(label["class"]) not in known:
            free = [row["fid"] for row in there if is_blank(row["class"]) or row["class"] == row["given"]]
            package.put(table, label | ({"fid": free[0]} if free else {}))


def _is_untouched(row: Row) -> bool:
    """A spot of rsmap's in which the user has written nothing, not even in a column of their own."""
    written = {field for field, value in row.items() if not is_blank(value)}
    return "guess" in written and written <= {"fid", "geometry", "guess", "rank"}
