"""Where a computed map is kept until it is written: in memory if it is small, else in a temporary file."""

import tempfile
import threading
import weakref

import numpy as np

from hsiclust.cube.grid import Window, paste, tiles
from hsiclust.cube.streaming import TILE
from hsiclust.errors import HsiclustError

_IN_MEMORY = 16 << 20


class TileStore:
    """A (y, x) layer. Tiles that were never put hold `fill`."""

    def __init__(self, shape: tuple[int, int], dtype: type, fill: float) -> None:
        self.shape, self.dtype, self.fill = shape, np.dtype(dtype), fill
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._starts: dict[Window, int] = {}
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def put(self, tile: Window, values: np.ndarray) -> None:
        try:
            self._starts[tile] = self._file.seek(0, 2)
            self._file.write(values.astype(self.dtype).tobytes())
            self._file.flush()
        except OSError as error:
            raise HsiclustError(
                f"Cannot keep the map in {tempfile.gettempdir()}: {error.strerror}. Point TMPDIR to a disk with room."
            ) from error

    def read(self, window: Window) -> np.ndarray:
        out = np.full(window.shape, self.fill, self.dtype)
        for tile in tiles(self.shape, TILE, window):
            if tile in self._starts:
                with self._lock:
                    self._file.seek(self._starts[tile])
                    content = self._file.read(tile.height * tile.width * self.dtype.itemsize)
                paste(out, window, np.frombuffer(content, self.dtype).reshape(tile.shape), tile)
        return out
