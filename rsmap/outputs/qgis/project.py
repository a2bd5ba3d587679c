"""map.qgz: every layer, styled, over the imagery."""

import os
import zipfile
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from rsmap.outputs.markup import render
from rsmap.outputs.novel import REGIONS, REVIEWED, review_choices
from rsmap.outputs.qgis.styles import QGIS_VERSION, label_style, raster_style, region_style
from rsmap.outputs.rasters import RASTERS
from rsmap.outputs.result import BACKDROP_SIDE, MapResult, scene_outline
from rsmap.outputs.review import AREAS, POINTS
from rsmap.scene import Scene


@dataclass(frozen=True)
class MapLayer:
    title: str
    source: str
    style: Markup
    shown: bool = True

    @property
    def provider(self) -> str:
        return "ogr" if "|layername=" in self.source else "gdal"


def write_project(staging: Path, folder: Path, result: MapResult) -> None:
    """Write into `staging` a project whose paths hold once it lies in `folder`."""
    ontology, scene = result.ontology, result.scene
    choices = review_choices(ontology.names, [region.suggested_name for region in result.regions])
    # QGIS offers a file's mask as one more band, but not if it has to turn the file north up first.
    alpha = 4 if scene.transform.b == scene.transform.d == 0 and scene.transform.e < 0 else -1
    layers = [
        MapLayer("Spots to label", f"./review.gpkg|layername={POINTS.name}", label_style(ontology, POINTS.geometry)),
        MapLayer("Labelled areas", f"./review.gpkg|layername={AREAS.name}", label_style(ontology, AREAS.geometry)),
        MapLayer("Novel regions", f"./novel.gpkg|layername={REGIONS.name}", region_style(choices)),
        MapLayer("Reviewed regions", f"./novel.gpkg|layername={REVIEWED.name}", region_style(choices, False), False),
        *(
            MapLayer(RASTERS[name], f"./{name}.tif", raster_style(name, ontology), shown=name == "class")
            for name in ("abstain", "ood", "confidence", "top3", "class")
        ),
        *_source_layer(staging, folder, scene),
        MapLayer("Imagery as read", "./imagery.tif", _stretch((1, 2, 3), (0,), (255,), alpha)),
    ]
    extent = dict(zip(("xmin", "ymin", "xmax", "ymax"), scene_outline(scene).bounds, strict=True))
    title = "".join(filter(str.isprintable, scene.name))  # XML cannot hold every character that a file name can
    text = render("project.xml", version=QGIS_VERSION, title=title, crs=scene.crs, extent=extent, layers=layers)
    with zipfile.ZipFile(staging / "map.qgz", "w") as archive:
        archive.writestr(zipfile.ZipInfo("map.qgs"), text, zipfile.ZIP_DEFLATED)


def _source_layer(staging: Path, folder: Path, scene: Scene) -> list[MapLayer]:
    """The scene's own files, where they are local and show more than imagery.tif does."""
    parts = scene.imagery.layers
    if max(scene.shape) <= BACKDROP_SIDE or not all(os.path.isfile(part.raster.path) for part in parts):  # noqa: PTH113
        return []
    bands = [(_relative(part.raster.path, folder), index) for part in parts for index in part.indexes]
    source, indexes = bands[0][0], tuple(index for _, index in bands)
    if len(parts) > 1:
        frame = parts[0].raster.frame
        if any(part.raster.frame != frame or part.raster.warped for part in parts):
            return []
        stack = [(*band, nodata) for band, nodata in zip(bands, scene.imagery.nodata, strict=True)]
        (staging / "source.vrt").write_text(render("source.vrt", frame=frame, bands=stack), "utf-8")
        source, indexes = "./source.vrt", (1, 2, 3)
    return [MapLayer("Source imagery", source, _stretch(indexes, scene.tone.black, scene.tone.white))]


def _relative(path: str, folder: Path) -> str:
    file, folder = Path(path).resolve(), folder.resolve()
    if file.anchor != folder.anchor:  # another drive
        return file.as_posix()
    return "./" + Path(os.path.relpath(file, folder)).as_posix()


def _stretch(bands: tuple[int, ...], black: tuple[float, ...], white: tuple[float, ...], alpha: int = -1) -> Markup:
    """A single value serves all three colours."""
    return render("imagery.xml", bands=bands * 3, black=black * 3, white=white * 3, alpha=alpha)
