"""`hsiclust classify`."""

import logging
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from hsiclust.choices import SPATIAL_FORMS
from hsiclust.cli import options
from hsiclust.cli.evaluate import print_accuracy, print_counts
from hsiclust.cli.output import print_json

log = logging.getLogger(__name__)


@click.command(short_help="Map a scene into classes, from a few labels.")
@click.argument("scene", type=options.INPUT)
@click.option("--train", type=options.INPUT, required=True, metavar="LABELS", help="A raster, polygons or points.")
@options.train_field
@click.option("-o", "--output", type=options.GEOTIFF, required=True, metavar="FILE", help="The map (.tif).")
@click.option("--reference", type=options.INPUT, metavar="LABELS", help="Score on these, less any training pixel.")
@options.reference_field
@options.class_map
@options.choice(
    "--spatial",
    SPATIAL_FORMS,
    "Add neighbourhood means to the kernel, give a window's pixels one support, or use spectra only.",
)
@options.spatial_scale
@click.option(
    "--gamma",
    type=click.FloatRange(0.01, 100),
    metavar="X",
    help="How narrow the kernel is; about 1 is usual.  [default: from the labels]",
)
@options.margin
@options.save_model
@options.plot
@options.report
@options.scene_options
@options.seed
@options.overwrite
@options.scheduler
@options.common
def classify(
    scene: Path,
    train: Path,
    output: Path,
    margin: Path | None,
    save_model: Path | None,
    plot: Path | None,
    report: Path | None,
    opener: options.Opener,
    overwrite: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Map SCENE into the classes of the --train labels, with KSRC.

    The accuracy is on --reference, or else by cross-validation that leaves out whole polygons or patches.
    """
    from hsiclust.mapping.classification import classify as validation

    result = validation.classify(opener(scene), train, **settings)
    accuracy, chosen = result.accuracy, result.settings
    result.write(output, overwrite)
    if margin:
        result.write_margin(margin, overwrite)
    if save_model:
        result.model.save(save_model, overwrite)
    if plot:
        options.save_figure(accuracy.plot() if settings["reference"] else result.plot(), plot, overwrite)
    if report:
        accuracy.write_report(report, overwrite)
    if as_json:
        for note in accuracy.notes:
            log.info("%s", note)
        training = [asdict(count) for count in result.training]
        summary = {"output": output, "settings": chosen, "sizes": result.sizes, "training": training}
        return print_json(summary | {"accuracy": accuracy.to_dict()})
    print_counts(result.training, "Training labels")
    width = chosen["spatial_scale"]
    context = f"spatial scale {width} pixels" if width > 1 else "spectra alone"
    click.echo(f"\nKSRC on {chosen['atoms']:,} training pixels: {context}; gamma {chosen['gamma']:g}\n")
    print_accuracy(accuracy)
