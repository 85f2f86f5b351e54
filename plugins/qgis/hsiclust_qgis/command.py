"""What the algorithms share: a list of options becomes a dialog, a command line, and named, styled results."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsRasterLayer,
)
from qgis.PyQt.QtGui import QIcon

from .layers import Styler, is_header, list_used_classes
from .options import Call, FileOutput, RasterOutput, Text
from .runner import run


class Command(QgsProcessingAlgorithm):
    command: str
    title: str
    help: str
    options: Sequence[Text]

    def name(self) -> str:
        return self.command

    def displayName(self) -> str:
        return self.title

    def shortHelpString(self) -> str:
        return self.help

    def tags(self) -> list[str]:
        return ["hyperspectral", "spectral", "raster"]

    def icon(self) -> QIcon:
        return self.provider().icon()

    def createInstance(self) -> Command:
        return type(self)()

    def initAlgorithm(self, configuration: Any = None) -> None:
        for option in self.options:
            option.declare(self)

    def checkParameterValues(self, parameters: dict[str, Any], context: QgsProcessingContext) -> tuple[bool, str]:
        if not any(map(is_header, parameters.values())):
            return super().checkParameterValues(parameters, context)
        for parameter in self.parameterDefinitions():
            given = parameters.get(parameter.name())
            if not is_header(given) and not parameter.checkValueIsAcceptable(given, context):
                return False, f"Incorrect parameter value for {parameter.name()}"
        return True, ""

    def prepareAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        """Read the layers here, on the thread that owns them."""
        call = Call(self, parameters, context)
        inputs = [option for option in self.options if not isinstance(option, FileOutput)]
        self.refusal = ""
        try:
            self.arguments = [argument for option in inputs for argument in option.arguments(call)]
            scene = call.get("RasterLayer", "INPUT")
            self.input_name = Path(parameters["INPUT"]).stem if scene is None else scene.name()
        except QgsProcessingException as error:
            self.refusal = str(error)  # raised from here, it would reach scripts and models without its message
        return True

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        if self.refusal:
            raise QgsProcessingException(self.refusal)
        call = Call(self, parameters, context)
        # Each output is read once, as every reading of a temporary one makes a new path.
        outputs = [(option, option.value(call)) for option in self.options if isinstance(option, FileOutput)]
        outputs = [(option, path) for option, path in outputs if path]
        try:
            result = run([self.command, *self.arguments, *(f"{o.flag}={path}" for o, path in outputs)], feedback)
        except QgsProcessingException as error:
            raise QgsProcessingException(self.explained(str(error))) from None
        for option, path in outputs:
            if isinstance(option, RasterOutput) and context.willLoadLayerOnCompletion(path):
                details = context.layerToLoadOnCompletionDetails(path)
                if details.name in ("", option.label):  # a model or a script may have named it
                    details.name = f"{self.input_name} {option.suffix}"
                if option.name == "OUTPUT":
                    details.setPostProcessor(Styler(lambda layer: self.style(layer, result)))
        return {option.name: path for option, path in outputs} | self.report(result, feedback)

    def explained(self, message: str) -> str:
        """The command's message, and where the dialog has each option that it names."""
        flags = dict.fromkeys(re.findall(r"--([a-z][a-z-]+)", message))
        found = {flag: self.parameterDefinition(flag.upper().replace("-", "_")) for flag in flags}
        hints = [f'Here, --{flag} is "{its.description()}" ({its.name()}).' for flag, its in found.items() if its]
        return "\n".join([message, *hints])

    @staticmethod
    def style(layer: QgsRasterLayer, result: dict[str, Any]) -> None:
        list_used_classes(layer)

    def report(self, result: dict[str, Any], feedback: QgsProcessingFeedback) -> dict[str, Any]:
        """Log the command's result, and return the outputs that are not files."""
        return {}
