"""Labels from one raster grid to another."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rasterio.crs import CRS
from rasterio.features import rasterize
from rasterio.transform import Affine
from rasterio.warp import Resampling, reproject

from hsiclust.cube.grid import Grid
from hsiclust.cube.windows import Window, tiles
from hsiclust.errors import HsiclustError

Points = tuple[NDArray[np.float64], NDArray[np.float64]]
Labels = NDArray[np.unsignedinteger]
_ODD_UNITS = Affine.scale(math.pi, -math.pi)


def counts_pixels(grid: Grid) -> bool:
    """Whether the grid's coordinates are only columns and rows, perhaps of a larger raster that it was cut from."""
    return grid.crs is None and grid.transform.is_rectilinear and grid.transform.e > 0


def move(x: NDArray[np.float64], y: NDArray[np.float64], source: CRS | None, target: CRS | None) -> Points:
    """Coordinates in another CRS; infinite where it cannot express them. An unknown CRS is taken to be the other."""
    if source is None or target is None or source == target:
        return x, y
    return _transformer(source.to_wkt(), target.to_wkt()).transform(x, y)


@lru_cache(maxsize=8)
def _transformer(source: str, target: str) -> Any:
    import pyproj

    try:
        return pyproj.Transformer.from_crs(source, target, always_xy=True)
    except pyproj.exceptions.ProjError as error:
        names = " to ".join(pyproj.CRS(crs).name for crs in (source, target))
        raise HsiclustError(f"The labels cannot be reprojected from {names}. Give both files a real CRS.") from error


class Warp:
    """How the pixels of a label raster (`source`) lie on a scene (`target`)."""

    def __init__(self, source: Grid, target: Grid, name: str) -> None:
        same_kind = counts_pixels(source) == counts_pixels(target)
        if source.shape == target.shape and not (same_kind and source.georeferenced and target.georeferenced):
            source = target
        elif not (same_kind and (source.georeferenced or target.georeferenced)):
            lacking = "it has" if counts_pixels(source) else "the scene has"
            raise HsiclustError(
                f"{name} is {source.shape[0]} lines by {source.shape[1]} samples, but the scene is {target.shape[0]} "
                f"by {target.shape[1]}, and {lacking} no georeferencing to place it by. Give labels of the scene's "
                "shape" + (": these may be transposed." if source.shape[::-1] == target.shape else ".")
            )
        self.source, self.target = source, target
        self._same_crs = source.crs is None or target.crs is None or source.crs == target.crs
        self._outline = self._outline_of(Window(0, 0, *target.shape))
        self.footprint = self._box_around(self._outline)  # the source pixels that the target may need
        self.area_ratio = self._area_ratio()  # source pixels to one of the target
        self.offset = self._offset()  # the source's row and column at the target's corner, if their pixels coincide

    def outside(self, window: Window) -> NDArray[np.bool_]:
        """Which source pixels of a window have their centres beyond the target."""
        if len(self._outline) < 4 or 0 in window.overlap(self.footprint).shape:
            return np.ones(window.shape, bool)
        polygon = {"type": "Polygon", "coordinates": [self._outline.tolist()]}
        return rasterize([polygon], window.shape, transform=_corner(window), dtype="u1") == 0

    def resample(self, read: Callable[[Window], Labels], labels: Labels) -> None:
        """Fill `labels`. A pixel takes the label at its centre, or of finer labels the commonest, which may be none."""
        side = max(1, int(1024 / max(1, math.sqrt(self.area_ratio))))
        for tile in tiles(self.target.shape, (side, side)):
            if self.offset:
                window = tile.moved(*self.offset).overlap(Window(0, 0, *self.source.shape))
            else:
                window = self._box_around(self._outline_of(tile))
            if 0 in window.shape or not (found := read(window)).any():
                continue
            if self.offset:
                labels[window.moved(-self.offset[0], -self.offset[1]).slices] = found
            else:
                labels[tile.slices] = self._reproject(found, window, tile)

    def _reproject(self, found: Labels, window: Window, tile: Window) -> Labels:
        # What lies beyond the labels must have its vote too, or GDAL would carry their edge into the next pixel.
        margin = math.ceil(1.5 * math.sqrt(self.area_ratio))
        found, window = np.pad(found, margin), window.moved(-margin, -margin)
        source, target = self.source.transform @ _corner(window), self.target.transform @ _corner(tile)
        source_crs, target_crs = self.source.crs, self.target.crs
        if self._same_crs:
            # rasterio needs a CRS, and alters a transform whose pixels have size 1. So work in units that none has.
            source_crs = target_crs = CRS.from_epsg(3857)
            source, target = _ODD_UNITS, _ODD_UNITS @ ~source @ target
        placed = np.zeros(tile.shape, found.dtype)
        reproject(
            found,
            placed,
            src_transform=source,
            src_crs=source_crs,
            dst_transform=target,
            dst_crs=target_crs,
            resampling=Resampling.mode if self.area_ratio >= 2 else Resampling.nearest,
        )
        return placed

    def _to_source(self, columns: NDArray[np.float64], rows: NDArray[np.float64]) -> Points:
        with np.errstate(invalid="ignore"):
            x, y = self.target.transform @ (columns, rows)
            return ~self.source.transform @ move(x, y, self.target.crs, self.source.crs)

    def _area_ratio(self) -> float:
        height, width = self.target.shape
        x, y = self._to_source(width / 2 + np.array([0.0, 1, 0]), height / 2 + np.array([0.0, 0, 1]))
        with np.errstate(invalid="ignore"):
            area = abs((x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0]))
        return float(area) if 0 < area < math.inf else 1.0

    def _offset(self) -> tuple[int, int] | None:
        height, width = self.target.shape
        columns, rows = np.array([0.0, width, 0]), np.array([0.0, 0, height])
        x, y = self._to_source(columns, rows)
        shifts = np.array([y - rows, x - columns])
        whole = np.rint(shifts[:, :1])
        coincide = self._same_crs and np.allclose(shifts, whole, rtol=0, atol=0.01)
        return (int(whole[0, 0]), int(whole[1, 0])) if coincide else None

    def _outline_of(self, window: Window) -> NDArray[np.float64]:
        """The outline of a window of the target, as (x, y) in the source's pixels."""
        corners, along = np.arange(5), np.linspace(0, 4, 129)
        columns = np.interp(along, corners, [window.left, window.right, window.right, window.left, window.left])
        rows = np.interp(along, corners, [window.top, window.top, window.bottom, window.bottom, window.top])
        outline = np.column_stack(self._to_source(columns, rows))
        return outline[np.isfinite(outline).all(1)]

    def _box_around(self, outline: NDArray[np.float64]) -> Window:
        if not len(outline):
            return Window(0, 0, 0, 0)
        left, top = map(math.floor, outline.min(0))
        right, bottom = map(math.floor, outline.max(0))
        return Window.between(top, left, bottom + 1, right + 1).grown(1, self.source.shape)


def _corner(window: Window) -> Affine:
    return Affine.translation(window.left, window.top)
