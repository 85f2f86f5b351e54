"""Bare arrays: `.npy` and `.mat` files, and arrays in memory."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hsiclust.cube.bands import Bands
from hsiclust.cube.grid import Grid
from hsiclust.cube.lazy import as_slice
from hsiclust.cube.windows import Window
from hsiclust.errors import HsiclustError
from hsiclust.io.raw import RawSource, strides_of
from hsiclust.io.source import Source, check_shape, states_of

_EXPECTED = {2: "a 2-D array (y, x)", 3: "a 3-D cube (y, x, band)"}


@dataclass(kw_only=True, eq=False)
class ArraySource(Source):
    array: Any  # (band, y, x): numpy, or an xarray Variable, which may be lazy

    def stored(self, bands: np.ndarray, window: Window) -> np.ndarray:
        in_memory = isinstance(self.array, np.ndarray)
        return self.read_stored(bands, window) if in_memory else super().stored(bands, window)

    def read_stored(self, bands: np.ndarray, window: Window) -> np.ndarray:
        return np.asarray(self.array[as_slice(bands), *window.slices])


def _described(name: object, shape: tuple[int, ...], dtype: np.dtype, dimensions: int) -> dict[str, Any]:
    """What a source needs to know of a (y, x) or (y, x, band) array."""
    if len(shape) != dimensions and not (dimensions == 2 and shape[2:] == (1,)):
        raise HsiclustError(f"{name} holds an array of shape {shape}, where {_EXPECTED[dimensions]} is needed.")
    if dtype.kind not in "buif":
        raise HsiclustError(f"{name} holds values of type {dtype}, where real numbers are needed.")
    height, width, count = (*shape, 1)[:3]
    check_shape(name, (count, height, width))
    return {
        "name": str(name),
        "dtype": np.dtype("u1") if dtype.kind == "b" else dtype.newbyteorder("="),
        "grid": Grid((height, width)),
        "bands": Bands(np.arange(1, count + 1), total=count),
    }


def from_array(array: np.ndarray, name: object = "The array", dimensions: int = 3, **more: Any) -> ArraySource:
    described = _described(name, array.shape, array.dtype, dimensions)
    return ArraySource(array=np.atleast_3d(array).transpose(2, 0, 1), **described, **more)


def open_npy(path: Path, dimensions: int) -> RawSource:
    try:
        with path.open("rb") as file:
            first = np.lib.format.read_magic(file) == (1, 0)
            read = np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
            (shape, fortran, dtype), skip = read(file), file.tell()
    except Exception as error:  # numpy's parser fails in many ways
        raise HsiclustError(f"{path} is damaged or not a .npy file: {error}") from error
    described = _described(path, shape, dtype, dimensions)
    if path.stat().st_size < skip + math.prod(shape) * dtype.itemsize:
        raise HsiclustError(f"{path} is truncated: it is too short for an array of shape {shape}. Copy it again.")
    height, width, count = (*shape, 1)[:3]
    strides = strides_of((count, height, width), (0, 2, 1) if fortran else (1, 2, 0), dtype.itemsize)
    path = path.absolute()
    layout: dict[str, Any] = {"binary": path, "stored_dtype": dtype, "strides": strides, "skip": skip}
    return RawSource(files=(path,), watched=states_of(path), **layout, **described)
