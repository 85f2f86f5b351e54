"""`hsiclust apply`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hsiclust.cli import options, paths
from hsiclust.cli.command import command, common
from hsiclust.cli.maps import print_overlaps
from hsiclust.cli.output import print_json, print_table
from hsiclust.cli.scene_options import scene_options

if TYPE_CHECKING:
    from hsiclust.scenes.opening import SceneOptions

_SCENES_ACROSS = 6


@command()
@click.argument("model", type=paths.INPUT)
@click.argument("scenes", metavar="SCENE...", nargs=-1, required=True, type=paths.INPUT)
@options.maps
@options.light
@options.unknown
@options.margin
@options.novelty
@options.plot
@options.mosaic
@scene_options
@options.overwrite
@options.scheduler
@common
def apply(
    model: Path, scenes: tuple[Path, ...], output: Path, reading: "SceneOptions", as_json: bool, **settings: Any
) -> None:
    """Map scenes with a saved model, also in other light or from another sensor.

    Into a folder, a bad scene is reported and the others are still mapped. Running the command again keeps the maps
    that this model has made, and makes only those that are missing. With several scenes, --plot, --margin and --novelty
    are written once a scene, with SCENE_ before the file's name.
    """
    from hsiclust.errors import HsiclustError
    from hsiclust.mapping import campaign

    into_one_file = campaign.map_paths(scenes, output) == [output]
    if into_one_file:
        paths.check_outputs([output])
    summary = campaign.apply(model, scenes, output, **settings, **vars(reading))
    reports = summary["scenes"]
    failures = [report["error"] for report in reports if report["status"] == "failed"]
    if into_one_file and failures:
        raise HsiclustError(failures[0])
    if as_json:
        print_json(summary)
    else:
        print_table(["scene", "map", "status"], ([row["scene"], row["output"], row["status"]] for row in reports))
        _print_shares(summary["names"], [report for report in reports if "sizes" in report])
        print_overlaps(summary["overlaps"])
    if failures:
        raise HsiclustError("\n".join([f"{len(failures)} of {len(scenes)} scenes were not mapped.", *failures]))


def _print_shares(names: list[str], reports: list[dict[str, Any]]) -> None:
    """A column for each scene, a few scenes to a table."""
    for start in range(0, len(reports), _SCENES_ACROSS):
        some = reports[start : start + _SCENES_ACROSS]
        counts = [[*report["sizes"], report["unknown"]] for report in some]
        columns = [[f"{count / sum(own):.1%}" for count in own] for own in counts]
        click.echo()
        titles = ["", *(Path(report["scene"]).stem for report in some)]
        print_table(titles, zip([*names, "Unknown"], *columns, strict=True))
