"""`hsiclust convert`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from hsiclust.cli import options, paths
from hsiclust.cli.command import command, common
from hsiclust.cli.output import print_json, printable
from hsiclust.cli.scene_options import scene_options
from hsiclust.spectra.sensors import SENSORS

if TYPE_CHECKING:
    from hsiclust.scenes.opening import SceneOptions


@command()
@click.argument("scene", type=paths.INPUT)
@click.option(
    "-o", "--output", type=paths.RASTER, required=True, metavar="FILE", help="The copy: .tif, or .hdr for ENVI."
)
@click.option(
    "--resample",
    metavar="SENSOR|FILE",
    help=f"Simulate the bands of {', '.join(SENSORS)}, of another scene, or of a table of wavelength and fwhm.",
)
@scene_options
@options.overwrite
@common
def convert(
    scene: Path, output: Path, resample: str | None, reading: "SceneOptions", overwrite: bool, as_json: bool
) -> None:
    """Write a scene, or a part of one, as GeoTIFF or ENVI.

    The copy holds what analysis would see: a product on its map grid and without its clouds, with its wavelengths and
    its list of bad bands. Whole numbers keep their type and scale, unless they are calibrated.
    """
    from hsiclust.cube.packing import Packing
    from hsiclust.io.subsets import write_cube

    cube = reading.open(scene)
    if resample:
        from hsiclust.scenes.resampling import resampled
        from hsiclust.spectra.responses import responses_of

        cube = resampled(cube, responses_of(resample))
    with paths.writing():
        write_cube(cube, output, overwrite, as_stored=Packing.of(cube).dtype.kind in "iu")
    count, height, width = cube.shape
    if as_json:
        return print_json({"output": output, "width": width, "height": height, "bands": cube["band"].values})
    click.echo(printable(f"Wrote {output}: {width} x {height} pixels, {count} band{'s' * (count > 1)}"))
