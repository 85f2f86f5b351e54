"""`hsiclust info`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hsiclust.cli import paths
from hsiclust.cli.command import command, common
from hsiclust.cli.output import print_json, printable
from hsiclust.cli.scene_options import scene_options

if TYPE_CHECKING:
    from hsiclust.scenes.opening import SceneOptions


@command()
@click.argument("scene", type=paths.INPUT)
@scene_options
@common
def info(scene: Path, reading: "SceneOptions", as_json: bool) -> None:
    """Describe a scene, and list the bands that analysis leaves out."""
    from hsiclust.cube.bands import ranges
    from hsiclust.cube.screening import by_reason
    from hsiclust.scenes.description import describe

    facts = describe(reading.open(scene))
    if as_json:
        return print_json(facts)
    centres, count = facts["wavelengths"], facts["band_count"]
    lines = [
        ("Scene", scene),
        *([("Product", facts["product"])] if facts["product"] else []),
        ("Size", f"{facts['width']} x {facts['height']} pixels, stored as {facts['dtype']}"),
        ("Bands", f"{count}, of which {count - len(facts['left_out'])} are usable"),
        *(("Left out", f"{ranges(bands)}: {why}") for why, bands in by_reason(facts["left_out"]).items()),
        ("Wavelengths", f"{min(centres):g} to {max(centres):g} nm" if centres else "not given"),
        ("No data", "not declared" if facts["nodata"] is None else f"{facts['nodata']:g}"),
        ("CRS", facts["crs"] or "none"),
        ("Grid", _grid(facts)),
    ]
    for title, text in lines:
        click.echo(f"{title:<12} {printable(text)}")


def _grid(facts: dict[str, Any]) -> str:
    if not facts["transform"]:
        return f"{facts['gcps']} control points" if facts["gcps"] else "RPCs" if facts["rpcs"] else "not georeferenced"
    a, b, left, d, e, top = facts["transform"]
    turn = f", rotated by {math.degrees(math.atan2(d, a)):g} degrees" if b or d else ""
    return f"pixels of {math.hypot(a, d):g} x {math.hypot(b, e):g} from ({left:.10g}, {top:.10g}){turn}"
