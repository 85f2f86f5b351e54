"""Options that several commands share."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import click

from hsiclust.choices import LARGEST_SEED, LIGHT_CHOICES, UNKNOWN_CHOICES, WIDEST_SCALE, Method, summary
from hsiclust.cli.command import Decorator, advanced_option, running_option
from hsiclust.cli.paths import FIGURE, GEOTIFF, HTML, INPUT, OUTPUT

seed = running_option(
    "--seed",
    type=click.IntRange(0, LARGEST_SEED),
    default=0,
    metavar="N",
    help="Seed of the random choices.  [default: 0]",
)
maps = click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path, readable=False),  # the command passes its files to `check_outputs`
    required=True,
    metavar="FILE|FOLDER",
    help="The map (.tif), or a folder for a SCENE_map.tif of each scene.",
)
spatial_scale = click.option(
    "--spatial-scale",
    type=click.IntRange(1, WIDEST_SCALE),
    metavar="PIXELS",
    help="How wide a neighbourhood counts for a pixel's label; 1 for its spectrum alone.  [default: from the data]",
)
device = advanced_option(
    "--device", metavar="NAME", help="Where dctl-ssc learns: cpu, cuda...  [default: cuda if there is one]"
)
overwrite = click.option("--overwrite", is_flag=True, help="Replace outputs that exist. Inputs are never replaced.")
plot = click.option("--plot", type=FIGURE, metavar="FILE", help="Draw the result as .png, .pdf, .svg or .jpg.")
report = click.option("--report", type=HTML, metavar="FILE", help="Write the accuracy as one HTML page.")
margin = click.option("--margin", type=GEOTIFF, metavar="FILE", help="Write by how much each pixel's label won.")
novelty = click.option(
    "--novelty",
    type=GEOTIFF,
    metavar="FILE",
    help="Write how unlike anything fitted each pixel is; above 1 is Unknown.",
)
mosaic = click.option("--mosaic", type=GEOTIFF, metavar="FILE", help="Also write one map of all the scenes.")
save_model = click.option("--save-model", type=OUTPUT, metavar="FILE", help="Save the model (.npz) for `apply`.")
scheduler = running_option("--scheduler", metavar="ADDRESS", help="Map the tiles on this Dask cluster.")
class_map = click.option(
    "--class-map", type=INPUT, metavar="FILE", help="A table that names, renames or merges classes."
)
train_field = click.option("--train-field", metavar="NAME", help="The class column of a vector --train.")
reference_field = click.option("--reference-field", metavar="NAME", help="The class column of a vector --reference.")


def labels(name: str, purpose: str, required: bool = True) -> Decorator:
    """An option that takes one file of labels or several."""
    described = f"{purpose}: a raster, polygons or points. Repeat it to join several files by class name."
    return click.option(name, type=INPUT, required=required, multiple=True, metavar="LABELS", help=described)


def choice(name: str, choices: Collection[str], help: str, declare: Callable[..., Any] = click.option) -> Decorator:
    """An option that takes one of some words, by default the first."""
    kind = click.Choice(list(choices), case_sensitive=False)
    return declare(name, type=kind, default=next(iter(choices)), show_default=True, help=help)


def method(methods: dict[str, Method]) -> Decorator:
    return choice("--method", methods, summary(methods), advanced_option)


light = choice("--light", LIGHT_CHOICES, "Match each scene's light and units to the model's, or keep its values.")
unknown = choice("--unknown", UNKNOWN_CHOICES, "Mark pixels unlike anything fitted as Unknown, or force a label.")
