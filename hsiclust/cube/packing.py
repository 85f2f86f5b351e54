"""How a cube's values were stored. It lies in the cube's `encoding`, which xarray drops when the values change."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import xarray as xr


@dataclass(frozen=True, eq=False)
class Packing:
    """A value is `stored * gain + offset`, with a gain and an offset for each band. A stored `nodata` became NaN."""

    numbers: np.ndarray
    gains: np.ndarray
    offsets: np.ndarray
    dtype: np.dtype
    nodata: float | None = None

    @classmethod
    def of(cls, cube: xr.DataArray) -> Self:
        """The packing of the cube's own bands. Where none is known, the values are taken as stored."""
        numbers, known = cube["band"].values, cube.encoding.get("packing")
        if known is None or not np.isin(numbers, known.numbers).all():
            return cls(numbers, np.ones(len(numbers)), np.zeros(len(numbers)), cube.dtype)
        order = np.argsort(known.numbers)
        return known.take(order[np.searchsorted(known.numbers, numbers, sorter=order)])

    def take(self, positions: np.ndarray) -> Self:
        return replace(
            self, numbers=self.numbers[positions], gains=self.gains[positions], offsets=self.offsets[positions]
        )

    def stored(self, spectra: np.ndarray) -> np.ndarray:
        """The stored values of (band, pixel) spectra, but for the rounding of float32."""
        with np.errstate(all="ignore"):
            return ((spectra - self.offsets[:, None]) / self.gains[:, None]).astype(np.float32)
