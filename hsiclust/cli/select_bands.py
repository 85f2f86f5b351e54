"""`hsiclust select-bands`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hsiclust.choices import SELECTION_METHODS
from hsiclust.cli import options, paths
from hsiclust.cli.command import command, common
from hsiclust.cli.output import print_json, print_table
from hsiclust.cli.scene_options import scene_options

if TYPE_CHECKING:
    from hsiclust.scenes.opening import SceneOptions


@command("select-bands")
@click.argument("scene", type=paths.INPUT)
@click.option("-n", "count", type=click.IntRange(1), required=True, metavar="N", help="How many bands to select.")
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
    count: int,
    method: str,
    require_bands: tuple[str, ...],
    device: str | None,
    output: Path | None,
    plot: Path | None,
    reading: "SceneOptions",
    seed: int,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Choose a few bands that stand for the spectrum, without labels.

    Saved to a file, the output of --json is a band list that every command's --bands takes.
    """
    from hsiclust.selection import select

    selection = select.select_bands(
        reading.open(scene), count, method, seed=seed, require_bands=require_bands, device=device
    )
    with paths.writing(selection.scene.files):
        if output:
            selection.write(output, overwrite)
        if plot:
            paths.save_figure(selection.plot(), plot, overwrite)
    if as_json:
        return print_json(selection.to_dict() | {"output": output})
    columns: dict[str, Sequence[object] | None] = {
        "band": selection.bands,
        "wavelength (nm)": selection.wavelengths and [f"{centre:.1f}" for centre in selection.wavelengths],
        "votes": selection.votes and [f"{share:.0%}" for share in selection.votes],
        "stands for": [f"{first}-{last}" if first < last else first for first, last in selection.ranges],
        "runners-up": [", ".join(map(str, rivals)) or None for rivals in selection.runners_up],
        "required": selection.required and ["yes" if band in selection.required else "" for band in selection.bands],
    }
    shown = {title: cells for title, cells in columns.items() if cells}
    print_table(list(shown), zip(*shown.values(), strict=True))
