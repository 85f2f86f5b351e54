"""Arrays in HDF5 files, which NetCDF-4, HDF-EOS5 and MATLAB 7.3 files also are."""

import itertools
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from hsiclust.cube.bands import Bands
from hsiclust.cube.grid import Grid
from hsiclust.cube.lazy import as_slice
from hsiclust.cube.windows import CELL, Window
from hsiclust.errors import HsiclustError
from hsiclust.io.kinds import not_a
from hsiclust.io.raw import RawSource
from hsiclust.io.source import Source, check_shape, states_of

Axes = tuple[int | None, int, int]  # the array's axes for band, y and x; None for an array of one band
LAYER: Axes = (None, 0, 1)
BANDS_FIRST: Axes = (0, 1, 2)
BANDS_LAST: Axes = (2, 0, 1)
_MOST_BLOCK_BYTES = 96 << 20
_MOST_LISTED_VALUES = 50_000_000


@contextmanager
def opened_hdf5(path: Path) -> Iterator[h5py.File]:
    """An open file. One that fails now or while it is read, or that holds what no product does, is bad input."""
    try:
        with h5py.File(path, "r") as file:
            yield file
    except (OSError, RuntimeError, zlib.error) as error:
        if "signature not found" in str(error) and path.suffix.lower() != ".mat":
            raise HsiclustError(not_a(path, "an HDF5 or NetCDF file", "Download it again.")) from error
        if "truncated" in str(error) or "signature not found" in str(error):
            raise HsiclustError(f"{path} is truncated: its end is missing. Download or copy it again.") from error
        raise HsiclustError(f"Cannot read {path}: {error}. Download or copy it again.") from error
    except (KeyError, ValueError, TypeError, IndexError) as error:
        raise HsiclustError(f"{path} is not laid out as its kind of file should be: {error}.") from error


def member(group: h5py.Group, *names: str) -> Any:
    """The first of these groups or arrays that is there. A product without any is refused."""
    for name in names:
        if name in group:
            return group[name]
    lacking = f"{group.name}/{names[0]}".lstrip("/")
    raise HsiclustError(
        f"{group.file.filename} is incomplete: it lacks '{lacking}'. Tools that crop NetCDF or HDF5 often lose such "
        "parts. Give the whole product, with --area."
    )


def plain(value: Any) -> Any:
    """An attribute or a small array, with text as str, and a single value out of its array."""
    if isinstance(value, h5py.Dataset):
        if value.size > _MOST_LISTED_VALUES:
            raise HsiclustError(f"{value.file.filename}: '{value.name}' has over {_MOST_LISTED_VALUES:,} values.")
        value = value[()]
    if isinstance(value, np.ndarray | np.generic) and value.size == 1:
        value = value.item()
    return value.decode("utf-8", "backslashreplace").rstrip("\0") if isinstance(value, bytes) else value


def attribute(item: Any, name: str) -> Any:
    """An attribute that a product must have."""
    if name not in item.attrs:
        raise HsiclustError(
            f"{item.file.filename} is incomplete: it lacks the attribute '{name}'. Download the whole product."
        )
    return plain(item.attrs[name])


def source_of(dataset: h5py.Dataset, axes: Axes) -> Source:
    """An array as a source without a grid or wavelengths. CF's fill value, scale and offset are taken over."""
    path, used = Path(dataset.file.filename), [axis for axis in axes if axis is not None]
    spare = [length for axis, length in enumerate(dataset.shape) if axis not in used]
    if dataset.ndim <= max(used) or any(length != 1 for length in spare) or dataset.dtype.kind not in "buif":
        raise HsiclustError(f"{path}: '{dataset.name}' holds {dataset.shape} of {dataset.dtype}, which does not fit.")
    count, height, width = (1 if axis is None else dataset.shape[axis] for axis in axes)
    check_shape(path, (count, height, width))
    attrs = {name: plain(dataset.attrs[name]) for name in _PACKING if name in dataset.attrs}
    stored_dtype = np.dtype("u1") if dataset.dtype.kind == "b" else dataset.dtype
    described = {
        "name": str(path),
        "files": (path.absolute(),),
        "watched": states_of(path),
        "dtype": stored_dtype.newbyteorder("="),
        "grid": Grid((height, width)),
        "bands": Bands(np.arange(1, count + 1), total=count),
        **cf_packing(attrs, count),
    }
    # An array that is stored in one piece is mapped into memory, which needs no lock and no copy.
    if dataset.chunks is None and dataset.id.get_storage_size() == dataset.nbytes and dataset.id.get_offset():
        steps = [int(np.prod(dataset.shape[axis + 1 :])) * dataset.dtype.itemsize for axis in range(dataset.ndim)]
        strides = tuple(0 if axis is None else steps[axis] for axis in axes)
        layout = {"stored_dtype": stored_dtype, "strides": strides, "skip": dataset.id.get_offset()}
        return RawSource(binary=path.absolute(), **layout, **described)
    chunks = dataset.chunks or (1,) * dataset.ndim
    block = block_for((chunks[axes[1]], chunks[axes[2]]), (count, height, width), stored_dtype)
    return Hdf5Source(path=path.absolute(), variable=dataset.name, axes=axes, block=block, **described)


_PACKING = ("_FillValue", "missing_value", "scale_factor", "add_offset")


def cf_packing(attrs: dict[str, Any], count: int) -> dict[str, Any]:
    """A source's nodata, gains and offsets, from attributes that follow the CF conventions."""
    fills = [np.ravel(attrs[name])[0] for name in ("_FillValue", "missing_value") if name in attrs]
    return {
        "nodata": next((float(fill) for fill in fills if not np.isnan(float(fill))), np.nan if fills else None),
        "gains": np.broadcast_to(np.array(attrs.get("scale_factor", 1), float), count),
        "offsets": np.broadcast_to(np.array(attrs.get("add_offset", 0), float), count),
    }


def block_for(chunk: tuple[int, int], shape: tuple[int, int, int], dtype: np.dtype) -> tuple[int, int]:
    """The rows and columns to decode together: whole cells that cover a stored chunk, as far as memory allows."""
    rows, columns = (-(-length // cell) * cell for length, cell in zip(chunk, CELL, strict=True))
    row_bytes = shape[0] * min(columns, shape[2]) * dtype.itemsize
    return min(rows, max(_MOST_BLOCK_BYTES // (row_bytes * CELL[0]), 1) * CELL[0]), columns


@dataclass(kw_only=True, eq=False)
class Hdf5Source(Source):
    """An array that is stored in chunks."""

    path: Path
    variable: str
    axes: Axes

    def read_stored(self, bands: np.ndarray, window: Window) -> np.ndarray:
        out = np.empty((len(bands), *window.shape), self.dtype)
        with opened_hdf5(self.path) as file:
            dataset = file[self.variable]
            filters = _filters(dataset)
            size = [1 if axis is None else (dataset.chunks or dataset.shape)[axis] for axis in self.axes]
            rows, columns = range(window.top, window.bottom), range(window.left, window.right)
            starts = [
                np.unique(np.array(index) // step) * step
                for index, step in zip((bands, rows, columns), size, strict=True)
            ]
            for first, top, left in itertools.product(*(own.tolist() for own in starts)):
                chunk = Window(top, left, size[1], size[2])
                shared = chunk.overlap(window)
                places = np.flatnonzero((bands >= first) & (bands < first + size[0]))
                values = self._inflated(dataset, filters, (first, top, left))
                if values is None:
                    values, chunk = self._through_h5py(dataset, slice(first, first + size[0]), shared), shared
                wanted = values[as_slice(bands[places] - first), *shared.within(chunk)]
                out[as_slice(places), *shared.within(window)] = wanted
        return out

    def _inflated(self, dataset: h5py.Dataset, filters: list[int], corner: tuple[int, ...]) -> np.ndarray | None:
        """A whole chunk, if it is merely deflated. h5py would hold one lock for all threads while it inflates."""
        if filters not in ([h5py.h5z.FILTER_DEFLATE], [h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_DEFLATE]):
            return None
        try:
            skipped, packed = dataset.id.read_direct_chunk(self._in_file_order(corner, 0, dataset.ndim))
        except (RuntimeError, OSError, ValueError):  # the chunk was never written
            return None
        if skipped:
            return None
        itemsize = dataset.dtype.itemsize
        content = np.frombuffer(zlib.decompress(packed, bufsize=int(np.prod(dataset.chunks)) * itemsize), np.uint8)
        if h5py.h5z.FILTER_SHUFFLE in filters:  # all first bytes are stored together, then all second bytes
            content = np.stack(tuple(content.reshape(itemsize, -1)), axis=1)
        return self._in_our_order(content.view(dataset.dtype).reshape(dataset.chunks))

    def _through_h5py(self, dataset: h5py.Dataset, bands: slice, window: Window) -> np.ndarray:
        return self._in_our_order(dataset[self._in_file_order((bands, *window.slices), slice(1), dataset.ndim)])

    def _in_file_order(self, ours: tuple[Any, ...], spare: Any, count: int) -> tuple[Any, ...]:
        by_axis = dict(zip(self.axes, ours, strict=True))
        return tuple(by_axis.get(axis, spare) for axis in range(count))

    def _in_our_order(self, values: np.ndarray) -> np.ndarray:
        values = values[..., None]  # an axis for the band of a layer
        axes = [-1 if axis is None else axis for axis in self.axes]
        moved = np.moveaxis(values, axes, (0, 1, 2))
        return moved.reshape(moved.shape[:3])


def _filters(dataset: h5py.Dataset) -> list[int]:
    settings = dataset.id.get_create_plist()
    return [settings.get_filter(index)[0] for index in range(settings.get_nfilters())]
