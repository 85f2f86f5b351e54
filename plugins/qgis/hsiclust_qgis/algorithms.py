"""The five algorithms: for each, its help, its options and what it reports."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingFeedback, QgsProcessingOutputNumber, QgsProcessingOutputString, QgsRasterLayer

from .choices import (  # copied in from the package
    CLUSTERING_METHODS,
    LIGHT_CHOICES,
    SELECTION_METHODS,
    SPATIAL_FORMS,
    UNKNOWN_CHOICES,
    summary,
)
from .command import Command
from .layers import show_composite
from .options import Choice, File, FileOutput, Integer, Labels, Layer, OneSwitch, Raster, RasterOutput, Switch, Text

MODELS = "hsiclust models (*.npz)"
BAND_LISTS = "Numbers from 1 or wavelengths: 3,10-20 or 665nm or 450-900nm."

SCENE = Raster("INPUT", "Scene", "A hyperspectral raster, such as GeoTIFF or ENVI.", optional=False, positional=True)
BANDS = Text("BANDS", "Use only these bands", BAND_LISTS)
READING = (
    Layer("VALID_MASK", "Mask", "Use only pixels in these polygons, or where this raster is not 0.", advanced=True),
    Text("NODATA", "No-data value", "For a file that does not declare its own.", advanced=True),
    File("WAVELENGTHS", "Wavelengths file", "One wavelength for each band, for a scene that has none.", advanced=True),
)
FITTING = (
    Text("EXCLUDE", "Leave out these bands", BAND_LISTS, advanced=True),
    *READING,
    Integer("SEED", "Random seed", "The same scene and seed give the same result.", advanced=True, default=0),
)
SPATIAL_SCALE = Integer(
    "SPATIAL_SCALE",
    "Spatial scale in pixels",
    "1 for spectra alone. Unless set, it is chosen from the data.",
    advanced=True,
    minimum=1,
)
CLASS_MAP = File("CLASS_MAP", "Class map", "A CSV file that renames or merges the labels' classes.", advanced=True)
OVERWRITE = Switch("OVERWRITE", "Overwrite existing output files", "Inputs are never overwritten.")
MARGIN = RasterOutput("MARGIN", "Margin", "By how much each pixel's label won.", suffix="margin")
NOVELTY = RasterOutput("NOVELTY", "Novelty", "How unlike anything fitted each pixel is.", suffix="novelty")
UNKNOWN = Choice(
    "UNKNOWN",
    "Pixels unlike anything fitted",
    "mark labels them Unknown, and nearest gives them the nearest label.",
    advanced=True,
    choices=UNKNOWN_CHOICES,
)
SAVE_MODEL = FileOutput("SAVE_MODEL", "Model", "For mapping other scenes with Apply model.", filter=MODELS)
PLOT = FileOutput("PLOT", "Figure", "A picture of the result.", filter="PNG files (*.png);;PDF files (*.pdf)")
REPORT = FileOutput("REPORT", "Accuracy report", "One HTML page.", filter="HTML files (*.html)", default=True)


class SelectBands(Command):
    command = "select-bands"
    title = "Select bands"
    help = (
        "Chooses a few bands that stand for the whole spectrum, without labels.\n"
        "Bad, empty and noise-only bands are left out first. The subset keeps the stored values and the wavelengths. "
        'The log lists the chosen bands; in a model, pass them on to "Use only these bands".'
    )
    options = (
        SCENE,
        Integer("N", "Number of bands", "How many to choose.", optional=False, default=20, minimum=1, flag="-n"),
        Choice(
            "METHOD",
            "Method",
            summary(SELECTION_METHODS),
            choices=tuple(SELECTION_METHODS),
        ),
        BANDS,
        Text("REQUIRE_BANDS", "Always include these bands", BAND_LISTS, advanced=True),
        *FITTING,
        OVERWRITE,
        RasterOutput("OUTPUT", "Band subset", "The chosen bands.", optional=False, suffix="selected bands"),
        PLOT,
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        super().initAlgorithm()
        self.addOutput(QgsProcessingOutputString("SELECTED_BANDS", "Selected bands"))

    @staticmethod
    def style(layer: QgsRasterLayer, result: dict[str, Any]) -> None:
        show_composite(layer, result["wavelengths"])

    def report(self, result: dict[str, Any], feedback: QgsProcessingFeedback) -> dict[str, Any]:
        for index, band in enumerate(result["bands"]):
            wavelength = f", {result['wavelengths'][index]:.0f} nm" if result["wavelengths"] else ""
            votes = f", {result['votes'][index]:.0%} of the votes" if result["votes"] else ""
            feedback.pushInfo(f"Band {band}{wavelength}{votes}")
        return {"SELECTED_BANDS": ",".join(map(str, result["bands"]))}


class Cluster(Command):
    command = "cluster"
    title = "Cluster"
    help = (
        "Maps a scene into clusters of like material, without labels.\n"
        "Clusters count from 1, largest first, and 0 is no data. To tell what each one is, ask for the figure or the "
        "mean spectra. Evaluate can name them from a few labels."
    )
    options = (
        SCENE,
        Text("K", "Number of clusters, or auto", "auto proposes a number.", optional=False, default="auto", flag="-k"),
        Choice("METHOD", "Method", summary(CLUSTERING_METHODS), choices=tuple(CLUSTERING_METHODS)),
        BANDS,
        SPATIAL_SCALE,
        UNKNOWN,
        *FITTING,
        OVERWRITE,
        RasterOutput("OUTPUT", "Cluster map", "Coloured and named.", optional=False, suffix="clusters"),
        MARGIN,
        NOVELTY,
        SAVE_MODEL,
        FileOutput("SPECTRA", "Mean spectra", "Each cluster's spectrum and area.", filter="CSV files (*.csv)"),
        PLOT,
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        super().initAlgorithm()
        self.addOutput(QgsProcessingOutputNumber("CLUSTERS", "Number of clusters"))

    def report(self, result: dict[str, Any], feedback: QgsProcessingFeedback) -> dict[str, Any]:
        feedback.pushInfo(f"{result['k']} clusters. Pixels in each: {', '.join(map(str, result['sizes']))}")
        return {"CLUSTERS": result["k"]}


class Scored(Command):
    """A command that gives an accuracy."""

    scores: tuple[tuple[str, str], ...] = (("OA", "Overall accuracy"), ("AA", "Average accuracy"), ("KAPPA", "Kappa"))

    def initAlgorithm(self, configuration: Any = None) -> None:
        super().initAlgorithm()
        for name, label in self.scores:
            self.addOutput(QgsProcessingOutputNumber(name, label))

    def report(self, result: dict[str, Any], feedback: QgsProcessingFeedback) -> dict[str, Any]:
        for entry in result["per_class"]:
            shares = [entry["producers_accuracy"], entry["users_accuracy"]]
            found, right = ("-" if share is None else f"{share:.3f}" for share in shares)
            feedback.pushInfo(f"{entry['name']}: producer's accuracy {found}, user's {right}, on {entry['n']:,} pixels")
        low, high = result["oa_interval"]
        overall = f"Overall accuracy {result['oa']:.3f} ({low:.3f} to {high:.3f})"
        feedback.pushInfo(f"{overall} on {result['n']:,} pixels, from {result['validation']}")
        return {name: result[name.lower()] for name, _ in self.scores}


class Classify(Scored):
    command = "classify"
    title = "Classify"
    help = (
        "Maps a scene into your classes, from as few as two labelled pixels of each.\n"
        "The training labels are a raster, or polygons or points in any CRS. A scratch layer will do, and the map "
        "takes the colours of its categories.\n"
        "With reference labels, the accuracy is measured on them, less the pixels trained on. Without, it is "
        "cross-validated by leaving out whole polygons or patches."
    )
    options = (
        SCENE,
        Labels("TRAIN", "Training labels", "A raster (0 is unlabelled), polygons or points.", optional=False),
        Labels("REFERENCE", "Reference labels", "Independent labels to measure the accuracy on."),
        BANDS,
        Choice(
            "SPATIAL",
            "Use of neighbours",
            "composite adds their mean to the kernel, joint gives a window one support, none uses spectra alone.",
            advanced=True,
            choices=SPATIAL_FORMS,
        ),
        SPATIAL_SCALE,
        UNKNOWN,
        CLASS_MAP,
        *FITTING,
        OVERWRITE,
        RasterOutput("OUTPUT", "Classified map", "Coloured and named.", optional=False, suffix="classes"),
        MARGIN,
        NOVELTY,
        SAVE_MODEL,
        FileOutput("REPORT", REPORT.label, REPORT.help, filter=REPORT.filter),
        PLOT,
    )

    def report(self, result: dict[str, Any], feedback: QgsProcessingFeedback) -> dict[str, Any]:
        lost = {"outside": "outside the scene", "no_data": "on no data", "contested": "shared with another class"}
        for entry in result["training"]:
            unused = "".join(f", {entry[key]:,} {why}" for key, why in lost.items() if entry[key])
            say = feedback.pushWarning if unused else feedback.pushInfo
            say(f"Training labels of {entry['name']}: {entry['used']:,} used{unused}")
        return super().report(result["accuracy"], feedback) if result["accuracy"] else {}


class Apply(Command):
    command = "apply"
    title = "Apply model"
    help = (
        "Maps a scene with a model that Cluster or Classify saved.\n"
        "Labels mean the same in every scene, so batch mode maps a whole campaign. The scene may be in other light, "
        "in other units or from another sensor. What the model has never seen is labelled Unknown."
    )
    options = (
        File("MODEL", "Model", "Saved by Cluster or Classify.", optional=False, positional=True, filter=MODELS),
        SCENE,
        Choice(
            "LIGHT",
            "Light and units",
            "auto matches them to the model's, and keep uses the values as they are.",
            advanced=True,
            choices=LIGHT_CHOICES,
        ),
        UNKNOWN,
        *READING,
        OVERWRITE,
        RasterOutput("OUTPUT", "Map", "With the model's colours and names.", optional=False, suffix="map"),
        MARGIN,
        NOVELTY,
        PLOT,
    )


class Evaluate(Scored):
    command = "evaluate"
    title = "Evaluate"
    help = (
        "Measures a map's accuracy against reference labels.\n"
        "By default, clusters are paired one to one with classes (match), and classes are compared as they are "
        "(no-match). With majority, each cluster takes its commonest class, and the named map can be saved. "
        "The report holds the confusion matrix and each class's accuracy."
    )
    scores = (*Scored.scores, ("NMI", "Normalised mutual information"), ("ARI", "Adjusted Rand index"))
    options = (
        Raster("INPUT", "Map", "A cluster map or a class map.", optional=False, positional=True),
        Labels("REFERENCE", "Reference labels", "A raster (0 is unlabelled), polygons or points.", optional=False),
        OneSwitch(
            "PAIRING",
            "Pairing of labels with classes",
            "Maps made by hsiclust record what they are. Choose for any other.",
            choices=("as the map records", "match", "no-match", "majority"),
        ),
        CLASS_MAP,
        OVERWRITE,
        REPORT,
        RasterOutput("OUTPUT", "Named map (majority only)", "Clusters merged into their classes.", suffix="named"),
        PLOT,
    )
