"""GeoPackages, edited in place through SQLite.

QGIS may hold one open, with its last edits still in the -wal file. Replacing the file would lose those edits or
corrupt it, and GDAL's Python bindings here cannot change single rows, so one transaction does the whole update.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import shapely
from rasterio.crs import CRS

from rsmap.errors import OutputError

Row = dict[str, Any]
"""Field values, with a shapely geometry under `geometry`."""

SCHEMA = Path(__file__).with_name("geopackage.sql")
STYLE_NAME = "rsmap"
UNDEFINED_SRS, CUSTOM_SRS = -1, 100000
ENVELOPE_BYTES = (0, 32, 48, 48, 64)
BUSY_SECONDS = 30


@dataclass(frozen=True)
class Table:
    """A layer, with the SQL type of each field."""

    name: str
    geometry: str
    fields: Mapping[str, str]


@dataclass(frozen=True)
class GeoPackage:
    """An open GeoPackage."""

    db: sqlite3.Connection

    def fits(self, table: Table, crs: CRS | None) -> bool:
        """Whether the layer is absent, or still has the columns and the CRS that rsmap would give it."""
        found = self.db.execute(
            "SELECT srs_id, definition FROM gpkg_geometry_columns JOIN gpkg_spatial_ref_sys USING (srs_id)"
            " WHERE table_name = ?",
            [table.name],
        ).fetchone()
        if found is None:
            return True
        stored = None if found["definition"] == "undefined" else CRS.from_wkt(found["definition"])
        return stored == crs and {"fid", "geom", *table.fields} <= self._columns(table.name)

    def prepare(self, table: Table, crs: CRS | None) -> None:
        """Create the layer if it is absent, and forget its cached extent."""
        if not self._columns("gpkg_contents") or not self._columns("layer_styles"):
            for statement in SCHEMA.read_text().split(";"):
                self.db.execute(statement)
            self._add_crs(CRS.from_epsg(4326))  # the standard wants it in every file
        if not self._columns(table.name):
            self._create(table, self._add_crs(crs))
        self.db.execute(
            "UPDATE gpkg_contents SET min_x = NULL, min_y = NULL, max_x = NULL, max_y = NULL WHERE table_name = ?",
            [table.name],
        )

    def set_style(self, table: Table, style: str) -> None:
        """Renew rsmap's style. Styles that the user saved stay."""
        values = [style, table.name, STYLE_NAME]
        renew = "UPDATE layer_styles SET styleQML = ? WHERE f_table_name = ? AND styleName = ?"
        if not self.db.execute(renew, values).rowcount:
            self.db.execute("INSERT INTO layer_styles (styleQML, f_table_name, styleName) VALUES (?, ?, ?)", values)

    def rows(self, table: Table, **equal: str) -> list[Row]:
        """The layer's rows, or those with the given field values. Columns that the user added come along."""
        if not self._columns(table.name):
            return []
        where = "".join(f' AND "{field}" = ?' for field in equal)
        found = map(dict, self.db.execute(f"SELECT * FROM {table.name} WHERE 1{where}", list(equal.values())))
        return [{"geometry": _geometry(row.pop("geom"))} | row for row in found]

    def put(self, table: Table, row: Row) -> None:
        """Add a row, or update the one with its `fid`. No fid is reused, so a pending edit cannot go astray."""
        query = "SELECT srs_id FROM gpkg_geometry_columns WHERE table_name = ?"
        (srs,) = self.db.execute(query, [table.name]).fetchone()
        values = {field: row[field] for field in table.fields if field in row}
        if row.get("geometry") is not None:
            values["geom"] = b"GP\x00\x01" + srs.to_bytes(4, "little", signed=True) + shapely.to_wkb(row["geometry"])
        columns, marks = ", ".join(f'"{field}"' for field in values), ", ".join("?" * len(values))
        if "fid" in row:
            query = f"UPDATE {table.name} SET ({columns}) = ({marks}) WHERE fid = {row['fid']:d}"
        else:
            query = f"INSERT INTO {table.name} ({columns}) VALUES ({marks})"
        self.db.execute(query, list(values.values()))

    def delete(self, table: Table, rows: Iterable[Row]) -> None:
        self.db.executemany(f"DELETE FROM {table.name} WHERE fid = ?", [[row["fid"]] for row in rows])

    def _columns(self, name: str) -> set[str]:
        return {row["name"] for row in self.db.execute("SELECT name FROM pragma_table_info(?)", [name])}

    def _add_crs(self, crs: CRS | None) -> int:
        if crs is None:
            return UNDEFINED_SRS
        code = crs.to_epsg(confidence_threshold=100)
        srs: int = code or CUSTOM_SRS
        self.db.execute(
            "INSERT OR IGNORE INTO gpkg_spatial_ref_sys VALUES (?, ?, ?, ?, ?, NULL)",
            [f"EPSG:{code}" if code else "custom", srs, "EPSG" if code else "NONE", srs, crs.to_wkt()],
        )
        return srs

    def _create(self, table: Table, srs: int) -> None:
        fields = ", ".join(f'"{field}" {kind}' for field, kind in table.fields.items())
        key = "fid INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL"
        self.db.execute(f"CREATE TABLE {table.name} ({key}, geom {table.geometry}, {fields})")
        self.db.execute(
            "INSERT INTO gpkg_contents (table_name, data_type, identifier, srs_id) VALUES (?, 'features', ?, ?)",
            [table.name, table.name, srs],
        )
        self.db.execute(
            "INSERT INTO gpkg_geometry_columns VALUES (?, 'geom', ?, ?, 0, 0)", [table.name, table.geometry, srs]
        )


@contextmanager
def opened(path: Path, write: bool = False) -> Iterator[GeoPackage]:
    """One transaction: all of its changes are made, or none."""
    try:
        with closing(sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)) as db, db:
            db.row_factory = sqlite3.Row
            # The triggers of a spatial index, which the user may have added, call these.
            db.create_function("ST_IsEmpty", 1, lambda blob: _geometry(blob).is_empty)
            for side, name in enumerate(("ST_MinX", "ST_MinY", "ST_MaxX", "ST_MaxY")):
                db.create_function(name, 1, partial(_bound, side))
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield GeoPackage(db)
    except sqlite3.Error as cause:
        busy = cause.sqlite_errorname.startswith("SQLITE_BUSY")
        remedy = "save or stop editing it in the other program" if busy else "check the file and the free disk space"
        raise OutputError(f"cannot {'update' if write else 'read'} {path}: {cause}; {remedy}") from cause


def can_update(path: Path, tables: Iterable[Table], crs: CRS | None) -> bool:
    """False for a file that is absent, damaged, no GeoPackage, or laid out for another scene."""
    if not path.is_file():
        return False
    with opened(path) as package:
        try:
            sound = package.db.execute("PRAGMA quick_check").fetchone()[0] == "ok"
            return sound and all(package.fits(table, crs) for table in tables)
        except sqlite3.DatabaseError as cause:
            if cause.sqlite_errorname in ("SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_ERROR"):
                return False
            raise


def copy_geopackage(path: Path, target: Path) -> None:
    """A copy that includes what is still in the -wal file."""
    with opened(path) as package, closing(sqlite3.connect(target)) as copy:
        package.db.backup(copy)


def is_blank(text: object) -> bool:
    return text is None or not str(text).strip()


def _geometry(blob: bytes | None) -> shapely.Geometry:
    if blob is None:
        return None
    return shapely.from_wkb(blob[8 + ENVELOPE_BYTES[blob[3] >> 1 & 7] :])


def _bound(side: int, blob: bytes) -> float:
    return float(_geometry(blob).bounds[side])
