"""The options of `open_scene`, for every command that reads a scene."""

import dataclasses
import functools
from typing import Any

from hsiclust.cli.command import Function, scene_option, stacked
from hsiclust.cli.paths import INPUT


def scene_options(function: Function) -> Function:
    """The command gets them as `reading`, whose `open(path)` gives the cube."""

    @functools.wraps(function)
    def run(**arguments: Any) -> None:
        from hsiclust.scenes.opening import SceneOptions

        given = {field.name: arguments.pop(field.name) for field in dataclasses.fields(SceneOptions)}
        reading = SceneOptions(**{name: value for name, value in given.items() if value != ()})
        function(reading=reading, **arguments)

    return stacked(
        run,
        scene_option(
            "--bands",
            multiple=True,
            metavar="LIST",
            help="Use only these: 3,10-20 or 665nm or 450-900nm, or a file of them, such as select-bands' JSON.",
        ),
        scene_option("--exclude", multiple=True, metavar="LIST", help="Leave these bands out, in the same forms."),
        scene_option("--nodata", type=float, metavar="VALUE", help="The value for no data, in place of the file's."),
        scene_option(
            "--valid-mask",
            type=INPUT,
            metavar="FILE",
            help="Use only pixels in these polygons, or where this raster is not 0.",
        ),
        scene_option(
            "--invalid-mask",
            type=INPUT,
            multiple=True,
            metavar="FILE",
            help="Leave out pixels in these polygons, or where this raster is not 0.",
        ),
        scene_option(
            "--mask-values",
            multiple=True,
            metavar="LIST",
            help="Leave out only where --invalid-mask has these values: 3,8-10.",
        ),
        scene_option("--keep-clouds", is_flag=True, help="Ignore a product's cloud, cirrus and shadow flags."),
        scene_option(
            "--area",
            metavar="W,S,E,N|FILE",
            help="Crop to this box in the scene's CRS, or to a vector file's features.",
        ),
        scene_option("--white", type=INPUT, metavar="FILE", help="A camera's white reference: gives reflectance."),
        scene_option("--dark", type=INPUT, metavar="FILE", help="Its dark reference."),
        scene_option("--wavelengths", type=INPUT, metavar="FILE", help="A table of them, in place of the file's."),
        scene_option(
            "--variable", metavar="NAME", help="The cube in a MATLAB, NetCDF or Zarr file that holds several."
        ),
        scene_option(
            "--remote", is_flag=True, help="Let a local file, such as a VRT or a STAC item, refer to the network."
        ),
    )
