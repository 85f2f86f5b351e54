"""Values that lie in a file as one plain array, perhaps gzipped."""

import gzip
import mmap
import os
import sys
import tempfile
import threading
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO

import numpy as np

from hsiclust.cube.lazy import as_slice
from hsiclust.cube.windows import Window
from hsiclust.errors import HsiclustError
from hsiclust.io.source import Source

_SLAB_BYTES = 64 << 20  # of the file that are mapped at once where the address space is limited
_inflating = threading.Lock()


def strides_of(
    shape: Sequence[int], axes: Sequence[int], itemsize: int, padding: Sequence[int] = (0, 0)
) -> tuple[int, ...]:
    """The bytes from one band, row and column to the next.

    `axes` lists band 0, y 1 and x 2 from the slowest in the file to the fastest. `padding` is the extra bytes in each
    step along the slowest axis and the middle one.
    """
    middle = shape[axes[2]] * itemsize + padding[1]
    by_axis = {axes[0]: shape[axes[1]] * middle + padding[0], axes[1]: middle, axes[2]: itemsize}
    return by_axis[0], by_axis[1], by_axis[2]


@dataclass(kw_only=True, eq=False)
class RawSource(Source):
    """The file is mapped a window at a time, since the pages that a long-lived map has touched count as memory."""

    binary: Path
    stored_dtype: np.dtype  # with its byte order
    strides: tuple[int, ...]
    skip: int = 0  # the bytes before the first value
    unpacked_size: int | None = None  # of a gzip file

    def stored(self, bands: np.ndarray, window: Window) -> np.ndarray:
        if _address_space_is_limited() or window.height > self.chunk[0]:
            return self.read_stored(bands, window)
        return super().stored(np.arange(len(self.bands)), window)[as_slice(bands)]  # a run of bands is a mere view

    def read_stored(self, bands: np.ndarray, window: Window) -> np.ndarray:
        if not _address_space_is_limited() or np.ptp(bands) * self.strides[0] <= _SLAB_BYTES:
            return self._mapped(bands, window)
        slabs = bands * self.strides[0] // _SLAB_BYTES
        out = np.empty((len(bands), *window.shape), self.stored_dtype)
        for slab in np.unique(slabs):
            out[slabs == slab] = self._mapped(bands[slabs == slab], window)
        return out

    def _mapped(self, bands: np.ndarray, window: Window) -> np.ndarray:
        first = int(bands.min())
        shape = (int(bands.max()) - first + 1, *window.shape)
        start = self.skip + int(np.dot(self.strides, (first, window.top, window.left)))
        end = start + int(np.dot(self.strides, np.subtract(shape, 1))) + self.stored_dtype.itemsize
        page = start - start % mmap.ALLOCATIONGRANULARITY
        try:
            with self.binary.open("rb") as file:
                number = file.fileno()
                if self.unpacked_size:
                    with _inflating:
                        number = _inflated(self.binary, os.fstat(number).st_mtime_ns, self.unpacked_size).fileno()
                memory = mmap.mmap(number, end - page, access=mmap.ACCESS_READ, offset=page)
        except (OSError, ValueError) as error:
            raise HsiclustError(f"Cannot read {self.binary}: {error}.") from error
        return np.ndarray(shape, self.stored_dtype, memory, start - page, self.strides)[as_slice(bands - first)]


def _address_space_is_limited() -> bool:
    if sys.platform == "win32":
        return False
    import resource

    return resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY


@lru_cache(maxsize=4)
def _inflated(path: Path, modified: int, size: int) -> IO[bytes]:
    """A temporary file with the content of a gzip file, which cannot be read by windows."""
    plain = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        with gzip.open(path) as packed:
            while plain.tell() <= size and (piece := packed.read(1 << 22)):
                plain.write(piece)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise HsiclustError(f"{path} is damaged or not compressed with gzip: {error}.") from error
    if plain.tell() != size:
        raise HsiclustError(f"{path} does not unpack to the {size:,} bytes that its header describes.")
    plain.flush()
    return plain
