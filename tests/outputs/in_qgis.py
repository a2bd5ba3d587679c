"""Run by test_qgis.py in the system's Python, which has QGIS. Prints what it sees as JSON."""

import json
import os
import sys
from pathlib import Path

from qgis import core, utils
from qgis.PyQt.QtCore import QSettings, QSize


def describe(layer):
    renderer = layer.renderer()
    seen = {"valid": layer.isValid(), "renderer": renderer and renderer.type(), "crs": layer.crs().authid()}
    if seen["renderer"] == "paletted":
        seen["classes"] = [[one.value, one.label, one.color.name(), one.color.alpha()] for one in renderer.classes()]
    if isinstance(layer, core.QgsVectorLayer):
        lists = (field.editorWidgetSetup().config().get("map", []) for field in layer.fields())
        seen["choices"] = [name for entries in lists for entry in entries for name in entry]
        label = core.QgsExpression(layer.labeling().settings().fieldName if layer.labelsEnabled() else "NULL")
        contexts = (
            core.QgsExpressionContextUtils.createFeatureBasedContext(f, f.fields()) for f in layer.getFeatures()
        )
        seen["labels"] = [label.evaluate(context) for context in contexts]
    return seen


def draw(project, layers, path):
    settings = core.QgsMapSettings()
    settings.setLayers(layers)
    settings.setDestinationCrs(project.crs())
    settings.setOutputSize(QSize(900, 600))
    settings.setExtent(project.viewSettings().defaultViewExtent())
    job = core.QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    job.renderedImage().save(path)


def look(folder):
    project = core.QgsProject.instance()
    project.read(f"{folder}/map.qgz")
    draw(project, project.layerTreeRoot().checkedLayers(), f"{folder}/all.png")
    draw(project, project.mapLayersByName("Source imagery"), f"{folder}/source.png")
    draw(project, project.mapLayersByName("Imagery as read"), f"{folder}/imagery.png")
    alone = [
        core.QgsRasterLayer(f"{folder}/{name}.tif", name) for name in ("class", "confidence", "abstain", "ood", "top3")
    ]
    for file, name in (("novel", "novel_regions"), ("review", "review")):
        alone.append(core.QgsVectorLayer(f"{folder}/{file}.gpkg|layername={name}", name))
    from osgeo import gdal

    raster = gdal.Open(f"{folder}/class.tif")
    table = raster.GetRasterBand(1).GetDefaultRAT()
    return {
        "project": {layer.name(): describe(layer) for layer in project.mapLayers().values()},
        "alone": {layer.name(): describe(layer) for layer in alone},
        "attributes": [table.GetValueAsString(row, 1) for row in range(table.GetRowCount())],
    }


def classify(parameters, cancel=False):
    feedback, context, steps = core.QgsProcessingFeedback(), core.QgsProcessingContext(), []
    context.setProject(core.QgsProject.instance())
    feedback.progressChanged.connect(feedback.cancel if cancel else steps.append)
    algorithm = core.QgsApplication.processingRegistry().algorithmById("rsmap:classify")
    results, done = algorithm.run(parameters, context, feedback)
    return {"done": done, "results": results, "progress": steps, "log": feedback.textLog()}


def plugin(profile, scene, folder, options):
    before = set(sys.modules)
    utils.plugin_paths.append(f"{profile}/python/plugins")
    sys.path.append(f"{profile}/python/plugins")
    utils.updateAvailablePlugins()
    assert utils.loadPlugin("rsmap_qgis")
    assert utils.startProcessingPlugin("rsmap_qgis")
    raster = core.QgsRasterLayer(scene)
    examples = core.QgsVectorLayer(f"Point?crs={raster.crs().authid()}&field=kind:string", "clicks", "memory")
    examples.startEditing()  # never saved
    click = core.QgsFeature(examples.fields())
    click.setGeometry(core.QgsGeometry.fromPointXY(raster.extent().center()))
    click["kind"] = "water"
    examples.addFeature(click)
    core.QgsProject.instance().addMapLayer(examples, False)
    given = {"SCENE": raster, "FOLDER": folder, "OPTIONS": options}
    seen = {
        "mapped": classify(given | {"EXAMPLES": examples, "FIELD": "kind", "ONTOLOGY": "water,forest"}),
        "loaded": {layer.name(): describe(layer) for layer in core.QgsProject.instance().layerTreeRoot().layerOrder()},
        "refused": classify(given | {"OPTIONS": "--no-such-option"}),
        "imported": sorted({name.partition(".")[0] for name in set(sys.modules) - before}),
        "enabled": QSettings(f"{profile}/QGIS/QGIS3.ini", QSettings.IniFormat).value("PythonPlugins/rsmap_qgis"),
    }

    def stand_in(code):
        Path(f"{profile}/python/plugins/rsmap_qgis/command.json").write_text(json.dumps([sys.executable, "-c", code]))

    stand_in("import sys; print(sys.argv)")
    spots = core.QgsProject.instance().mapLayersByName("Spots to label")
    seen["again"] = classify(given | {"EXAMPLES": spots[0] if spots else None, "OVERWRITE": True})
    seen["layers"] = len(core.QgsProject.instance().layerTreeRoot().layerOrder())
    stand_in("import time; print('encode 10%'); time.sleep(3600)")
    return seen | {"cancelled": classify(given, cancel=True)}


if __name__ == "__main__":
    application = core.QgsApplication([], False)
    application.initQgis()
    print(json.dumps({"look": look, "plugin": plugin}[sys.argv[1]](*sys.argv[2:])), flush=True)
    os._exit(0)  # QGIS may crash while Python takes it apart
