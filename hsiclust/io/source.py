"""What every reader gives."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from hsiclust.cube.bands import Bands
from hsiclust.cube.grid import Grid, Window
from hsiclust.errors import HsiclustError
from hsiclust.io.header import Header

MAX_BANDS = 5_000
MAX_SIDE = 2_000_000


def check_shape(name: object, shape: Sequence[int]) -> None:
    """Refuse a (band, y, x) shape that is empty or past the limits."""
    if min(shape) < 1:
        raise HsiclustError(f"{name} is empty: its shape is {tuple(shape)}.")
    if shape[0] > MAX_BANDS:
        raise HsiclustError(f"{name} has too many bands: {shape[0]:,}, where the limit is {MAX_BANDS:,}.")
    if max(shape[1:]) > MAX_SIDE:
        raise HsiclustError(f"{name} is too large: {max(shape[1:]):,} pixels a side, where the limit is {MAX_SIDE:,}.")


@dataclass(kw_only=True, eq=False)
class Source(ABC):
    """A raster's stored values and their meaning: `(stored * gain + offset) / factor`, but for `nodata`.

    Sources hold no open file, so they can be shared by threads and sent to workers.
    """

    name: str
    dtype: np.dtype
    grid: Grid
    bands: Bands
    files: tuple[Path, ...] = ()
    good: np.ndarray | None = None
    nodata: float | None = None
    gains: np.ndarray | None = None
    offsets: np.ndarray | None = None
    factor: float = 1.0
    header: Header | None = None
    tags: dict[str, str] = field(default_factory=dict)
    chunk: tuple[int, int] = (1, 2048)  # rows and columns that are best read together

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.bands), *self.grid.shape

    @abstractmethod
    def read_each(self, bands: np.ndarray, windows: Sequence[Window]) -> Iterator[np.ndarray]:
        """Stored values, (band, y, x) in any memory order, of windows that lie near each other. Bands count from 0."""

    def read(self, bands: Sequence[int] | np.ndarray, window: Window) -> np.ndarray:
        (stored,) = self.read_each(np.asarray(bands), [window])
        return np.array(stored, self.dtype)

    def inside(self, window: Window) -> np.ndarray | None:
        """Where the file's own mask says that there is data, if it has one."""
        return None

    def physical(self, stored: np.ndarray, bands: np.ndarray) -> np.ndarray:
        """Stored values as a new, scaled float32 array in C order, with NaN for no data."""
        gains, offsets = self.scale(bands)
        with np.errstate(over="ignore", invalid="ignore"):
            if offsets.any():  # a sum can cancel, so it takes double precision
                values = (stored * gains[:, None, None] + offsets[:, None, None]).astype(np.float32, order="C")
            elif (gains != 1).any():
                values = stored.astype(np.float32, order="C")
                values *= gains.astype(np.float32)[:, None, None]
            else:
                values = stored.astype(np.float32, order="C")
        holes = self.holes(stored)
        if holes is not None and holes.any():
            np.copyto(values, np.nan, where=holes)
        return values

    def scale(self, bands: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gains and offsets of some bands, with the factor folded in."""
        gains = np.ones(len(bands)) if self.gains is None else self.gains[bands]
        offsets = np.zeros(len(bands)) if self.offsets is None else self.offsets[bands]
        return gains / self.factor, offsets / self.factor

    @property
    def fill(self) -> float | None:
        """`nodata`, if a stored value can equal it."""
        if self.nodata is None or self.dtype.kind == "f":
            return self.nodata
        limits = np.iinfo(self.dtype)
        return int(self.nodata) if float(self.nodata).is_integer() and limits.min <= self.nodata <= limits.max else None

    def holes(self, stored: np.ndarray) -> np.ndarray | None:
        fill = self.fill
        if fill is None or np.isnan(fill):
            return None
        if self.dtype.kind != "f":
            return stored == fill
        with np.errstate(over="ignore"):
            if abs(fill) < 1e15:
                return stored == self.dtype.type(fill)
            return stored <= fill * (1 - 1e-5) if fill < 0 else stored >= fill * (1 - 1e-5)  # headers round these


def take_bands(cube: np.ndarray, bands: np.ndarray) -> np.ndarray:
    """Some bands of a (band, y, x) array, without a copy if they are a run."""
    return cube[bands[0] : bands[-1] + 1] if (np.diff(bands) == 1).all() else cube[bands]
