"""What a user does inside QGIS. Run by QGIS's own Python with a function's name, it prints that function's result."""

import json
import os
import sys
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsCategorizedSymbolRenderer,
    QgsFeature,
    QgsFillSymbol,
    QgsGeometry,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
    QgsProcessingParameterRasterLayer,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
    QgsRendererCategory,
    QgsSettings,
    QgsVectorLayer,
)
from qgis.core import QgsProcessingModelChildParameterSource as Source
from qgis.PyQt.QtCore import QSettings


def open_scene(path):
    return QgsProject.instance().addMapLayer(QgsRasterLayer(path, "Forêt"))


def loaded(path):
    (layer,) = [layer for layer in QgsProject.instance().mapLayers().values() if layer.source() == path]
    return layer


def legend(layer):
    return [[entry.value, entry.label, entry.color.name()] for entry in layer.renderer().classes()]


def failure(algorithm, parameters, **keywords):
    try:
        processing.run(algorithm, parameters, **keywords)
    except QgsProcessingException as error:
        return str(error)


def choices():
    """The words that each algorithm offers for each of its options."""
    return {
        algorithm.command: {option.flag: option.choices for option in algorithm.options if hasattr(option, "choices")}
        for algorithm in QgsApplication.processingRegistry().providerById("hsiclust").algorithms()
    }


def scratch_layer(crs, squares):
    """A layer in memory whose features are still unsaved edits. Its `fid` repeats, as after a merge."""
    layer = QgsVectorLayer("Polygon?field=fid:integer&field=cover:string&field=note:string", "Échantillons", "memory")
    layer.setCrs(crs)
    QgsProject.instance().addMapLayer(layer)
    layer.startEditing()
    for name, corners in squares:
        feature = QgsFeature(layer.fields())
        feature.setAttributes([1, name, "seen"])
        feature.setGeometry(QgsGeometry.fromRect(QgsRectangle(*corners)))
        layer.addFeature(feature)
    categories = [QgsRendererCategory("eau", QgsFillSymbol.createSimple({"color": "#0011ee"}), "eau")]
    layer.setRenderer(QgsCategorizedSymbolRenderer("cover", categories))
    return layer


def load_results(scene):
    parameters = {"INPUT": open_scene(scene), "OUTPUT": "TEMPORARY_OUTPUT"}
    clusters = loaded(processing.runAndLoadResults("hsiclust:cluster", parameters | {"K": 4})["OUTPUT"])
    chosen = parameters | {"N": 4, "BANDS": "1-4"}
    subset = loaded(processing.runAndLoadResults("hsiclust:select-bands", chosen)["OUTPUT"])
    renderer = subset.renderer()
    return {
        "names": [clusters.name(), subset.name()],
        "legend": legend(clusters),
        "composite": [renderer.redBand(), renderer.greenBand(), renderer.blueBand()],
    }


def classify_from_scratch(scene, output):
    """Draw two squares in each corner of the scene, and train on those of three corners."""
    scene = open_scene(scene)
    extent, pixel = scene.extent(), scene.rasterUnitsPerPixelX()
    squares = []
    for name, (row, column) in {"blé": (2, 2), "eau": (2, 32), "pré": (28, 2), "unselected": (28, 32)}.items():
        for shift in 0, 6:
            left, top = extent.xMinimum() + (column + shift) * pixel, extent.yMaximum() - row * pixel
            squares.append((name, (left, top - 4 * pixel, left + 4 * pixel, top)))
    layer = scratch_layer(scene.crs(), squares)
    parameters = {"INPUT": scene, "TRAIN": layer, "TRAIN_FIELD": "cover", "TRAIN_SELECTED": True, "OUTPUT": output}
    none_selected = failure("hsiclust:classify", parameters)
    layer.selectByExpression("cover != 'unselected'")
    result = processing.runAndLoadResults("hsiclust:classify", parameters)
    return {"none_selected": none_selected, "legend": legend(loaded(result["OUTPUT"]))}


def cancel(scene, output):
    feedback, steps = QgsProcessingFeedback(), []
    feedback.progressChanged.connect(lambda percent: (steps.append(percent), feedback.cancel()))
    message = failure("hsiclust:cluster", {"INPUT": scene, "K": 4, "OUTPUT": output}, feedback=feedback)
    return {"message": message, "steps": steps}


def choose_executable(scene, executable):
    from processing.core.ProcessingConfig import ProcessingConfig

    ProcessingConfig.setSettingValue("HSICLUST_EXECUTABLE", executable)
    QgsSettings().sync()
    return failure("hsiclust:select-bands", {"INPUT": scene, "N": 3, "OUTPUT": "TEMPORARY_OUTPUT"})


def save_model(path):
    """The modeller's file for: select bands, then cluster on them."""
    model = QgsProcessingModelAlgorithm("Select and cluster")
    model.addModelParameter(QgsProcessingParameterRasterLayer("SCENE"), QgsProcessingModelParameter("SCENE"))
    scene = Source.fromModelParameter("SCENE")
    steps = {
        "select-bands": {"INPUT": scene, "N": Source.fromStaticValue(5)},
        "cluster": {
            "INPUT": scene,
            "K": Source.fromStaticValue("4"),
            "BANDS": Source.fromChildOutput("select-bands", "SELECTED_BANDS"),
        },
    }
    for name, sources in steps.items():
        child = QgsProcessingModelChildAlgorithm(f"hsiclust:{name}")
        child.setChildId(name)
        for parameter, source in sources.items():
            child.addParameterSources(parameter, [source])
        output = QgsProcessingModelOutput(name)
        output.setChildId(name)
        output.setChildOutputName("OUTPUT")
        child.setModelOutputs({name: output} if name == "cluster" else {})
        model.addChildAlgorithm(child)
    model.updateDestinationParameters()
    return model.toFile(path)


if __name__ == "__main__":
    profile = Path(os.environ["QGIS_CUSTOM_CONFIG_PATH"], "profiles", "default")
    # As QGIS does at its start. Otherwise the settings would be written to the developer's home.
    QgsApplication.setOrganizationName("QGIS")
    QgsApplication.setApplicationName(f"QGIS{Qgis.QGIS_VERSION_INT // 10000}")
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(profile))
    application = QgsApplication([], True, str(profile))
    application.initQgis()
    sys.path += [str(Path(application.pkgDataPath(), "python", "plugins")), str(profile / "python" / "plugins")]
    import hsiclust_qgis
    import processing

    plugin = hsiclust_qgis.classFactory(None)
    plugin.initGui()
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])), flush=True)
    os._exit(0)  # QGIS can crash while Python tears down layers that are being edited
