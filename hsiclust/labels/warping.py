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

from hsiclust.cube.grid import Grid, Window, tiles
from hsiclust.errors import HsiclustError

Points = tuple[NDArray[np.float64], NDArray[np.float64]]
Labels = NDArray[np.unsignedinteger]

_MOST_VOTES = 7  # along each side of a pixel
_MESH = 16  # a change of CRS is computed at every so many samples, and is linear between them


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
        alike, placed = counts_pixels(source) == counts_pixels(target), (source.georeferenced, target.georeferenced)
        if source.shape == target.shape and not (alike and all(placed)):
            source = target
        elif not (alike and any(placed)):
            lacking = "it has" if counts_pixels(source) else "the scene has"
            raise HsiclustError(
                f"{name} is {source.shape[0]} lines by {source.shape[1]} samples, but the scene is {target.shape[0]} "
                f"by {target.shape[1]}, and {lacking} no georeferencing to place it by. Give labels of the scene's "
                "shape" + (": these may be transposed." if source.shape[::-1] == target.shape else ".")
            )
        self.source, self.target = source, target
        self._linear = source.crs is None or target.crs is None or source.crs == target.crs
        height, width = target.shape
        x, y = self._to_source(width / 2 + np.array([0.0, 1, 0]), height / 2 + np.array([0.0, 0, 1]))
        with np.errstate(invalid="ignore"):
            area = abs((x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0]))
        self.fineness = float(area) if 0 < area < math.inf else 1.0  # source pixels to one of the target
        self._outline = self._around(Window(0, 0, height, width))

    @property
    def footprint(self) -> Window:
        """The source pixels that the target may need."""
        return self._bounding(self._outline)

    @property
    def offset(self) -> tuple[int, int] | None:
        """The source's row and column at the target's corner, if their pixels coincide."""
        height, width = self.target.shape
        columns, rows = np.array([0.0, width, 0]), np.array([0.0, 0, height])
        x, y = self._to_source(columns, rows)
        shifts = np.array([y - rows, x - columns])
        whole = np.rint(shifts[:, :1])
        return (int(whole[0, 0]), int(whole[1, 0])) if self._linear and np.allclose(shifts, whole, 0, 0.01) else None

    def outside(self, window: Window) -> NDArray[np.bool_]:
        """Which source pixels of a window have their centres beyond the target."""
        if len(self._outline) < 4 or 0 in window.overlap(self.footprint).shape:
            return np.ones(window.shape, bool)
        polygon = {"type": "Polygon", "coordinates": [self._outline.tolist()]}
        return (
            rasterize([polygon], window.shape, transform=Affine.translation(window.left, window.top), dtype="u1") == 0
        )

    def resample(self, read: Callable[[Window], Labels], labels: Labels) -> None:
        """Fill `labels`. A pixel takes the label at its centre, or of finer labels the commonest, which may be none."""
        offset = self.offset
        votes = min(_MOST_VOTES, math.ceil(math.sqrt(self.fineness) - 0.05)) if self.fineness >= 2 else 1
        side = max(1, int(1024 / max(1, math.sqrt(self.fineness))))
        whole = Window(0, 0, *self.source.shape)
        for tile in tiles(self.target.shape, (side, side)):
            window = tile.moved(*offset).overlap(whole) if offset else self._bounding(self._around(tile))
            if 0 in window.shape or not (found := read(window)).any():
                continue
            if offset:
                labels[window.moved(-offset[0], -offset[1]).slices] = found
                continue
            x, y = self._samples(tile, votes)
            # What falls beyond the window lands on a border of zeros.
            rows = np.clip(np.floor(y - window.top + 1e-6) + 1, 0, window.height + 1).astype(np.int32)
            columns = np.clip(np.floor(x - window.left + 1e-6) + 1, 0, window.width + 1).astype(np.int32)
            labels[tile.slices] = _commonest(np.pad(found, 1)[rows, columns], votes)

    def _to_source(self, columns: NDArray[np.float64], rows: NDArray[np.float64]) -> Points:
        with np.errstate(invalid="ignore"):
            x, y = self.target.transform @ (columns, rows)
            return ~self.source.transform @ move(x, y, self.target.crs, self.source.crs)

    def _samples(self, tile: Window, votes: int) -> Points:
        """Where an even lattice of `votes` by `votes` samples in each pixel of a tile falls in the source."""
        counts = np.array(tile.shape) * votes
        rows, columns = (
            start + (np.arange(0, count + _MESH, _MESH) + 0.5) / votes
            for start, count in zip(tile, counts, strict=False)
        )
        x, y = (
            np.nan_to_num(mesh, nan=-1e9, posinf=-1e9, neginf=-1e9)
            for mesh in self._to_source(*np.meshgrid(columns, rows))
        )

        def refine(mesh: NDArray[np.float64], count: int) -> NDArray[np.float64]:
            node, part = np.divmod(np.arange(count), _MESH)
            return (mesh[node] + np.diff(mesh, axis=0)[node] * (part / _MESH)[:, None]).T

        return refine(refine(x, counts[0]), counts[1]), refine(refine(y, counts[0]), counts[1])

    def _around(self, window: Window) -> NDArray[np.float64]:
        """The outline of a window of the target, as (x, y) in the source's pixels."""
        corners, along = np.arange(5), np.linspace(0, 4, 129)
        columns = np.interp(along, corners, [window.left, window.right, window.right, window.left, window.left])
        rows = np.interp(along, corners, [window.top, window.top, window.bottom, window.bottom, window.top])
        outline = np.column_stack(self._to_source(columns, rows))
        return outline[np.isfinite(outline).all(1)]

    def _bounding(self, outline: NDArray[np.float64]) -> Window:
        if not len(outline):
            return Window(0, 0, 0, 0)
        (left, top), (right, bottom) = (map(math.floor, corner) for corner in (outline.min(0), outline.max(0)))
        return Window.between(top, left, bottom + 1, right + 1).grown(1, self.source.shape)


def _commonest(samples: Labels, votes: int) -> Labels:
    """The commonest value of each block of `votes` by `votes`. Of equals, the centre's, or else the lowest."""
    if votes == 1:
        return samples
    centre = samples[votes // 2 :: votes, votes // 2 :: votes]
    best, most = centre.copy(), np.zeros(centre.shape, np.uint8)
    blocks = np.array([samples[row::votes, column::votes] for row in range(votes) for column in range(votes)])
    for value in np.flatnonzero(np.bincount(samples.ravel())).tolist():
        count = 2 * (blocks == value).sum(0, dtype=np.uint8) + (centre == value)
        best[count > most] = value
        most = np.maximum(most, count)
    return best
