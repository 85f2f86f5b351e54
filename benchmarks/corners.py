"""Time and memory of every command with its costlier options, on a small scene and on an awkward large one.

The large one is 700 x 700 x 425 float32, in a tiled and deflated GeoTIFF. Labels are thousands of small polygons.
"""

import argparse
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pyogrio.raw
import rasterio
import rasterio.shutil
import shapely
from common import HSICLUST, print_table, timed
from scale import cell, write_mirrored

GRID, CRS = rasterio.Affine(1, 0, 500_000, 0, -1, 4_000_000), "EPSG:32616"
COMMANDS = """
info scene.tif
select-bands scene.tif -n 60 -o subset.tif --plot bands.png
select-bands scene.tif -n 60 --method dctl-ssc
cluster scene.tif -k 50 -o map.tif --plot map.png --spectra spectra.csv --margin margin.tif --save-model model.npz
cluster scene.tif -k auto -o auto.tif
cluster scene.tif -k 16 --patch 7 -o patch.tif
apply model.npz scene.tif -o again.tif
evaluate map.tif --reference plots.gpkg --report report.html
classify scene.tif --train plots.gpkg -o classes.tif
classify scene.tif --train plots.gpkg --spatial joint -o joint.tif
compare-bands scene.tif --reference plots.gpkg -n 20
""".strip().splitlines()


def write_inputs(folder, side, bands):
    """The scene, and a square of 3 x 3 pixels wherever one fits a class, 6 pixels apart. Gives their number."""
    _, truth = write_mirrored(folder, side, side, bands=bands, dtype="<f4")
    with rasterio.Env(GDAL_PAM_ENABLED="NO"):
        options = {"driver": "GTiff", "tiled": True, "compress": "deflate", "interleave": "band"}
        rasterio.shutil.copy(folder / "scene.img", folder / "scene.tif", **options)
    with rasterio.open(folder / "scene.tif", "r+") as scene:
        scene.transform, scene.crs = GRID, CRS
    for name in "scene.img", "scene.hdr":
        (folder / name).unlink()
    squares = np.lib.stride_tricks.sliding_window_view(truth, (3, 3))[::6, ::6]
    classes = squares.min((2, 3))
    rows, columns = np.nonzero((classes > 0) & (classes == squares.max((2, 3))))
    boxes = shapely.box(*(GRID @ (6 * columns, 6 * rows + 3)), *(GRID @ (6 * columns + 3, 6 * rows)))
    fields = [classes[rows, columns].astype(int)]
    pyogrio.raw.write(folder / "plots.gpkg", shapely.to_wkb(boxes), fields, ["class"], geometry_type="Polygon", crs=CRS)
    return len(boxes)


def column(side, bands):
    with tempfile.TemporaryDirectory() as name:
        polygons = write_inputs(Path(name), side, bands)
        costs = [cell(*timed(HSICLUST, *line.split(), cwd=name)) for line in COMMANDS]
    return [f"{side} x {side} x {bands}, {polygons:,} polygons", *costs]


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
    titles, *rows = zip(
        ["command", *(f"`{line}`" for line in COMMANDS)], column(145, 100), column(700, 425), strict=True
    )
    print_table(titles, rows)
