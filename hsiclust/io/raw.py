"""Values that lie in a file as one plain array, perhaps gzipped."""

import gzip
import math
import mmap
import os
import tempfile
import threading
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO

import numpy as np

from hsiclust.cube.grid import Window
from hsiclust.errors import HsiclustError
from hsiclust.io.source import Source, take_bands

_inflating = threading.Lock()


@dataclass(kw_only=True, eq=False)
class RawSource(Source):
    binary: Path
    stored_dtype: np.dtype  # with its byte order
    axes: tuple[int, ...]  # band 0, y 1 and x 2, from the slowest in the file to the fastest
    skip: int = 0
    gzipped: bool = False

    @property
    def size(self) -> int:
        return self.skip + math.prod(self.shape) * self.dtype.itemsize

    def read_each(self, bands: np.ndarray, windows: Sequence[Window]) -> Iterator[np.ndarray]:
        # The file is mapped anew for each call: the pages that a long-lived map has touched count as memory in use.
        try:
            with self.binary.open("rb") as file:
                number = file.fileno()
                if self.gzipped:
                    with _inflating:
                        number = _inflated(self.binary, os.fstat(number).st_mtime_ns, self.size).fileno()
                memory = mmap.mmap(number, self.size, access=mmap.ACCESS_READ)
        except (OSError, ValueError) as error:
            raise HsiclustError(f"Cannot read {self.binary}: {error}.") from error
        stored = np.ndarray([self.shape[axis] for axis in self.axes], self.stored_dtype, memory, self.skip)
        cube = stored.transpose(np.argsort(self.axes))
        for window in windows:
            yield take_bands(cube[:, *window.slices], bands)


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
