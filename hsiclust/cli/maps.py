"""What the commands that fit a model do with its maps: check their names, write them, and sum them up."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hsiclust.cli import paths
from hsiclust.cli.output import print_table

if TYPE_CHECKING:
    import xarray as xr

    from hsiclust.mapping.result import LabelMap
    from hsiclust.scenes.opening import SceneOptions


class MapOutputs:
    """Making one checks every name, before any work."""

    def __init__(self, scenes: Sequence[Path], output: Path, mosaic: Path | None, **extras: Path | None) -> None:
        from hsiclust.mapping.campaign import Extras, map_paths

        self.scenes, self.output, self.mosaic = scenes, output, mosaic
        self.maps = map_paths(scenes, output)
        self.extras = [Extras(**extras).of_scene(scene, len(scenes) > 1) for scene in scenes]
        renamed = [path for own in self.extras for path in own.paths.values()] if len(scenes) > 1 else []
        paths.check_outputs(self.maps, renamed)
        self.stamps: list[str] = []

    def open(self, reading: "SceneOptions", settings: dict[str, Any]) -> list["xr.DataArray"]:
        from hsiclust.cube.grid import grid_of
        from hsiclust.mapping.campaign import stamp_of
        from hsiclust.mapping.footprints import union

        cubes = [reading.open(scene) for scene in self.scenes]
        self.stamps = [stamp_of(cube, reading, settings["light"], settings["unknown"]) for cube in cubes]
        if self.mosaic:
            union([grid_of(cube) for cube in cubes], [str(scene) for scene in self.scenes])
        return cubes

    def write(self, results: Sequence["LabelMap"], overwrite: bool) -> None:
        from hsiclust.mapping.mosaic import Mosaic

        for result, path, extras, stamp in zip(results, self.maps, self.extras, self.stamps, strict=True):
            result.stamp = stamp
            result.write(path, overwrite)
            extras.write(result, overwrite)
        if self.mosaic:
            Mosaic(results).write(self.mosaic, overwrite)

    def summary(self, results: Sequence["LabelMap"]) -> dict[str, Any]:
        """The JSON keys that `cluster` and `classify` share."""
        from hsiclust.mapping.mosaic import overlaps

        named = zip(self.scenes, self.maps, results, strict=True)
        return {
            "output": self.maps[0] if len(self.maps) == 1 else self.output,
            "mosaic": self.mosaic,
            "sizes": {label: sum(result.sizes[label] for result in results) for label in results[0].sizes},
            "unknown": sum(result.unknown for result in results),
            "masked": sum((Counter(result.masked) for result in results), Counter[str]()),
            "light": results[0].light,
            "scenes": [{"scene": scene, "output": path} | result.summary() for scene, path, result in named],
            "overlaps": overlaps(results),
        }


def print_overlaps(overlaps: Sequence[dict[str, Any]] | None) -> None:
    if overlaps:
        click.echo()
        rows = ([" and ".join(own["scenes"]), f"{own['pixels']:,}", f"{own['agreement']:.1%}"] for own in overlaps)
        print_table(["overlap", "pixels compared", "same label"], rows)
