"""The kinds of option. Each declares a Processing parameter, and turns its value into command-line arguments.

A parameter is named after its option: SPATIAL_SCALE is --spatial-scale. One left empty is not passed on, so the
defaults are the command line's.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from qgis.core import (
    Qgis,
    QgsMapLayer,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMapLayer,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
    QgsVectorLayer,
)

from .layers import export_features, is_header, raster_path

if Qgis.QGIS_VERSION_INT >= 33600:
    ADVANCED = Qgis.ProcessingParameterFlag.Advanced
    LABEL_LAYERS = [Qgis.ProcessingSourceType.Raster, Qgis.ProcessingSourceType.VectorAnyGeometry]
else:
    ADVANCED = QgsProcessingParameterDefinition.Flag.FlagAdvanced
    LABEL_LAYERS = [QgsProcessing.SourceType.TypeRaster, QgsProcessing.SourceType.TypeVectorAnyGeometry]


@dataclass
class Call:
    """One run of an algorithm, from which the options read their values."""

    algorithm: QgsProcessingAlgorithm
    parameters: dict[str, Any]
    context: QgsProcessingContext

    def get(self, kind: str, name: str) -> Any:
        """The value of a parameter, by `QgsProcessingAlgorithm.parameterAs<kind>`."""
        return getattr(self.algorithm, f"parameterAs{kind}")(self.parameters, name, self.context)


@dataclass
class Text:
    name: str
    label: str
    help: str
    optional: bool = True
    advanced: bool = False
    positional: bool = False
    default: Any = None
    flag: str = ""

    def __post_init__(self) -> None:
        self.flag = self.flag or "--" + self.name.lower().replace("_", "-")

    def declare(self, algorithm: QgsProcessingAlgorithm) -> None:
        parameter = self.parameter()
        parameter.setHelp(self.help)
        if self.advanced:
            parameter.setFlags(parameter.flags() | ADVANCED)
        algorithm.addParameter(parameter)

    def parameter(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterString(self.name, self.label, self.default, optional=self.optional)

    def value(self, call: Call) -> str:
        return call.get("String", self.name).strip()

    def arguments(self, call: Call) -> list[str]:
        value = self.value(call)
        if not value:
            return []
        if self.positional:
            return [value]
        return [f"{self.flag}={value}"] if self.flag.startswith("--") else [self.flag, value]


@dataclass
class Integer(Text):
    minimum: int = 0

    def parameter(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterNumber(
            self.name, self.label, defaultValue=self.default, optional=self.optional, minValue=self.minimum
        )

    def value(self, call: Call) -> str:
        return super().value(call) and str(call.get("Int", self.name))


class Switch(Text):
    def parameter(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterBoolean(self.name, self.label, False)

    def arguments(self, call: Call) -> list[str]:
        return [self.flag] if call.get("Boolean", self.name) else []


@dataclass
class Choice(Text):
    """One of the command's own words. The first is the default."""

    choices: tuple[str, ...] = ()

    def parameter(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterEnum(self.name, self.label, list(self.choices), defaultValue=0)

    def value(self, call: Call) -> str:
        return self.choices[call.get("Enum", self.name)]


class OneSwitch(Choice):
    """Switches that exclude each other. The first choice is none of them."""

    def arguments(self, call: Call) -> list[str]:
        value = self.value(call)
        return [] if value == self.choices[0] else [f"--{value}"]


@dataclass
class File(Text):
    filter: str = "All files (*.*)"

    def parameter(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterFile(self.name, self.label, optional=self.optional, fileFilter=self.filter)

    def value(self, call: Call) -> str:
        return call.get("File", self.name)


class Raster(Text):
    def parameter(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterRasterLayer(self.name, self.label, optional=self.optional)

    def value(self, call: Call) -> str:
        given = call.parameters.get(self.name)
        if is_header(given):
            return str(given)
        layer = call.get("Layer" if isinstance(self, Layer) else "RasterLayer", self.name)
        if layer is None and (given or not self.optional):
            raise QgsProcessingException(f"{self.label}: QGIS cannot open {given} as a layer.")
        return "" if layer is None else self.path(layer, call)

    def path(self, layer: QgsMapLayer, call: Call) -> str:
        return raster_path(layer)


class Layer(Raster):
    """A raster or vector layer."""

    def parameter(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterMapLayer(self.name, self.label, optional=self.optional, types=LABEL_LAYERS)

    def path(self, layer: QgsMapLayer, call: Call) -> str:
        if isinstance(layer, QgsVectorLayer):
            field, selected = call.get("String", f"{self.name}_FIELD"), call.get("Boolean", f"{self.name}_SELECTED")
            return export_features(layer, field, selected, call.context)
        return raster_path(layer)


class Labels(Layer):
    """With it come NAME_FIELD and NAME_SELECTED, which apply to a vector."""

    def declare(self, algorithm: QgsProcessingAlgorithm) -> None:
        super().declare(algorithm)
        noun = self.label.split()[0]
        field = QgsProcessingParameterField(
            f"{self.name}_FIELD", f"{noun} class field", parentLayerParameterName=self.name, optional=True
        )
        field.setHelp("The field of a vector layer that holds the class. Needed only when several could.")
        algorithm.addParameter(field)
        selected = Switch(f"{self.name}_SELECTED", f"Selected {noun.lower()} features only", "For a vector layer.")
        selected.declare(algorithm)

    def arguments(self, call: Call) -> list[str]:
        field = call.get("String", f"{self.name}_FIELD")
        has_field = field and isinstance(call.get("Layer", self.name), QgsVectorLayer)
        return super().arguments(call) + ([f"{self.flag}-field={field}"] if has_field else [])


@dataclass
class FileOutput(File):
    def parameter(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterFileDestination(
            self.name, self.label, self.filter, optional=self.optional, createByDefault=self.default is True
        )

    def value(self, call: Call) -> str:
        return call.get("FileOutput", self.name)


@dataclass
class RasterOutput(FileOutput):
    suffix: str = ""
    """What follows the input's name in the name of the loaded layer."""

    def parameter(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterRasterDestination(
            self.name, self.label, optional=self.optional, createByDefault=not self.optional
        )

    def value(self, call: Call) -> str:
        return call.get("OutputLayer", self.name)
