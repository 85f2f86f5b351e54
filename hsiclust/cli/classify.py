"""`hsiclust classify`."""

import logging
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hsiclust.choices import CLASSIFIERS, SPATIAL_FORMS
from hsiclust.cli import options, paths
from hsiclust.cli.command import advanced_option, command, common
from hsiclust.cli.evaluate import print_accuracy, print_counts
from hsiclust.cli.maps import MapOutputs, print_overlaps
from hsiclust.cli.output import print_json
from hsiclust.cli.scene_options import scene_options

if TYPE_CHECKING:
    from hsiclust.scenes.opening import SceneOptions

log = logging.getLogger(__name__)


@command(short_help="Map scenes into classes, from a few labels.")
@click.argument("scenes", metavar="SCENE...", nargs=-1, required=True, type=paths.INPUT)
@options.labels("--train", "Known classes")
@options.train_field
@options.maps
@options.labels("--reference", "Other labels, to score the map on", required=False)
@options.reference_field
@options.class_map
@options.method(CLASSIFIERS)
@options.choice(
    "--spatial",
    SPATIAL_FORMS,
    "How neighbours count: as means beside the spectrum, as a window that is classified as one, or not at all.",
    advanced_option,
)
@options.spatial_scale
@advanced_option(
    "--gamma",
    type=click.FloatRange(0.01, 100),
    metavar="X",
    help="The higher, the more only very similar training pixels count; about 1 is usual.  [default: from the labels]",
)
@options.margin
@options.novelty
@options.mosaic
@options.light
@options.unknown
@options.save_model
@options.plot
@options.report
@scene_options
@options.seed
@options.overwrite
@options.scheduler
@common
def classify(
    scenes: tuple[Path, ...],
    train: tuple[Path, ...],
    reference: tuple[Path, ...],
    output: Path,
    margin: Path | None,
    novelty: Path | None,
    mosaic: Path | None,
    save_model: Path | None,
    plot: Path | None,
    report: Path | None,
    reading: "SceneOptions",
    overwrite: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Map scenes into the classes of the --train labels.

    The accuracy is on --reference, or else by cross-validation that leaves out whole polygons or regions. Several
    scenes get one model, from labels that lie in any of them. Their --plot, --margin and --novelty are then written
    once a scene, with SCENE_ before the file's name.
    """
    from hsiclust.mapping.classification.classify import classify as classify_scenes

    outputs = MapOutputs(scenes, output, mosaic, margin=margin, novelty=novelty, plot=None if reference else plot)
    results = classify_scenes(outputs.open(reading, settings), train, reference or None, **settings)
    result = results[0]
    accuracy, chosen = result.accuracy, result.settings
    with paths.writing(result.files):
        outputs.write(results, overwrite)
        if save_model:
            result.model.save(save_model, overwrite)
        if plot and reference:
            paths.save_figure(accuracy.plot(), plot, overwrite)
        if report:
            accuracy.write_report(report, overwrite)
    summary = outputs.summary(results)
    if as_json:
        for note in accuracy.notes:
            log.info("%s", note)
        training = [asdict(count) for count in result.training]
        return print_json(summary | {"settings": chosen, "training": training, "accuracy": accuracy.to_dict()})
    print_counts(result.training, "Training labels")
    width = chosen["spatial_scale"]
    context = f"at a spatial scale of {width} pixels" if width > 1 else "from spectra alone"
    log.debug("Settings: %s", chosen)
    print_overlaps(summary["overlaps"])
    unknown = f"; {summary['unknown']:,} pixels are Unknown" if summary["unknown"] else ""
    click.echo(f"\nClassified {context}{unknown}\n")
    print_accuracy(accuracy)
