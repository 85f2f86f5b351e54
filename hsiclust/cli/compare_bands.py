"""`hsiclust compare-bands`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hsiclust.choices import MOST_DRAWS, SELECTION_METHODS
from hsiclust.cli import options, paths
from hsiclust.cli.command import advanced_option, command, common
from hsiclust.cli.output import print_json, print_table
from hsiclust.cli.scene_options import scene_options
from hsiclust.spectra.sensors import SENSORS

if TYPE_CHECKING:
    from hsiclust.scenes.opening import SceneOptions


class _Several(click.ParamType):
    """Values of one type, apart by commas, semicolons or spaces."""

    name = "list"

    def __init__(self, each: click.ParamType) -> None:
        self.each = each

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> list[Any]:
        words = value.replace(",", " ").replace(";", " ").split() or [value]
        return [self.each.convert(word, param, ctx) for word in words]


def _named(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    named: dict[str, str] = {}
    for text in given:
        name, _, bands = (part.strip() for part in text.partition("="))
        if not name or not bands:
            raise click.BadParameter(f"{text!r} is not NAME=BANDS, as in mine=10,20,30.")
        if name in named:
            raise click.BadParameter(f"two selections are called {name!r}. Give each its own name.")
        named[name] = bands
    return named


@command("compare-bands", short_help="Compare band selections by how well they classify.")
@click.argument("scene", type=paths.INPUT)
@options.labels("--reference", "What is true on the ground")
@options.reference_field
@options.class_map
@click.option("-n", type=_Several(click.IntRange(1)), metavar="N,N...", help="Band counts.  [default: 10,20,30]")
@click.option(
    "--methods",
    type=_Several(click.Choice([*SELECTION_METHODS, "none"], case_sensitive=False)),
    metavar="LIST",
    help=f"Of {', '.join(SELECTION_METHODS)}; or none.  [default: all but dctl-ssc]",
)
@click.option(
    "--selection",
    "selections",
    multiple=True,
    callback=_named,
    metavar="NAME=BANDS",
    help="Your own bands, in the forms of --bands. May be repeated.",
)
@click.option(
    "--sensor",
    multiple=True,
    metavar="NAME|FILE",
    help=f"Also score what this would measure: {', '.join(SENSORS)}, or a table of filters. May be repeated.",
)
@advanced_option(
    "--draws",
    type=click.IntRange(1, MOST_DRAWS),
    default=100,
    metavar="N",
    help="Draws of training pixels.  [default: 100]",
)
@advanced_option(
    "--per-class", type=click.IntRange(2), default=15, metavar="N", help="Training pixels a class.  [default: 15]"
)
@options.device
@click.option("-o", "--output", type=paths.CSV, metavar="FILE", help="Write the table as .csv.")
@options.plot
@scene_options
@options.seed
@options.overwrite
@common
def compare_bands(
    scene: Path,
    reference: tuple[Path, ...],
    methods: list[str] | None,
    output: Path | None,
    plot: Path | None,
    reading: "SceneOptions",
    overwrite: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Select bands by each method, and classify SCENE from each selection, on the same draws of labels.

    Choose by the spectra-only OA. Spatial features raise every score, and hide the differences between selections.
    """
    from hsiclust.selection import compare

    chosen = compare.USUAL_METHODS if methods is None else [method for method in methods if method != "none"]
    comparison = compare.compare_bands(reading.open(scene), reference, methods=chosen, **settings)
    with paths.writing(comparison.files):
        if output:
            comparison.write(output, overwrite)
        if plot:
            paths.save_figure(comparison.plot(), plot, overwrite)
    if as_json:
        return print_json(comparison.to_dict() | {"output": output})
    print_table(*comparison.table())
    click.echo(f"\nChoose by the spectra-only OA. {comparison.basis}. Expect less on new ground.")
