"""What describes the whole archive: the STAC catalog, the table of areas, the regions and the index page."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import shapely
from rasterio.crs import CRS
from rasterio.warp import transform_geom
from shapely.geometry import shape

from rsmap.archive.folders import AREAS, CATALOG, INDEX, REGIONS
from rsmap.archive.state import Record, State
from rsmap.errors import OutputError
from rsmap.outputs import read_regions, update_regions, write_table
from rsmap.outputs.areas import STATES
from rsmap.outputs.colours import NOVEL_COLOUR
from rsmap.outputs.markup import render
from rsmap.outputs.wording import area_text, share_text
from rsmap.paths import replacing

PRODUCTS = (CATALOG, AREAS, INDEX, REGIONS)
DESCRIPTION = "Land-cover maps made by rsmap, one item for each scene of an archive."

Results = list[tuple[Record, dict[str, Any]]]


def refuse_foreign_files(folder: Path) -> None:
    """For a folder with no state. If that was lost, the catalog still shows whose the products are."""
    present = [name for name in PRODUCTS if (folder / name).exists()]
    if present and not (CATALOG in present and DESCRIPTION.encode() in (folder / CATALOG).read_bytes()):
        raise OutputError(
            f"{folder} holds its own {present[0]}, which would be replaced; choose another folder with -o"
        )


def write_products(state: State) -> None:
    """Bring the products up to the records, if they lag or one is missing."""
    folder = state.folder
    if not state.facts.get("stale") and all((folder / name).exists() for name in PRODUCTS):
        return
    results = [(record, record.result) for _, record in sorted(state.records.items()) if record.result]
    with replacing(folder / CATALOG) as path:
        path.write_text(json.dumps(_catalog(folder, results), indent=1))
    with replacing(folder / AREAS) as path:
        write_table(path, ["scene", "date", "code", "class", "unit", *STATES], _area_rows(results))
    with replacing(folder / INDEX) as path:
        path.write_text(_index(state, results), "utf-8")
    # Last, since an analyst may hold this file.
    _merge_regions(state, results)
    state.save(stale=False)


def _catalog(folder: Path, results: Results) -> dict[str, Any]:
    items = [
        {"rel": "item", "href": f"./{record.folder}/item.json", "type": "application/geo+json", "title": record.folder}
        for record, _ in results
        if (folder / record.folder / "item.json").exists()
    ]
    return {
        "type": "Catalog",
        "stac_version": "1.1.0",
        "id": "rsmap",
        "title": folder.name,
        "description": DESCRIPTION,
        "links": [{"rel": "root", "href": f"./{CATALOG}", "type": "application/json"}, *items],
    }


def _area_rows(results: Results) -> Iterator[list[object]]:
    for record, result in results:
        scene, summary = [record.folder, result["date"]], result["summary"]
        for land in result["classes"]:
            yield [*scene, land["code"], land["name"], summary["area_unit"], *(land[state] for state in STATES)]


def _merge_regions(state: State, results: Results) -> None:
    path, wgs84 = state.folder / REGIONS, CRS.from_epsg(4326)
    if not path.exists():
        state.save(replace(record, merged=False) for record, _ in results)
        with replacing(path) as temporary:
            update_regions(temporary, [], wgs84, [], scene="")
    for scene in state.facts.get("removed", ()):
        update_regions(path, [], wgs84, _class_names(results[0][1]) if results else [], scene=scene)
    merged = []
    for record, result in results:
        own = state.folder / record.folder / REGIONS
        if state.records[record.folder].merged or not own.exists():
            continue
        # A scene with no coordinates has no place among the others.
        rows = [row for row in read_regions(own) if row["geometry"]] if result["crs"] else []
        for row in rows:
            outline = shape(transform_geom(result["crs"], wgs84, row["geometry"], precision=8))
            outline = shapely.multipolygons(shapely.get_parts(outline))
            row |= {"geometry": outline, "scene": record.folder, "run": result["run"]}
        update_regions(path, rows, wgs84, _class_names(result), scene=record.folder)
        merged.append(replace(record, merged=True))
    state.save(merged, removed=[])


def _class_names(result: dict[str, Any]) -> list[str]:
    return [land["name"] for land in result["classes"]]


def _index(state: State, results: Results) -> str:
    """Failures, then the latest run's scenes before earlier ones, each by how much is novel and how much unsure."""
    rows = []
    for record, result in results:
        summary, link = result["summary"], quote(record.folder)
        total = summary["area"] or 1
        shares = {name: summary[name] / total for name in STATES}
        rows.append({"name": record.folder, "link": link, "shares": shares, **result})
    rows.sort(key=lambda row: (row["shares"]["novel"], row["shares"]["unsure"]), reverse=True)
    latest = max((row["run"] for row in rows), default="")
    records = [record for _, record in sorted(state.records.items())]
    return render(
        "archive.html",
        title=state.folder.name,
        counts=state.counts(),
        regions=sum(row["summary"]["regions"] for row in rows),
        failed=[record for record in records if record.standing == "failed"],
        held=[record for record in records if record.standing == "pending" and record.cause],
        tables={
            f"Mapped in the run of {latest}": [row for row in rows if row["run"] == latest],
            "Mapped earlier": [row for row in rows if row["run"] != latest],
        },
        area=area_text,
        share=share_text,
        novel_colour=NOVEL_COLOUR,
    )
