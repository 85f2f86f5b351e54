"""Where a computed layer is kept until it is written: in memory if it is small, else in a temporary file."""

import math
import tempfile
import weakref
from typing import Any

import numpy as np

from hsiclust.cube.windows import Window
from hsiclust.errors import HsiclustError

_IN_MEMORY = 4 << 20  # bytes


def blank(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """A layer with no data: NaN for measurements, and 0 for labels."""
    return np.full(shape, np.nan if dtype.kind == "f" else 0, dtype)


class LayerStore:
    """A (y, x, ...) array that is put and read by windows. It starts with no data."""

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype) -> None:
        self.shape, self.dtype = shape, dtype
        self._row_bytes = math.prod(shape[1:]) * dtype.itemsize
        self._array = blank(shape, dtype) if shape[0] * self._row_bytes <= _IN_MEMORY else None
        if self._array is None:
            self._make_file()

    def _make_file(self) -> None:
        """Every byte is written now, since a full disk would crash a write through a memory map."""
        row = blank(self.shape[1:], self.dtype).tobytes()
        try:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._file.close)
            self._file.writelines(row for _ in range(self.shape[0]))
            self._file.flush()
        except OSError as error:
            raise HsiclustError(
                f"Cannot keep the map in {tempfile.gettempdir()}: {error.strerror}. Point TMPDIR to a disk with room."
            ) from error

    def put(self, window: Window, values: np.ndarray) -> None:
        self._view(window)[...] = values

    def read(self, window: Window) -> np.ndarray:
        return np.array(self._view(window))

    def _view(self, window: Window) -> np.ndarray:
        """A file is mapped anew each time, since the pages that a long-lived map has touched count as memory."""
        if self._array is not None:
            return self._array[window.slices]
        rows = np.memmap(self._file, self.dtype, "r+", window.top * self._row_bytes, (window.height, *self.shape[1:]))
        return rows[:, window.left : window.right]

    def __getstate__(self) -> dict[str, Any]:
        return {"shape": self.shape, "dtype": self.dtype, "_array": self.read(Window(0, 0, *self.shape[:2]))}
