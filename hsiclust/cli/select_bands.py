"""`hsiclust select-bands`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hsiclust.choices import SELECTION_METHODS
from hsiclust.cli import options, paths
from hsiclust.cli.command import command, common
from hsiclust.cli.output import print_json, print_table
from hsiclust.cli.scene_options import scene_options

if TYPE_CHECKING:
    from hsiclust.scenes.opening import SceneOptions

_CONFUSIONS_SHOWN = 10


def _count(context: click.Context, option: click.Parameter, text: str) -> int | str:
    if text.strip().lower() == "auto":
        return "auto"
    if not re.fullmatch(r"\s*0*[1-9][0-9]{0,8}\s*", text):
        raise click.BadParameter(f"{text!r} is neither a whole number from 1 nor auto.")
    return int(text)


@command("select-bands")
@click.argument("scene", type=paths.INPUT)
@click.option(
    "-n", callback=_count, required=True, metavar="N|auto", help="How many bands to select; auto for as many as help."
)
@click.option("--width", metavar="20nm", help="Choose filters of this width. -o then holds what they would measure.")
@options.labels("--train", "Classes to choose the bands for", required=False)
@options.train_field
@options.class_map
@options.method(SELECTION_METHODS)
@click.option(
    "--require-bands", multiple=True, metavar="LIST", help="Bands that must be among them, in the forms of --bands."
)
@options.device
@click.option("-o", "--output", type=paths.RASTER, metavar="FILE", help="Copy the bands to a .tif or an ENVI .hdr.")
@options.plot
@scene_options
@options.seed
@options.overwrite
@common
def select_bands(
    scene: Path,
    train: tuple[Path, ...],
    output: Path | None,
    plot: Path | None,
    reading: "SceneOptions",
    overwrite: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Choose a few bands that stand for the spectrum, or that tell your classes apart.

    Saved to a file, the output of --json is a band list that every command's --bands takes.
    """
    from hsiclust.selection import select

    selection = select.select_bands(reading.open(scene), train=train or None, **settings)
    with paths.writing(selection.files):
        if output:
            selection.write(output, overwrite)
        if plot:
            paths.save_figure(selection.plot(), plot, overwrite)
    if as_json:
        return print_json(selection.to_dict() | {"output": output})
    columns: dict[str, Sequence[object] | None] = {
        "band": selection.bands,
        "wavelength (nm)": selection.wavelengths and [f"{centre:.1f}" for centre in selection.wavelengths],
        "width (nm)": [f"{selection.width:g}"] * len(selection.bands) if selection.width else None,
        "votes": selection.votes and [f"{share:.0%}" for share in selection.votes],
        "stands for": [f"{first}-{last}" if first < last else first for first, last in selection.ranges],
        "runners-up": [", ".join(map(str, rivals)) or None for rivals in selection.runners_up],
        "required": selection.required and ["yes" if band in selection.required else "" for band in selection.bands],
    }
    shown = {title: cells for title, cells in columns.items() if cells}
    print_table(list(shown), zip(*shown.values(), strict=True))
    if selection.confusions:
        click.echo("\nThese bands still confuse some classes:\n")
        rows = [(first, second, f"{share:.0%}") for first, second, share in selection.confusions[:_CONFUSIONS_SHOWN]]
        print_table(["class", "with", "of their pixels"], rows)
        if len(selection.confusions) > len(rows):
            click.echo(f"and {len(selection.confusions) - len(rows)} more pairs, which --json lists.")
    elif train:
        click.echo("\nThese bands confuse no two classes in more than 5% of their labelled pixels.")
