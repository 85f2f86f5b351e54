"""The part of a source that a cube shows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from hsiclust.cube.bands import Bands
from hsiclust.cube.grid import Window, grid_of
from hsiclust.cube.lazy import WindowedArray, unread
from hsiclust.io.arrays import ArraySource
from hsiclust.io.readers import Source

_REGION_BYTES = 128 << 20  # of stored values that one thread holds


@dataclass(frozen=True, eq=False)
class View:
    """A window of a source, perhaps under a user's mask. It reads any band of the source, not just the cube's."""

    source: Source
    area: Window
    mask: xr.Variable | None = None  # on the source's grid, 0 where pixels are to be left out

    def __call__(self, bands: np.ndarray, window: Window) -> np.ndarray:
        (values,) = self.read_each(bands, [window])
        return values

    def read_each(self, bands: np.ndarray, windows: Sequence[Window]) -> Iterator[np.ndarray]:
        """Scaled float32 values with NaN for no data, of windows that lie near each other."""
        for stored, inside in self.stored_each(bands, windows):
            values = self.source.physical(stored, bands)
            if inside is not None:
                np.copyto(values, np.nan, where=~inside)
            yield values

    def stored_each(
        self, bands: np.ndarray, windows: Sequence[Window]
    ) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
        """Stored values, and which pixels the masks let through if there are any."""
        windows = [window.moved(self.area.top, self.area.left) for window in windows]
        region = Window.around(windows)
        inside = self.source.inside(region)
        if self.mask is not None:
            inside = (self.mask[region.slices].values != 0) & (True if inside is None else inside)
        for window, stored in zip(windows, self.source.read_each(bands, windows), strict=True):
            yield stored, None if inside is None else inside[window.within(region)]

    def region(self, cell: tuple[int, int]) -> tuple[int, int]:
        """The shape, a whole number of cells, of the pieces in which the file is best read."""
        rows, columns = (
            -(-min(c, n) // size) for c, n, size in zip(self.source.chunk, self.area.shape, cell, strict=True)
        )
        most = _REGION_BYTES // (len(self.source.bands) * self.source.dtype.itemsize * cell[0] * cell[1] * columns)
        if self.source.chunk[1] >= self.source.grid.shape[1]:  # strips can be as tall as the scene; tiles are whole
            rows = max(min(rows, most), 1)
        return rows * cell[0], columns * cell[1]

    def variable(self) -> xr.Variable:
        shape = (len(self.source.bands), *self.area.shape)
        return WindowedArray(shape, np.dtype(np.float32), self, self.region((1, 1))[0]).variable()


def view_of(cube: xr.DataArray) -> tuple[View, np.ndarray]:
    """How to read a cube: its view, and the positions of its bands in the view's source.

    A cube that has only been cropped or had bands picked is still read from its file. Any other is its own source.
    """
    if found := unread(cube):
        array, (bands, *area) = found
        view, lengths = array.read, array.shape[1:]
        spans = [range(length)[part] for length, part in zip(lengths, area, strict=True) if isinstance(part, slice)]
        if isinstance(view, View) and len(spans) == 2 and all(span.step == 1 for span in spans):
            window = Window(view.area.top + spans[0].start, view.area.left + spans[1].start, *map(len, spans))
            return replace(view, area=window), np.atleast_1d(np.arange(array.shape[0])[bands])
    grid, chunks = grid_of(cube), cube.chunks
    chunk = (max(chunks[1]), max(chunks[2])) if chunks else Source.chunk
    name = cube.attrs.get("source", "The cube")
    source = ArraySource(name=name, dtype=cube.dtype, grid=grid, bands=Bands.of(cube), array=cube.variable, chunk=chunk)
    return View(source, Window(0, 0, *grid.shape)), np.arange(len(source.bands))
