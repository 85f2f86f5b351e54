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
from hsiclust.cli.output import print_json
from hsiclust.cli.scene_options import scene_options

if TYPE_CHECKING:
    from hsiclust.scenes.opening import SceneOptions

log = logging.getLogger(__name__)


@command(short_help="Map a scene into classes, from a few labels.")
@click.argument("scene", type=paths.INPUT)
@options.labels("--train", "Known classes")
@options.train_field
@click.option("-o", "--output", type=paths.GEOTIFF, required=True, metavar="FILE", help="The map (.tif).")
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
@options.save_model
@options.plot
@options.report
@scene_options
@options.seed
@options.overwrite
@options.scheduler
@common
def classify(
    scene: Path,
    train: tuple[Path, ...],
    reference: tuple[Path, ...],
    output: Path,
    margin: Path | None,
    save_model: Path | None,
    plot: Path | None,
    report: Path | None,
    reading: "SceneOptions",
    overwrite: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Map SCENE into the classes of the --train labels.

    The accuracy is on --reference, or else by cross-validation that leaves out whole polygons or regions.
    """
    from hsiclust.mapping.classification.classify import classify as classify_scene

    result = classify_scene(reading.open(scene), train, reference or None, **settings)
    accuracy, chosen = result.accuracy, result.settings
    with paths.writing(result.files):
        result.write(output, overwrite)
        if margin:
            result.write_margin(margin, overwrite)
        if save_model:
            result.model.save(save_model, overwrite)
        if plot:
            paths.save_figure(accuracy.plot() if reference else result.plot(), plot, overwrite)
        if report:
            accuracy.write_report(report, overwrite)
    if as_json:
        for note in accuracy.notes:
            log.info("%s", note)
        training = [asdict(count) for count in result.training]
        summary = {
            "output": output,
            "settings": chosen,
            "sizes": result.sizes,
            "masked": result.masked,
            "training": training,
        }
        return print_json(summary | {"accuracy": accuracy.to_dict()})
    print_counts(result.training, "Training labels")
    width = chosen["spatial_scale"]
    context = f"at a spatial scale of {width} pixels" if width > 1 else "from spectra alone"
    log.debug("Settings: %s", chosen)
    click.echo(f"\nClassified {context}\n")
    print_accuracy(accuracy)
