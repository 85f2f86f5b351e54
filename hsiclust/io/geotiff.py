"""Writing a GeoTIFF piece by piece."""

import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.windows import Window as GdalWindow

from hsiclust.cube.grid import Grid
from hsiclust.cube.windows import Window
from hsiclust.io.datasets import small_cache


def write_geotiff(
    path: Path,
    grid: Grid,
    pieces: Iterable[tuple[Window, np.ndarray]],
    describe: Callable[[Any], None],
    **profile: Any,
) -> None:
    """Write (band, y, x) pieces and read them back, as GDAL reports no error for what fails when a file is closed."""
    sums = []
    with rasterio.Env(), small_cache:
        with rasterio.open(path, "w", "GTiff", **grid.profile(), bigtiff="if_safer", **profile) as out:
            describe(out)
            for window, values in pieces:
                place = GdalWindow(window.left, window.top, window.width, window.height)
                values = np.ascontiguousarray(values, profile["dtype"])
                out.write(values, window=place)
                sums.append((place, zlib.crc32(values.data)))
        with rasterio.open(path) as written:
            if any(zlib.crc32(written.read(window=place).data) != total for place, total in sums):
                raise OSError("the file does not hold what was written")
