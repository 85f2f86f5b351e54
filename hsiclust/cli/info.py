"""`hsiclust info`."""

import math
from pathlib import Path
from typing import Any

import click

from hsiclust.cli import options
from hsiclust.cli.output import print_json, printable


@click.command()
@click.argument("scene", type=options.INPUT)
@options.scene_options
@options.common
def info(scene: Path, opener: options.Opener, as_json: bool) -> None:
    """Describe a scene, and list the bands that analysis leaves out."""
    from hsiclust.cube.bands import ranges
    from hsiclust.cube.scene import by_reason
    from hsiclust.scenes.description import describe

    facts = describe(opener(scene))
    if as_json:
        return print_json(facts)
    centres, count = facts["wavelengths"], facts["band_count"]
    lines = [
        ("Scene", scene),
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
