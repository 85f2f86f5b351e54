"""Sources that are other sources in another order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hsiclust.cube.lazy import as_slice
from hsiclust.cube.windows import Window
from hsiclust.io.source import Source


@dataclass(kw_only=True, eq=False)
class StackedSource(Source):
    """Bands taken from several sources on one grid, such as the two detectors of an instrument."""

    parts: Sequence[Source]
    part_of: np.ndarray  # for each band, its part
    band_in_part: np.ndarray

    def stored(self, bands: np.ndarray, window: Window) -> np.ndarray:
        return self._stacked(bands, window, cached=True)

    def read_stored(self, bands: np.ndarray, window: Window) -> np.ndarray:
        return self._stacked(bands, window, cached=False)

    def _stacked(self, bands: np.ndarray, window: Window, cached: bool) -> np.ndarray:
        out = np.empty((len(bands), *window.shape), self.dtype)
        for index, part in enumerate(self.parts):
            if len(places := np.flatnonzero(self.part_of[bands] == index)):
                read = part.stored if cached else part.read_stored
                out[as_slice(places)] = read(self.band_in_part[bands[places]], window)
        return out


@dataclass(kw_only=True, eq=False)
class FlippedSource(Source):
    """A source with its last row first."""

    original: Source

    def read_stored(self, bands: np.ndarray, window: Window) -> np.ndarray:
        mirrored = window._replace(top=self.grid.shape[0] - window.bottom)
        return self.original.read_stored(bands, mirrored)[:, ::-1]
