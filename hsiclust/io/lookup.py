"""Swaths on a map grid. Each cell takes one pixel of the swath unchanged, so no spectrum is mixed."""

import math
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from rasterio.crs import CRS
from rasterio.transform import Affine

from hsiclust.cube.grid import Grid
from hsiclust.cube.sampling import BLOCK
from hsiclust.cube.windows import CELL, Window, tiles
from hsiclust.errors import HsiclustError
from hsiclust.io.raw import RawSource
from hsiclust.io.source import Source, facts_of

Lookup = Callable[[Window], tuple[np.ndarray, np.ndarray]]  # each cell's row and column in the swath; row -1 for none
_WIDEST_UTM = 500_000  # metres
_MOST_CELLS = 200_000_000
_TILE = (256, 256)
_RECENT_BYTES = 96 << 20
_FEW_BANDS = 8
_building = threading.Lock()


@dataclass(kw_only=True, eq=False)
class GriddedSource(Source):
    """A swath as seen through a geometric lookup table."""

    swath: Source
    lookup: Lookup

    @property
    def _is_mapped(self) -> bool:
        """Whether the swath is mapped into memory, and so needs no decoding."""
        return isinstance(self.swath, RawSource)

    def stored(self, bands: np.ndarray, window: Window) -> np.ndarray:
        if self._is_mapped or window.width == BLOCK[1]:  # the sample needs little of each tile
            return self.read_stored(bands, window)
        return super().stored(bands, window)

    def read_stored(self, bands: np.ndarray, window: Window) -> np.ndarray:
        return self._gathered(bands, window, self.fill)

    def values(self, bands: np.ndarray, window: Window) -> np.ndarray:
        gains, offsets = self.scale(bands)
        if not self._is_mapped or self.dtype != np.float32 or (gains != 1).any() or offsets.any():
            return super().values(bands, window)
        # The stored values need no scaling, so they need no second copy either.
        try:
            values = self._gathered(bands, window, np.nan)
        finally:
            self.check_unchanged()
        if (holes := self.holes(values)) is not None and holes.any():
            values[holes] = np.nan
        return values

    def _gathered(self, bands: np.ndarray, window: Window, beyond: float | None) -> np.ndarray:
        out = np.full((len(bands), *window.shape), beyond, self.dtype)
        for tile in tiles(self.grid.shape, _TILE, window):
            part = tile.overlap(window)
            rows, columns = self.lookup(part)
            for box, inside in self._boxes(rows, columns):
                if self._is_mapped:  # all bands are a mere view of the file, and some would be a copy
                    stored, places = self.swath.read_stored(np.arange(len(self.bands)), box), bands
                else:
                    stored, places = self._recent(bands.astype(np.intp).tobytes(), box), np.arange(len(bands))
                here = out[:, *part.within(window)]
                _gather(stored, places, np.where(inside, rows - box.top, -1), columns - box.left, here)
        return out

    def _boxes(self, rows: np.ndarray, columns: np.ndarray) -> Iterator[tuple[Window, np.ndarray]]:
        """The windows of the swath that some cells need, and which cells each one serves."""
        found = rows >= 0
        if not found.any():
            return
        top, left = int(rows[found].min()), int(columns[found].min())
        box = Window.between(top, left, int(rows[found].max()) + 1, int(columns[found].max()) + 1)
        if box.overlap(Window(0, 0, *self.swath.grid.shape)) != box:
            raise HsiclustError(
                f"{self.name}: its lookup table points outside the swath. Was only one of them cropped?"
            )
        for part in [box] if self._is_mapped else tiles(self.swath.grid.shape, self.swath.chunk, box):
            inside = (rows >= part.top) & (rows < part.bottom) & (columns >= part.left) & (columns < part.right)
            if inside.any():
                yield part, inside

    @cached_property
    def _recent(self) -> Callable[[bytes, Window], np.ndarray]:
        """Neighbouring tiles of the grid need some of the same chunks of the swath."""
        chunk_bytes = len(self.bands) * math.prod(self.swath.chunk) * self.dtype.itemsize
        swath = self.swath
        return lru_cache(max(_RECENT_BYTES // chunk_bytes, 1))(
            lambda bands, chunk: swath.read_stored(np.frombuffer(bands, np.intp), chunk)
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_recent"}


def _gather(stored: np.ndarray, bands: np.ndarray, rows: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    """Copy to `out` the spectra at those rows and columns of `stored` where the row is not negative."""
    if len(bands) > _FEW_BANDS and stored.dtype.isnative:
        from hsiclust.io.gathering import gather_spectra  # numba takes long to import

        gather_spectra(stored, bands, rows, columns, out)
    else:
        found = rows >= 0
        out[:, found] = stored[bands[:, None], rows[found], columns[found]]


def on_grid(swath: Source, grid: Grid, lookup: Lookup) -> GriddedSource:
    """The swath on a grid. Cells beyond it hold its nodata value; it is given one if it has none."""
    facts = facts_of(swath, grid=grid, block=(CELL[0], 2048) if isinstance(swath, RawSource) else _TILE)
    if swath.fill is None:
        facts |= {"dtype": np.result_type(swath.dtype, np.float32), "nodata": np.nan}
    return GriddedSource(swath=swath, lookup=lookup, **facts)


@dataclass(eq=False)
class StoredLookup:
    """A product's own table. It counts from 1, with 0 for none, and marks a neighbour that fills a gap by its sign."""

    rows: Source
    columns: Source

    def __call__(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        found = []
        for table in self.rows, self.columns:
            stored = table.stored(np.zeros(1, int), window)[0]
            if table.fill:
                stored = np.where(np.isnan(stored) | (stored == table.fill), 0, stored)
            found.append(np.abs(stored).astype(np.int32) - 1)
        return np.where(found[1] < 0, -1, found[0]), found[1]


@dataclass(eq=False)
class NearestLookup:
    """The table for a swath that has only longitudes and latitudes. It is worked out when it is first needed."""

    grid: Grid
    longitudes: np.ndarray
    latitudes: np.ndarray
    _table: np.ndarray | None = field(default=None, repr=False)

    def __call__(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        with _building:
            if self._table is None:
                self._table = self._nearest()
        return np.divmod(self._table[window.slices], self.longitudes.shape[1])

    def _nearest(self) -> np.ndarray:
        from scipy.spatial import KDTree

        centres = np.stack(~self.grid.transform @ _project(self.longitudes, self.latitudes, self.grid.crs), axis=-1)
        # A pixel covers the cells within half of its diagonal. Pixels grow toward the edges of a wide swath.
        down, across = (_spacing(centres, axis) for axis in (0, 1))
        radii = 0.55 * np.hypot(down, across)
        known = np.flatnonzero(np.isfinite(radii) & np.isfinite(centres[..., 0]))
        tree = KDTree(centres.reshape(-1, 2)[known], balanced_tree=False, compact_nodes=False)
        radii, known = np.append(radii.ravel()[known], 0), np.append(known, -1)  # the tree's index for no neighbour
        table = np.empty(self.grid.shape, np.int32)
        for window in tiles(self.grid.shape, (256, self.grid.shape[1])):
            rows, columns = np.mgrid[window.slices] + 0.5
            distances, index = tree.query(np.stack([columns, rows], -1), distance_upper_bound=radii.max())
            table[window.slices] = np.where(distances <= radii[index], known[index], -1)
        return table


def swath_lookup(longitudes: np.ndarray, latitudes: np.ndarray, swath: Source) -> NearestLookup:
    """A north-up grid with cells of the swath's pixel size: in UTM, or for a wide swath in an equal-area projection."""
    known = (np.abs(longitudes) <= 360) & (np.abs(latitudes) <= 90) & ((longitudes != 0) | (latitudes != 0))
    if known.shape != swath.grid.shape or min(known.shape) < 2 or known.sum() < 4:
        raise HsiclustError(f"{swath.name}: its longitudes and latitudes are missing, or do not fit its pixels.")
    longitudes, latitudes = (np.where(known, angles, np.nan) for angles in (longitudes, latitudes))
    step = max(1, min(known.shape) // 100)
    rows, columns = (np.unique(np.r_[0:length:step, length - 1]) for length in known.shape)
    some = longitudes[np.ix_(rows, columns)], latitudes[np.ix_(rows, columns)]

    centre = np.nanmean(np.exp(1j * np.radians(some[0])))  # as a direction, since the swath may cross 180 degrees
    longitude, latitude = round(math.degrees(np.angle(centre)), 2), round(float(np.nanmean(some[1])), 2)
    crs = CRS.from_dict(proj="laea", lon_0=longitude, lat_0=latitude, x_0=5e6, y_0=5e6, datum="WGS84", units="m")
    x, y = _project(*some, crs)
    if np.nanmax(x) - np.nanmin(x) < _WIDEST_UTM and abs(latitude) < 80:
        crs = CRS.from_epsg((32601 if latitude >= 0 else 32701) + int((longitude + 180) // 6) % 60)
        x, y = _project(*some, crs)
    centres = np.stack([x, y], axis=-1)
    spacing = min(np.nanmedian(_spacing(centres, axis)) for axis in (0, 1)) / step
    size = float(f"{spacing:.2g}")
    if not size > 0 or (np.nanmax(x) - np.nanmin(x)) * (np.nanmax(y) - np.nanmin(y)) > _MOST_CELLS * size**2:
        raise HsiclustError(f"{swath.name}: its longitudes and latitudes are not those of a swath.")
    left, top = math.floor(np.nanmin(x) / size) - 1, math.ceil(np.nanmax(y) / size) + 1
    shape = top - math.floor(np.nanmin(y) / size) + 1, math.ceil(np.nanmax(x) / size) + 1 - left
    return NearestLookup(Grid(shape, crs, Affine(size, 0, left * size, 0, -size, top * size)), longitudes, latitudes)


def _project(longitudes: np.ndarray, latitudes: np.ndarray, crs: CRS | None) -> tuple[np.ndarray, np.ndarray]:
    from pyproj import Transformer

    x, y = Transformer.from_crs(4326, crs, always_xy=True).transform(longitudes, latitudes)
    return np.where(np.isfinite(x), x, np.nan), np.where(np.isfinite(y), y, np.nan)


def _spacing(centres: np.ndarray, axis: int) -> np.ndarray:
    """Each (y, x, 2) centre's distance to its nearer neighbour along an axis, so that a gap does not count."""
    steps = np.moveaxis(np.linalg.norm(np.diff(centres, axis=axis), axis=-1), axis, 0)
    nearer = np.fmin(np.concatenate([steps[:1], steps]), np.concatenate([steps, steps[-1:]]))
    return np.moveaxis(nearer, 0, axis)
