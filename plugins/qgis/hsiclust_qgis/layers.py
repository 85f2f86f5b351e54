"""From QGIS layers to files that the command reads, and from its results to styled layers."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

from qgis.core import (
    QgsContrastEnhancement,
    QgsMapLayer,
    QgsMultiBandColorRenderer,
    QgsPalettedRasterRenderer,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsRasterMinMaxOrigin,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

RED_GREEN_BLUE = (650, 550, 460)


def is_header(given: object) -> bool:
    """Whether this is the path of an ENVI header, which the command opens though QGIS does not."""
    return isinstance(given, str) and given.lower().endswith(".hdr") and Path(given).is_file()


def raster_path(layer: QgsMapLayer) -> str:
    """The layer's own file. A copy written by QGIS would lose the wavelengths, and resample a rotated scene."""
    if layer.providerType() != "gdal":
        raise QgsProcessingException(f'"{layer.name()}" is not a raster file. Export it as a GeoTIFF first.')
    parts = QgsProviderRegistry.instance().decodeUri("gdal", layer.source())
    return layer.source() if parts.get("layerName") or parts.get("vsiPrefix") else parts["path"]


def export_features(layer: QgsVectorLayer, field: str, selected: bool, context: QgsProcessingContext) -> str:
    """Write the features as QGIS shows them, with filter, joins and unsaved edits, to a temporary GeoPackage."""
    if selected and not layer.selectedFeatureCount():
        raise QgsProcessingException(f'No feature of "{layer.name()}" is selected. Select some, or use them all.')
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = "GPKG"
    options.layerName = "labels"
    options.onlySelectedFeatures = selected
    options.layerOptions = ["FID=hsiclust_fid"]  # a field named fid repeats its values in merged layers
    keys = {*layer.primaryKeyAttributes()} - {layer.fields().lookupField(field)}  # or they would pass for classes
    options.attributes = [index for index in layer.attributeList() if index not in keys]
    # The command's messages name this file.
    path = QgsProcessingUtils.generateTempFilename(re.sub(r"\W+", "_", layer.name())[:40] + ".gpkg")
    failed, message, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(layer, path, context.transformContext(), options)
    if failed != QgsVectorFileWriter.WriterError.NoError:
        raise QgsProcessingException(f'"{layer.name()}" could not be written to {Path(path).parent}: {message}')
    layer.saveNamedStyle(str(Path(path).with_suffix(".qml")))  # the map takes its colours from the layer's categories
    return path


def list_used_classes(layer: QgsRasterLayer) -> None:
    """Drop the colour table's unused entries, black and unnamed, which older versions of QGIS list."""
    renderer = layer.renderer()
    if isinstance(renderer, QgsPalettedRasterRenderer):
        classes = [
            entry
            for entry in renderer.classes()
            if entry.value and (entry.color.name(), entry.label) != ("#000000", str(int(entry.value)))
        ]
        layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes))


def show_composite(layer: QgsRasterLayer, wavelengths: list[float] | None) -> None:
    """Show the bands nearest to red, green and blue, or three far apart, in place of the first three."""
    count = layer.bandCount()
    if count < 3:
        return
    bands = [count, (count + 1) // 2, 1]
    if wavelengths:
        nearest = [
            min((abs(nm - colour), band) for band, nm in enumerate(wavelengths, 1))[1] for colour in RED_GREEN_BLUE
        ]
        bands = nearest if len(set(nearest)) == 3 else bands
    layer.setRenderer(QgsMultiBandColorRenderer(layer.dataProvider(), *bands))
    layer.setContrastEnhancement(
        QgsContrastEnhancement.ContrastEnhancementAlgorithm.StretchToMinimumMaximum,
        QgsRasterMinMaxOrigin.Limits.CumulativeCut,
    )


class Styler(QgsProcessingLayerPostProcessorInterface):
    """Styles a result once QGIS has loaded it."""

    # QGIS keeps only the C++ half of the object, which does nothing once Python has collected the other.
    waiting: list[Styler] = []  # noqa: RUF012

    def __init__(self, style: Callable[[QgsRasterLayer], None]) -> None:
        super().__init__()
        self.style = style
        self.waiting.append(self)

    def postProcessLayer(self, layer: QgsMapLayer, context: QgsProcessingContext, _: QgsProcessingFeedback) -> None:
        self.style(layer)
        layer.triggerRepaint()
