"""Arrays that xarray indexes lazily, and that are read a window at a time."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import DTypeLike
from xarray.backends import BackendArray
from xarray.core import indexing

from hsiclust.cube.grid import Grid, Window

_PIECE = 1 << 23  # values read at once


@dataclass(eq=False)
class WindowedArray(BackendArray):
    """A (y, x) array over `read(window)`, or a (band, y, x) one over `read(bands, window)`."""

    shape: tuple[int, ...]
    dtype: np.dtype
    read: Callable[..., np.ndarray]
    rows: int = 1  # that are best read together

    def __getitem__(self, key: indexing.ExplicitIndexer) -> np.ndarray:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.OUTER, self._take)

    def _take(self, key: tuple[Any, ...]) -> np.ndarray:
        wanted = [np.arange(length)[part] for length, part in zip(self.shape, key, strict=True)]
        *bands, rows, columns = (np.atleast_1d(index) for index in wanted)
        out = np.empty([*map(len, bands), len(rows), len(columns)], self.dtype)
        if out.size:
            left, right = int(columns.min()), int(columns.max()) + 1
            step = max(_PIECE // (out[..., 0, 0].size * (right - left)) // self.rows, 1) * self.rows
            for piece in np.unique(rows // step):
                (here,) = np.nonzero(rows // step == piece)
                window = Window.between(int(rows[here].min()), left, int(rows[here].max()) + 1, right)
                part = self.read(*bands, window)
                out[..., _run(here), :] = part[..., _run(rows[here] - window.top), :][..., _run(columns - left)]
        return out.reshape([len(index) for index in wanted if np.ndim(index)])

    def variable(self) -> xr.Variable:
        dims = ("band", "y", "x")[-len(self.shape) :]
        return xr.Variable(dims, indexing.CopyOnWriteArray(indexing.LazilyIndexedArray(self)))  # type: ignore[arg-type]


def _run(index: np.ndarray) -> slice | np.ndarray:
    return slice(index[0], index[-1] + 1) if (np.diff(index) == 1).all() else index


def lazy_layer(
    grid: Grid, dtype: DTypeLike, read: Callable[[Window], np.ndarray], attrs: Mapping[str, Any] | None = None
) -> xr.DataArray:
    """A lazy (y, x) array on a grid."""
    return xr.DataArray(WindowedArray(grid.shape, np.dtype(dtype), read).variable(), grid.coords(), attrs=attrs)


def unread(array: xr.DataArray) -> tuple[WindowedArray, tuple[Any, ...]] | None:
    """The windowed array behind one that has only been indexed, with the index. None once it is loaded or changed."""
    lazy = getattr(array.variable._data, "array", None)
    if not isinstance(lazy, indexing.LazilyIndexedArray):
        return None
    inner = lazy.array
    return (inner, lazy.key.tuple) if isinstance(inner, WindowedArray) else None
