"""Arrays that xarray indexes lazily, and that are read a window at a time."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import DTypeLike
from xarray.backends import BackendArray, BackendEntrypoint
from xarray.core import indexing  # the part of xarray's backend API that gives lazy indexing

from hsiclust.cube.grid import Grid
from hsiclust.cube.windows import CELL, Window, assemble, tiles

ReadBands = Callable[[np.ndarray, Window], np.ndarray]  # band positions from 0 and a window, to (band, y, x)
DEFAULT_CHUNK = (1, 2048)
_VALUES_AT_ONCE = 1 << 23
_STRIP_BYTES = 128 << 20


def lazy_cube(shape: tuple[int, ...], read: ReadBands, chunk: tuple[int, int] = DEFAULT_CHUNK) -> xr.Variable:
    """A lazy float32 (band, y, x) variable. `chunk` is the rows and columns that are best read together."""
    variable = _lazy(_WindowedArray(shape, np.dtype(np.float32), read, chunk[0]))
    variable.encoding = {"preferred_chunks": {"y": chunk[0], "x": chunk[1]}}
    return variable


def lazy_layer(
    grid: Grid, dtype: DTypeLike, read: Callable[[Window], np.ndarray], attrs: Mapping[str, Any] | None = None
) -> xr.DataArray:
    """A lazy (y, x) array on a grid."""
    return xr.DataArray(_lazy(_WindowedArray(grid.shape, np.dtype(dtype), read)), grid.coords(), attrs=attrs)


def lazy_step(cube: xr.DataArray, read: ReadBands, band_coords: Mapping[str, Any] | None = None) -> xr.DataArray:
    """A lazy cube on the grid of another, with other values, and with `band_coords` also other bands."""
    coords = cube.coords
    if band_coords is not None:
        coords = cube.isel(band=0, drop=True).coords.assign(band_coords)
    variable = lazy_cube((len(coords["band"]), *cube.shape[1:]), read, chunk_of(cube.variable))
    return xr.DataArray(variable, coords, attrs=cube.attrs)


def chunk_of(variable: xr.Variable) -> tuple[int, int]:
    """The rows and columns of a (band, y, x) variable that are best read together."""
    if variable.chunks:
        return fit_chunk((max(variable.chunks[1]), max(variable.chunks[2])), variable.shape, variable.dtype)
    preferred = variable.encoding.get("preferred_chunks", {})
    return preferred.get("y", DEFAULT_CHUNK[0]), preferred.get("x", DEFAULT_CHUNK[1])


def fit_chunk(block: tuple[int, int], shape: tuple[int, ...], dtype: np.dtype) -> tuple[int, int]:
    """The chunk to read a file in, from its blocks. Strips are joined or split to a handy height; tiles stay whole."""
    bands, height, width = shape
    rows, columns = min(block[0], height), min(block[1], width)
    if rows < CELL[0]:
        rows = CELL[0] if CELL[0] % rows == 0 else rows * -(-CELL[0] // rows)
    if columns == width:
        most = _STRIP_BYTES // (bands * width * dtype.itemsize * CELL[0])
        rows = min(rows, max(most, 1) * CELL[0])
    return rows, columns


def window_reader(variable: xr.Variable) -> ReadBands:
    """A function that reads windows of any (band, y, x) variable. It computes a Dask chunk once for nearby windows."""
    read = partial(read_window, variable)
    return ChunkCache(read, variable.shape[1:], chunk_of(variable)) if variable.chunks else read


def read_window(variable: xr.Variable, bands: np.ndarray, window: Window) -> np.ndarray:
    """The values may be a view of the variable's own, so they must not be changed in place."""
    return variable[as_slice(bands), *window.slices].values


def as_slice(index: np.ndarray) -> slice | np.ndarray:
    """A run of positions as a slice, which takes no copy. Any other positions as they are."""
    return slice(int(index[0]), int(index[-1]) + 1) if (np.diff(index) == 1).all() else index


class ChunkCache:
    """Reads small windows by way of the whole chunks that hold them. Each thread keeps the chunks that it read last."""

    def __init__(self, read: ReadBands, shape: tuple[int, ...], chunk: tuple[int, int]) -> None:
        self.read, self.shape, self.chunk = read, (shape[0], shape[1]), chunk
        self._threads = threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        return ChunkCache, (self.read, self.shape, self.chunk)

    def __call__(self, bands: np.ndarray, window: Window) -> np.ndarray:
        if window.height * window.width > CELL[0] * CELL[1] or window.shape == self.shape:
            return self.read(bands, window)
        held = self._threads.__dict__.setdefault("chunks", {})
        keys = {chunk: (bands.tobytes(), chunk) for chunk in tiles(self.shape, self.chunk, window)}
        if not held.keys() >= set(keys.values()):
            for stale in held.keys() - set(keys.values()):
                del held[stale]
            held |= {key: self.read(bands, chunk) for chunk, key in keys.items() if key not in held}
        if len(keys) == 1:
            ((chunk, key),) = keys.items()
            return held[key][:, *window.within(chunk)]
        pieces = [(chunk, np.moveaxis(held[key], 0, -1)) for chunk, key in keys.items()]
        out = np.empty((pieces[0][1].shape[-1], *window.shape), pieces[0][1].dtype)
        assemble(window, pieces, np.moveaxis(out, 0, -1))
        return out


@dataclass(eq=False)
class _WindowedArray(BackendArray):
    """A (y, x) array over `read(window)`, or a (band, y, x) one over `read(bands, window)`."""

    shape: tuple[int, ...]
    dtype: np.dtype
    read: Callable[..., np.ndarray]
    chunk_rows: int = 1

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __getitem__(self, key: indexing.ExplicitIndexer) -> np.ndarray:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.OUTER, self._take)

    def _take(self, key: tuple[Any, ...]) -> np.ndarray:
        wanted = [
            np.arange(*part.indices(length)) if isinstance(part, slice) else np.asarray(part)
            for length, part in zip(self.shape, key, strict=True)
        ]
        *bands, rows, columns = map(np.atleast_1d, wanted)
        full_shape = [*map(len, bands), len(rows), len(columns)]
        shape = [len(index) for index in wanted if index.ndim]
        if 0 in full_shape:
            return np.empty(shape, self.dtype)
        left, right = int(columns.min()), int(columns.max()) + 1

        def read_rows(some: np.ndarray) -> np.ndarray:
            window = Window.between(int(some.min()), left, int(some.max()) + 1, right)
            values = self.read(*bands, window)
            return values[..., as_slice(some - window.top), :][..., as_slice(columns - left)]

        row_values = (len(bands[0]) if bands else 1) * (right - left)
        step = max(_VALUES_AT_ONCE // (row_values * self.chunk_rows), 1) * self.chunk_rows
        if np.ptp(rows) < step:
            return np.ascontiguousarray(read_rows(rows), self.dtype).reshape(shape)
        out = np.empty(full_shape, self.dtype)
        for strip in np.unique(rows // step):
            here = np.flatnonzero(rows // step == strip)
            out[..., as_slice(here), :] = read_rows(rows[here])
        return out.reshape(shape)


class _Backend(BackendEntrypoint):
    def open_dataset(self, array: Any, *, drop_variables: Any = None) -> xr.Dataset:
        dims = ("band", "y", "x")[-len(array.shape) :]
        return xr.Dataset({"values": xr.Variable(dims, indexing.LazilyIndexedArray(array))})


def _lazy(array: Any) -> xr.Variable:
    return xr.open_dataset(array, engine=_Backend, cache=False)["values"].variable
