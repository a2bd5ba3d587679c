"""Writing the files of a result that are made anew each time."""

import json
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from rsmap.outputs.areas import Areas
from rsmap.outputs.preview import preview_png
from rsmap.outputs.qgis.project import write_project
from rsmap.outputs.qgis.styles import attribute_table, qml, raster_style
from rsmap.outputs.rasters import RASTERS, encode_imagery, encode_raster
from rsmap.outputs.report import report_html
from rsmap.outputs.result import MapResult
from rsmap.outputs.stac import stac_item
from rsmap.outputs.view import Viewer

THREADS = 3  # GDAL and Pillow compress without the GIL; each raster in flight costs a copy of itself


def write_contents(staging: Path, folder: Path, result: MapResult, areas: Areas, run: Mapping[str, Any]) -> None:
    """All but the GeoPackages and run.json. They are written to `staging` and meant for `folder`."""
    ontology = result.ontology

    def binary(name: str, encode: Callable[..., bytes], *arguments: object) -> Future[int]:
        return threads.submit(lambda: (staging / name).write_bytes(encode(*arguments)))

    def text(name: str, content: str) -> None:
        (staging / name).write_text(content, "utf-8")

    with ThreadPoolExecutor(THREADS) as threads:
        tasks = [binary(f"{name}.tif", encode_raster, name, result.layers, ontology) for name in RASTERS]
        viewer = Viewer.of(result)
        tasks.append(binary("imagery.tif", encode_imagery, viewer.backdrop, result.scene))
        tasks.append(binary("preview.png", preview_png, viewer, areas))
        text("report.html", report_html(viewer, areas, run))
        for name in RASTERS:
            text(f"{name}.qml", qml(raster_style(name, ontology)))
        text("class.tif.aux.xml", attribute_table(ontology))
        text("item.json", json.dumps(stac_item(result, run), indent=1))
        areas.write(staging / "areas.csv")
        write_project(staging, folder, result)
        for task in tasks:
            task.result()
