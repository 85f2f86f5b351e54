"""`hsiclust select-bands`."""

from collections.abc import Sequence
from pathlib import Path

import click

from hsiclust.choices import SELECTION_METHODS
from hsiclust.cli import options
from hsiclust.cli.output import print_json, print_table


@click.command("select-bands")
@click.argument("scene", type=options.INPUT)
@click.option("-n", "count", type=click.IntRange(1), required=True, metavar="N", help="How many bands to select.")
@options.choice("--method", SELECTION_METHODS, "How to choose them.")
@click.option("--require-bands", metavar="LIST", help="Bands that must be among them, in the forms of --bands.")
@options.device
@click.option("-o", "--output", type=options.RASTER, metavar="FILE", help="Copy the bands to a .tif or an ENVI .hdr.")
@options.plot
@options.scene_options
@options.seed
@options.overwrite
@options.common
def select_bands(
    scene: Path,
    count: int,
    method: str,
    require_bands: str | None,
    device: str | None,
    output: Path | None,
    plot: Path | None,
    opener: options.Opener,
    seed: int,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Choose a few bands that stand for the spectrum, without labels.

    Saved to a file, the output of --json is a band list that every command's --bands takes.
    """
    from hsiclust.selection import select

    selection = select.select_bands(opener(scene), count, method, seed=seed, require_bands=require_bands, device=device)
    if output:
        selection.write(output, overwrite)
    if plot:
        options.save_figure(selection.plot(), plot, overwrite)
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
