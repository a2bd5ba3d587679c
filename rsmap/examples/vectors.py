"""Labelled geometries from any vector file or table. Examples and reference data are both read here."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rsmap.errors import ExamplesError
from rsmap.examples.table import Row, column_named, read_csv, row_geometry, table_frame

MAX_FEATURES = 500_000
MAX_TABLE_BYTES = 100_000_000
TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
# The layers that rsmap writes keep their own column, so they can be passed beside a file that has another.
OWN_LAYERS = {
    **dict.fromkeys(("review", "review_areas", "review_lines"), "class"),
    **dict.fromkeys(("novel_regions", "reviewed_regions"), "review"),
}


@dataclass(frozen=True)
class LabelledLayer:
    """The rows of one layer that have a label."""

    path: Path
    name: str
    column: str
    shapes: Any
    """A GeoSeries indexed by feature id or row number. Its CRS is None where the file does not tell it."""
    values: tuple[str, ...]

    def where(self, position: int) -> str:
        """Points a user to one row."""
        number = self.shapes.index[position]
        return f"{self.path}, feature {number} of layer {self.name}" if self.name else f"{self.path}, row {number}"


def read_labels(path: Path, field: str | None, option: str = "--examples-field") -> list[LabelledLayer]:
    """Every layer that has the column of labels. Rows whose label is blank are left out."""
    import pyogrio

    if not path.exists():
        raise ExamplesError(f"{path} does not exist; check the path")
    seen: list[str] = []
    try:
        with warnings.catch_warnings():
            # GDAL remarks on harmless things, such as a GeoPackage that another program holds open.
            warnings.simplefilter("ignore")
            layers = list(_layers(path, field, seen))
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, UnicodeDecodeError) as cause:
        reason = str(cause).split("; It might help")[0].rstrip(".")
        raise ExamplesError(f"cannot read {path} ({reason}); give a vector file or a CSV of coordinates") from cause
    if not layers:
        columns = ", ".join(dict.fromkeys(filter(None, seen))) or "none"
        raise ExamplesError(f"{path} has no column {field or 'class'!r} (it has: {columns}); name one with {option}")
    return layers


def _layers(path: Path, field: str | None, seen: list[str]) -> Iterator[LabelledLayer]:
    import pyogrio

    wanted = [field] if field else ["class", "review"]
    if path.suffix.lower() in TABLE_SUFFIXES:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise ExamplesError(f"{path} is larger than the limit of {MAX_TABLE_BYTES // 10**6} MB; pass a sample")
        yield from _table_layer(path, read_csv(path), wanted, seen)
        return
    listed = pyogrio.list_layers(path)
    if len(listed) and all(kind is None for _, kind in listed):
        sheet = pyogrio.read_dataframe(path, layer=0, max_features=MAX_FEATURES + 1)
        rows = [list(sheet.columns), *(_texts(row) for _, row in sheet.astype(object).iterrows())]
        yield from _table_layer(path, rows, wanted, seen)
    for name in (name for name, kind in listed if kind is not None):
        info = pyogrio.read_info(path, layer=name, force_feature_count=True)
        seen.extend(columns := list(info["fields"]))
        own = [OWN_LAYERS[name]] if name in OWN_LAYERS else []
        if (position := column_named(columns, wanted + own)) is None:
            continue
        _check_count(path, info["features"])
        frame = pyogrio.read_dataframe(path, layer=name, columns=[columns[position]], fid_as_index=True, force_2d=True)
        values = _texts(frame[columns[position]])
        shapes = frame.geometry[[bool(value) for value in values]] if values else frame.geometry
        if shapes.crs and not (shapes.crs.is_projected or shapes.crs.is_geographic):
            shapes = shapes.set_crs(None, allow_override=True)  # A GeoPackage's way to say that it has none.
        layer = LabelledLayer(path, name, columns[position], shapes, tuple(filter(None, values)))
        if (placeless := (shapes.isna() | shapes.is_empty).to_numpy()).any():
            raise ExamplesError(f"{layer.where(placeless.argmax())} has a label but no geometry; draw it or delete it")
        yield layer


def _table_layer(path: Path, rows: Sequence[Row], wanted: list[str], seen: list[str]) -> Iterator[LabelledLayer]:
    import geopandas

    header, body, axes, crs = table_frame(path, rows)
    _check_count(path, len(body))
    seen.extend(header)
    if (column := column_named(header, wanted)) is None:
        return
    shapes = {}
    for number, row in body.items():
        try:
            if "".join(row[len(header) :]).strip():
                raise ValueError("more values than the header has names; put quotes around values that hold a comma")
            if row[column].strip():
                shapes[number] = row_geometry([row[axis] for axis in axes], in_degrees=crs is not None)
        except ValueError as cause:
            raise ExamplesError(f"{path}, row {number}: {cause}") from cause
    values = tuple(body[number][column].strip() for number in shapes)
    yield LabelledLayer(path, "", header[column], geopandas.GeoSeries(shapes, crs=crs).force_2d(), values)


def _texts(series: Any) -> list[str]:
    pairs = zip(series, series.isna(), strict=True)
    return ["" if blank else str(value).removesuffix(".0" * isinstance(value, float)).strip() for value, blank in pairs]


def _check_count(path: Path, count: int) -> None:
    if count > MAX_FEATURES:
        raise ExamplesError(f"{path} has more rows than the limit of {MAX_FEATURES:,}; pass a sample of them")
