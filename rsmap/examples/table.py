"""Coordinates in a table, as a spreadsheet saves it."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any
from unicodedata import normalize

from rsmap.errors import ExamplesError
from rsmap.ontology.names import spelling

DEGREES = "EPSG:4326"
HEADER_WITHIN = 30  # rows, since titles and notes may stand above the header
_AXES = (
    (DEGREES, ("longitude", "lon", "long", "lng"), ("latitude", "lat")),
    (None, ("x", "easting", "east", "pointx", "xcoord"), ("y", "northing", "north", "pointy", "ycoord")),
    (None, ("wkt", "geometry", "geom", "wktgeom")),
)

Row = Sequence[str]


def column_named(columns: Iterable[str], wanted: Iterable[str]) -> int | None:
    """The position of the first wanted column, whatever its case, and with or without a unit in brackets."""
    plain = [spelling(column) for column in columns]
    bare = [re.sub(r"[(\[].*", "", column) for column in plain]
    hits = (names.index(name) for name in map(spelling, wanted) for names in (plain, bare) if name in names)
    return next(hits, None)


def read_csv(path: Path) -> list[Row]:
    """The rows, split at the separator under which a header names coordinates."""
    # Bytes that are not UTF-8 matter only in a class name, and are reported there.
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    try:
        for separator in ",;\t|":
            head = islice(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True), HEADER_WITHIN)
            if any(map(_coordinate_columns, head)):
                return list(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))
    except csv.Error as cause:
        raise ExamplesError(f"cannot read {path}: {cause}; save large polygons as a GeoPackage") from cause
    return []


def table_frame(path: Path, rows: Sequence[Row]) -> tuple[Row, dict[int, Row], list[int], str | None]:
    """The header, the rows below it by their number, the columns of coordinates, and their CRS if the names tell it."""
    for top, header in enumerate(rows[:HEADER_WITHIN], 1):
        if found := _coordinate_columns(header):
            body: dict[int, Row] = {
                number: [*row, *[""] * (len(header) - len(row))]
                for number, row in enumerate(rows[top:], top + 1)
                if row != header
            }
            return header, body, *found
    raise ExamplesError(
        f"{path} has no columns of coordinates; name them lon and lat, x and y, or wkt, and save it as CSV UTF-8"
    )


def row_geometry(cells: Row, in_degrees: bool) -> Any:
    """A point from two cells, or any geometry from one. Raises ValueError with the remedy."""
    import shapely

    if len(cells) == 1:
        if (geometry := shapely.from_wkt(cells[0], on_invalid="ignore")) is None:
            raise ValueError(f"{cells[0][:40]!r} is not a WKT geometry such as POINT (12.37 51.34)")
        return geometry
    x, y = map(_number, cells)
    if in_degrees and (abs(x) > 360 or abs(y) > 90):
        raise ValueError(
            f"{x:g}, {y:g} is no longitude and latitude; for the scene's own CRS, name the columns x and y"
        )
    return shapely.Point(x, y)


def _number(cell: str) -> float:
    text = re.sub(r"[\s°']", "", cell) if not re.search(r"°\s*\d", cell) else cell
    try:
        value = float(normalize("NFKC", text).replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{cell!r} is no coordinate; write a decimal number such as -76.25, with no thousands marks")
    return value


def _coordinate_columns(header: Row) -> tuple[list[int], str | None] | None:
    for crs, *axes in _AXES:
        columns = [column for names in axes if (column := column_named(header, names)) is not None]
        if len(columns) == len(axes):
            return columns, crs
    return None
