"""Writing the files of a result that are made anew each time."""

import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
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

    def raster(name: str) -> None:
        (staging / f"{name}.tif").write_bytes(encode_raster(name, result.layers, ontology))

    def text(name: str, content: str) -> None:
        (staging / name).write_text(content, "utf-8")

    with ThreadPoolExecutor(THREADS) as threads:
        tasks = [threads.submit(raster, name) for name in RASTERS]
        viewer = Viewer.of(result)
        tasks += [
            threads.submit(
                lambda: (staging / "imagery.tif").write_bytes(encode_imagery(viewer.backdrop, result.scene))
            ),
            threads.submit(lambda: (staging / "preview.png").write_bytes(preview_png(viewer, areas))),
        ]
        text("report.html", report_html(viewer, areas, run))
        for name in RASTERS:
            text(f"{name}.qml", qml(raster_style(name, ontology)))
        text("class.tif.aux.xml", attribute_table(ontology))
        text("item.json", json.dumps(stac_item(result, run), indent=1))
        areas.write(staging / "areas.csv")
        write_project(staging, folder, result)
        for task in tasks:
            task.result()
