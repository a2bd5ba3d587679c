"""The algorithm "Classify scene"."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Any

from qgis import core

from .command import run_rsmap

LAYERS = (  # from the top: title, file, shown at first
    ("Spots to label", "review.gpkg|layername=review", True),
    ("Novel regions", "novel.gpkg|layername=novel_regions", True),
    ("Abstention", "abstain.tif", False),
    ("Novelty", "ood.tif", False),
    ("Confidence", "confidence.tif", False),
    ("Land cover", "class.tif", True),
)


class Classify(core.QgsProcessingAlgorithm):  # type: ignore[misc]
    folder: Path | None = None

    def name(self) -> str:
        return "classify"

    def displayName(self) -> str:
        return "Classify scene"

    def shortHelpString(self) -> str:
        return (
            "Maps land cover, with confidence and novel regions. The ontology is a bundled one, a YAML file, or class "
            "names separated by commas. To correct a map, fill in the class of some spots, choose that layer as the "
            "examples, and run again into the same folder with Replace ticked."
        )

    def createInstance(self) -> Classify:
        return Classify()

    def initAlgorithm(self, config: Any = None) -> None:
        options = core.QgsProcessingParameterString("OPTIONS", "Other options of rsmap classify", optional=True)
        options.setFlags(options.flags() | core.QgsProcessingParameterDefinition.FlagAdvanced)
        for parameter in (
            core.QgsProcessingParameterRasterLayer("SCENE", "Scene"),
            core.QgsProcessingParameterString("ONTOLOGY", "Ontology", "landcover"),
            core.QgsProcessingParameterFeatureSource("EXAMPLES", "Examples", optional=True),
            core.QgsProcessingParameterField("FIELD", "Field with the class", None, "EXAMPLES", optional=True),
            core.QgsProcessingParameterBoolean("OVERWRITE", "Replace an earlier result", False),
            options,
            core.QgsProcessingParameterFolderDestination("FOLDER", "Result folder"),
        ):
            self.addParameter(parameter)
        self.addOutput(core.QgsProcessingOutputRasterLayer("CLASSES", "Land cover"))
        self.addOutput(core.QgsProcessingOutputHtml("REPORT", "Report"))

    def processAlgorithm(self, parameters: dict[str, Any], context: Any, feedback: Any) -> dict[str, str]:
        def text(name: str) -> str:
            return str(self.parameterAsString(parameters, name, context))

        scene = self.parameterAsRasterLayer(parameters, "SCENE", context)
        if scene is None or scene.providerType() != "gdal":
            raise core.QgsProcessingException("the scene must be a raster file; export a web layer to GeoTIFF first")
        folder = Path(text("FOLDER")).absolute()
        arguments = ["classify", "-o", str(folder), f"--ontology={text('ONTOLOGY')}"]
        if (examples := self.parameterAsSource(parameters, "EXAMPLES", context)) is not None:
            layer = self.parameterAsVectorLayer(parameters, "EXAMPLES", context)
            arguments.append(f"--examples={_own_file(layer, examples) or _exported(examples, context)}")
            arguments += [f"--examples-field={text('FIELD')}"] if text("FIELD") else []
        arguments += ["--overwrite"] if self.parameterAsBoolean(parameters, "OVERWRITE", context) else []
        try:
            arguments += shlex.split(text("OPTIONS").replace("\\", "/"))
        except ValueError as cause:
            raise core.QgsProcessingException(f"cannot read the other options: {cause}") from cause
        run_rsmap([*arguments, "--", scene.source()], feedback)
        if feedback.isCanceled():
            return {}
        self.folder = folder
        return {"FOLDER": str(folder), "CLASSES": str(folder / "class.tif"), "REPORT": str(folder / "report.html")}

    def postProcessAlgorithm(self, context: Any, feedback: Any) -> dict[str, str]:
        """QGIS calls this in its main thread, where the project may be changed."""
        if self.folder is not None and context.project() is not None:
            _load(self.folder, context.project())
        return {}


def _own_file(layer: Any, examples: Any) -> str | None:
    """rsmap's own GeoPackages go as they are, since their other layers hold labels of earlier rounds."""
    if layer is None or layer.isModified() or layer.subsetString() or layer.featureCount() != examples.featureCount():
        return None
    path = str(layer.source()).partition("|")[0]
    return path if Path(path).name in ("review.gpkg", "novel.gpkg") else None


def _exported(examples: Any, context: Any) -> str:
    """A copy as QGIS shows it, so that scratch layers, selections and unsaved edits count too."""
    path = str(core.QgsProcessingUtils.generateTempFilename("examples.gpkg"))
    options = core.QgsVectorFileWriter.SaveVectorOptions()
    options.layerOptions = ["FID=exported_fid"]  # unsaved features have no fid of their own yet
    writer = core.QgsVectorFileWriter.create(
        path, examples.fields(), examples.wkbType(), examples.sourceCrs(), context.transformContext(), options
    )
    if writer.hasError() or not all(writer.addFeature(feature) for feature in examples.getFeatures()):
        raise core.QgsProcessingException(f"cannot export the examples: {writer.errorMessage()}")
    return path


def _load(folder: Path, project: Any) -> None:
    """Add the layers as a group. Those of an earlier round are refreshed instead."""
    loaded = {Path(layer.source()): layer for layer in project.mapLayers().values()}
    group = None
    for title, file, shown in LAYERS:
        if (layer := loaded.get(folder / file)) is not None:
            layer.reload()
            layer.loadDefaultStyle()
            layer.triggerRepaint()
            continue
        if group is None:
            group = project.layerTreeRoot().insertGroup(0, folder.name)
        layer = (core.QgsRasterLayer if file.endswith(".tif") else core.QgsVectorLayer)(str(folder / file), title)
        project.addMapLayer(layer, False)
        group.addLayer(layer).setItemVisibilityChecked(shown)
