"""`hsiclust apply`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from hsiclust.cli import options, paths
from hsiclust.cli.command import command, common
from hsiclust.cli.output import print_json, print_table
from hsiclust.cli.scene_options import scene_options

if TYPE_CHECKING:
    from hsiclust.scenes.opening import SceneOptions


@command()
@click.argument("model", type=paths.INPUT)
@click.argument("scenes", metavar="SCENE...", nargs=-1, required=True, type=paths.INPUT)
@options.maps
@scene_options
@options.overwrite
@options.scheduler
@common
def apply(
    model: Path, scenes: tuple[Path, ...], output: Path, reading: "SceneOptions", overwrite: bool, as_json: bool
) -> None:
    """Map scenes with a saved model.

    Into a folder, a bad scene is reported and the others are still mapped. Running the command again keeps the maps
    that this model has made, and makes only those that are missing.
    """
    from hsiclust.errors import HsiclustError
    from hsiclust.mapping.campaign import apply_to_each, map_paths
    from hsiclust.mapping.loading import load_model

    outputs = map_paths(scenes, output)
    if outputs == [output]:
        paths.check_outputs(outputs)
    reports = apply_to_each(load_model(model), scenes, outputs, reading, overwrite, paths.inputs())
    failures = [report["error"] for report in reports if report["status"] == "failed"]
    if outputs == [output] and failures:
        raise HsiclustError(failures[0])
    if as_json:
        print_json({"output": output, "scenes": reports})
    else:
        print_table(["scene", "map", "status"], ([row["scene"], row["output"], row["status"]] for row in reports))
    if failures:
        raise HsiclustError("\n".join([f"{len(failures)} of {len(scenes)} scenes were not mapped.", *failures]))
