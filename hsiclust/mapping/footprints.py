"""Where scenes lie on each other: the grid that holds them all, and the ground that two of them share."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from rasterio.transform import Affine

from hsiclust.cube.grid import Grid
from hsiclust.cube.sampling import spread_blocks
from hsiclust.cube.windows import Window
from hsiclust.errors import HsiclustError
from hsiclust.labels.opening import MOST_PIXELS
from hsiclust.labels.warping import move


class Lookup(NamedTuple):
    """The pixels of one grid that lie under some pixels of another."""

    inside: np.ndarray  # which of the other's pixels lie on this grid
    rows: np.ndarray  # of those, here
    columns: np.ndarray

    @property
    def window(self) -> Window:
        rows, columns = self.rows, self.columns
        return Window.between(int(rows.min()), int(columns.min()), int(rows.max()) + 1, int(columns.max()) + 1)

    def pick(self, values: np.ndarray) -> np.ndarray:
        """From (..., y, x) values of `window`, those of the pixels."""
        return values[..., self.rows - self.rows.min(), self.columns - self.columns.min()]


def look_up(rows: np.ndarray, columns: np.ndarray, source: Grid, target: Grid) -> Lookup:
    """The pixels of `target` at the centres of some pixels of `source`."""
    x, y = np.floor(_moved(columns + 0.5, rows + 0.5, source, target))
    inside = (y >= 0) & (y < target.shape[0]) & (x >= 0) & (x < target.shape[1])
    return Lookup(inside, y[inside].astype(np.int32), x[inside].astype(np.int32))


def look_up_window(window: Window, source: Grid, target: Grid) -> Lookup:
    rows, columns = np.mgrid[window.slices]
    return look_up(rows, columns, source, target)


def footprint(grid: Grid, on: Grid) -> Window:
    """The pixels of another grid that hold a grid, also where they lie beyond that other grid's edges."""
    along = np.linspace(0, 1, 17)
    shares = np.hstack([[along, 0 * along], [along, 0 * along + 1], [0 * along, along], [0 * along + 1, along]])
    x, y = _moved(shares[0] * grid.shape[1], shares[1] * grid.shape[0], grid, on)
    if not np.isfinite([x, y]).all():
        return Window(0, 0, 0, 0)
    top, left = (math.floor(axis.min() + 0.01) for axis in (y, x))
    bottom, right = (math.ceil(axis.max() - 0.01) for axis in (y, x))
    return Window.between(top, left, bottom, right)


def overlap(grid: Grid, other: Grid) -> Window:
    """The part of a grid that another may cover. Without a CRS nothing overlaps."""
    if not all(own.crs and (own.crs.is_projected or own.crs.is_geographic) for own in (grid, other)):
        return Window(0, 0, 0, 0)
    return footprint(other, grid).overlap(Window(0, 0, *grid.shape))


def shared_blocks(grid: Grid, other: Grid, count: int) -> Iterator[tuple[Window, Lookup]]:
    """Up to `count` blocks of a grid, spread over where another covers it, each with the other's pixels."""
    area = overlap(grid, other)
    for block in spread_blocks(area.shape, count) if 0 not in area.shape else ():
        window = block.moved(area.top, area.left)
        found = look_up_window(window, grid, other)
        if found.inside.any():
            yield window, found


def union(grids: Sequence[Grid], names: Sequence[str]) -> Grid:
    """The first grid, extended to hold all."""
    for grid, name in zip(grids, names, strict=True):
        if grid.crs is None:
            raise HsiclustError(f"{name} has no map grid, so it cannot be joined with other scenes. Georeference it.")
    footprints = [footprint(grid, grids[0]) for grid in grids]
    whole = Window.around(footprints)
    if whole.height * whole.width > MOST_PIXELS or any(0 in own.shape for own in footprints):
        raise HsiclustError(
            f"{names[0]} and the other scenes lie too far apart for one grid of up to {MOST_PIXELS:,} pixels. Join "
            "those that lie together, and map the others with `apply`."
        )
    return Grid(whole.shape, grids[0].crs, grids[0].transform @ Affine.translation(whole.left, whole.top))


def _moved(columns: np.ndarray, rows: np.ndarray, source: Grid, target: Grid) -> tuple[np.ndarray, np.ndarray]:
    with np.errstate(invalid="ignore"):
        x, y = source.transform @ (columns, rows)
        return ~target.transform @ move(x, y, source.crs, target.crs)
