"""What every reader gives: a file's stored values and their meaning, from which the lazy cube is made."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import xarray as xr

from hsiclust.cube.bands import Bands
from hsiclust.cube.grid import Grid
from hsiclust.cube.lazy import DEFAULT_CHUNK, ChunkCache, fit_chunk, lazy_cube, lazy_layer
from hsiclust.cube.masks import with_mask
from hsiclust.cube.packing import Packing
from hsiclust.cube.windows import Window
from hsiclust.errors import HsiclustError
from hsiclust.io.header import Header

MAX_BANDS = 5_000
MAX_SIDE = 2_000_000
CLOUD_REASONS = ("cloud", "cirrus", "shadow")
FileState = tuple[int, int] | None  # a size and a time of change, or None if there is no such file


def check_shape(name: object, shape: Sequence[int]) -> None:
    """Refuse a (band, y, x) shape that is empty or past the limits."""
    if min(shape) < 1:
        raise HsiclustError(f"{name} is empty: its shape is {tuple(shape)}.")
    if shape[0] > MAX_BANDS:
        raise HsiclustError(f"{name} has too many bands: {shape[0]:,}, where the limit is {MAX_BANDS:,}.")
    if max(shape[1:]) > MAX_SIDE:
        raise HsiclustError(f"{name} is too large: {max(shape[1:]):,} pixels a side, where the limit is {MAX_SIDE:,}.")


def file_state(path: Path) -> FileState:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def states_of(*paths: Path) -> dict[Path, FileState]:
    """A source's `watched` files, as they are now."""
    return {path.absolute(): file_state(path) for path in paths}


@dataclass(kw_only=True, eq=False)
class Source(ABC):
    """A raster's stored values and their meaning: `(stored * gain + offset) / factor`, but for `nodata`.

    A reader subclasses it and writes `read_stored`. Sources hold no open file, so they can be shared by threads and
    sent to workers.
    """

    name: str
    dtype: np.dtype
    grid: Grid
    bands: Bands
    files: tuple[Path, ...] = ()  # everything that is read, which no output may replace
    watched: dict[Path, FileState] = field(default_factory=dict)  # the files of pixels, which must not change
    good: np.ndarray | None = None
    nodata: float | None = None
    gains: np.ndarray | None = None
    offsets: np.ndarray | None = None
    factor: float = 1.0
    header: Header | None = None
    tags: dict[str, str] = field(default_factory=dict)
    block: tuple[int, int] = DEFAULT_CHUNK  # the rows and columns that the file decodes together
    has_mask: bool = False  # whether `read_mask` says where there is data
    product: str | None = None  # a sensor's name and the level, such as "EMIT L2A"
    clouds: Callable[[Window], np.ndarray] | None = None  # gives 0, or the place from 1 of a reason in CLOUD_REASONS
    references: tuple[Path, Path] | None = None  # the white and dark frames that came with a camera's counts

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.bands), *self.grid.shape

    @property
    def chunk(self) -> tuple[int, int]:
        return fit_chunk(self.block, self.shape, self.dtype)

    @abstractmethod
    def read_stored(self, bands: np.ndarray, window: Window) -> np.ndarray:
        """Stored values as (band, y, x), in any memory order and perhaps a view. Bands count from 0."""

    def read_mask(self, window: Window) -> np.ndarray:
        """Where the file's own mask says that there is data."""
        raise NotImplementedError

    def stored(self, bands: np.ndarray, window: Window) -> np.ndarray:
        """`read_stored`, without decoding a chunk again for each small window in it."""
        return self._chunks(bands, window)

    def read(self, bands: Sequence[int] | np.ndarray, window: Window) -> np.ndarray:
        """A copy of some stored values."""
        stored = np.array(self.read_stored(np.asarray(bands), window), self.dtype)
        self.check_unchanged()
        return stored

    def inside(self, window: Window) -> np.ndarray | None:
        """`read_mask`, if the file has a mask."""
        return self._mask_chunks(np.zeros(1, int), window)[0] if self.has_mask else None

    def values(self, bands: np.ndarray, window: Window) -> np.ndarray:
        """Scaled values as a new float32 array in C order, with NaN for no data."""
        try:
            values = self.scaled(self.stored(bands, window), bands)
            inside = self.inside(window)
        finally:
            self.check_unchanged()
        if inside is not None:
            np.copyto(values, np.nan, where=~inside)
        return values

    def cube(self) -> xr.DataArray:
        """The lazy cube. Its encoding tells how it is packed, and writers find the stored values there."""
        good = np.ones(len(self.bands), bool) if self.good is None else self.good
        coords = self.grid.coords().assign(self.bands.coords() | {"good": ("band", good)})
        attrs = {"source": self.name, "files": "\n".join(map(str, self.files)), "band_count": self.bands.total}
        attrs |= {"product": self.product}
        variable = lazy_cube(self.shape, self.values, self.chunk)
        cube = xr.DataArray(variable, coords, attrs={key: value for key, value in attrs.items() if value})
        packing = Packing(self.bands.numbers, *self.scale(np.arange(len(self.bands))), self.dtype, self.fill)
        cube.encoding = variable.encoding | {"packing": packing, "stored": self}
        if self.clouds is None:
            return cube
        return with_mask(cube, lazy_layer(self.grid, np.uint8, self.clouds).variable, list(CLOUD_REASONS))

    def check_unchanged(self) -> None:
        for path, state in self.watched.items():
            if (now := file_state(path)) is None:
                raise HsiclustError(f"Cannot read {path}: it is no longer there, or not on this machine.")
            if now != state:
                raise HsiclustError(f"{path} was changed or replaced after it was opened. Open it again.")

    def scale(self, bands: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gains and offsets of some bands, with the factor folded in."""
        gains = np.ones(len(bands)) if self.gains is None else self.gains[bands]
        offsets = np.zeros(len(bands)) if self.offsets is None else self.offsets[bands]
        return gains / self.factor, offsets / self.factor

    def scaled(self, stored: np.ndarray, bands: np.ndarray) -> np.ndarray:
        gains, offsets = (own[:, None, None] for own in self.scale(bands))
        with np.errstate(over="ignore", invalid="ignore"):
            if offsets.any():  # a sum can cancel, so it takes double precision
                values = (stored * gains + offsets).astype(np.float32, order="C")
            else:
                values = stored.astype(np.float32, order="C")
                if (gains != 1).any():
                    values *= gains.astype(np.float32)
        holes = self.holes(stored)
        if holes is not None and holes.any():
            np.copyto(values, np.nan, where=holes)
        return values

    @property
    def fill(self) -> float | None:
        """`nodata`, if a stored value can equal it."""
        if self.nodata is None or self.dtype.kind not in "iu":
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

    @cached_property
    def _chunks(self) -> ChunkCache:
        return ChunkCache(self.read_stored, self.grid.shape, self.chunk)

    @cached_property
    def _mask_chunks(self) -> ChunkCache:
        return ChunkCache(self._mask_as_band, self.grid.shape, self.chunk)

    def _mask_as_band(self, _: np.ndarray, window: Window) -> np.ndarray:
        return self.read_mask(window)[None]


def facts_of(source: Source, **changes: Any) -> dict[str, Any]:
    """The fields that every source has, with some changed, for making one that wraps another."""
    return {own.name: getattr(source, own.name) for own in fields(Source)} | changes
