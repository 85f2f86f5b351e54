"""Writers of small label files."""

import numpy as np
import pyogrio
import rasterio
import shapely
from rasterio.crs import CRS
from rasterio.transform import Affine

from hsiclust.cube.grid import Grid

UTM = CRS.from_epsg(32633)
GRID = Grid((12, 16), UTM, Affine(30, 0, 366000, 0, -30, 5810000))
TRUTH = np.zeros(GRID.shape, np.uint8)
TRUTH[1:5, 2:8], TRUTH[7:11, 1:4], TRUTH[6:12, 9:16] = 2, 5, 7


def write_raster(path, values, grid=GRID, colours=None, **profile):
    profile = grid.profile() | {"height": values.shape[0], "width": values.shape[1]} | profile
    with rasterio.open(path, "w", "GTiff", count=1, dtype=values.dtype, **profile) as out:
        out.write(values, 1)
        if colours:
            out.write_colormap(1, colours)
    return path


def write_classification(path, values, names, more=""):
    values.astype("u1").tofile(path.with_suffix(".img"))
    path.write_text(
        f"ENVI\nsamples = {values.shape[1]}\nlines = {values.shape[0]}\nbands = 1\ndata type = 1\n"
        f"file type = ENVI Classification\nclass names = {{{', '.join(names)}}}\n{more}",
        encoding="utf-8",
    )
    return path


def write_vector(path, shapes, crs="EPSG:32633", layer=None, to_map=GRID.transform, **fields):
    """`shapes` are in pixels: x counts columns and y rows."""
    shapes = shapely.transform(np.array(shapes, object), lambda points: np.column_stack(to_map @ tuple(points.T)))
    columns = [np.array(cells, object if any(isinstance(c, str) for c in cells) else None) for cells in fields.values()]
    pyogrio.raw.write(
        path, shapely.to_wkb(shapes), columns, list(fields), layer=layer, crs=crs, geometry_type="Unknown"
    )
    return path


def regions():
    """The three regions of TRUTH."""
    return [shapely.box(2, 1, 8, 5), shapely.box(1, 7, 4, 11), shapely.box(9, 6, 16, 12)]
