"""Reading a cube as blocks: values that are fit for arithmetic, and the reason for each pixel that is left out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import xarray as xr

from hsiclust.cube.lazy import ReadBands, chunk_of, window_reader
from hsiclust.cube.masks import FILL, MISSING_BANDS, NO_DATA, fill_pixels, reasons_of
from hsiclust.cube.packing import Packing
from hsiclust.cube.windows import CELL, Window

LARGEST = 1e18  # no sensor measures this much, and sums of larger squares overflow float32
_OWN_REASONS = (NO_DATA, FILL, MISSING_BANDS)


@dataclass(frozen=True, eq=False)
class Block:
    """A window of a scene: float32 (band, y, x) values in C order, which are 0 where `mask` is not."""

    window: Window
    values: np.ndarray
    mask: np.ndarray  # 0, or the place from 1 of the pixel's reason in the reader's `reasons`

    @cached_property
    def valid(self) -> np.ndarray:
        return self.mask == 0


@dataclass(frozen=True, eq=False)
class BlockReader:
    """Reads some bands of a cube. It holds no pixels of a lazy cube, so it can be sent to workers."""

    read_bands: ReadBands
    shape: tuple[int, int]
    region: tuple[int, int]  # the rows and columns, a whole number of cells, that are best read together
    positions: np.ndarray  # of the bands in the cube
    packing: Packing  # of those bands
    shows_fill: np.ndarray  # which of them are compared to find an undeclared fill
    mask: xr.Variable | None  # the cube's own
    reasons: tuple[str, ...]
    clip_range: float = 0.0  # a hole beside a reading this near to the nodata value is a clipped reading

    @classmethod
    def of(cls, cube: xr.DataArray) -> Self:
        """A reader of all bands."""
        count, height, width = cube.shape
        chunk = np.minimum(chunk_of(cube.variable), (height, width))
        rows, columns = (-(-chunk // CELL) * CELL).tolist()
        given = reasons_of(cube)
        return cls(
            read_bands=window_reader(cube.variable),
            shape=(height, width),
            region=(rows, columns),
            positions=np.arange(count),
            packing=Packing.of(cube),
            shows_fill=cube["good"].values & (FILL not in given),
            mask=cube["mask"].variable if given else None,
            reasons=tuple(dict.fromkeys([*given, *_OWN_REASONS])),
        )

    def take(self, places: np.ndarray) -> Self:
        """A reader of some of these bands."""
        chosen = {"positions": self.positions[places], "shows_fill": self.shows_fill[places]}
        return replace(self, packing=self.packing.take(places), **chosen)

    def __call__(self, window: Window) -> Block:
        return self.block(window, self.values(window))

    def values(self, window: Window) -> np.ndarray:
        """The cube's values as float32, with NaN for holes. They must not be changed in place."""
        with np.errstate(over="ignore"):
            return self.unclipped(np.ascontiguousarray(self.read_bands(self.positions, window), np.float32))

    def unclipped(self, values: np.ndarray) -> np.ndarray:
        """Give back the readings that became holes by being clipped to the nodata value, as dark water's are to 0."""
        if not self.clip_range or not np.isnan(values.min()):
            return values
        holes = np.isnan(values).reshape(len(values), -1)
        partial = np.flatnonzero(holes.any(0) & ~holes.all(0))
        if not len(partial):
            return values
        spectra = values.reshape(len(values), -1).copy()
        nodata = (self.packing.nodata * self.packing.gains + self.packing.offsets).astype(np.float32)[:, None]
        near = np.pad(np.abs(spectra[:, partial] - nodata) <= self.clip_range, ((0, 1), (0, 0)))
        holes, band = holes[:, partial], np.arange(len(spectra), dtype=np.int16)[:, None]
        before = np.maximum.accumulate(np.where(holes, -1, band))
        after = np.minimum.accumulate(np.where(holes, len(spectra), band)[::-1])[::-1]
        clipped = holes & (np.take_along_axis(near, before, 0) | np.take_along_axis(near, after, 0))
        spectra[:, partial] = np.where(clipped, nodata, spectra[:, partial])
        return spectra.reshape(values.shape)

    def block(self, window: Window, values: np.ndarray) -> Block:
        """Mask what `values` gave for a window."""
        mask = self.given_mask(window)

        def leave_out(pixels: np.ndarray, reason: str) -> None:
            mask[pixels & (mask == 0)] = self.reasons.index(reason) + 1

        leave_out(self.fill(values), FILL)
        if not -LARGEST < values.min() <= values.max() < LARGEST:
            present = np.abs(values) < LARGEST
            leave_out(~present.any(0), NO_DATA)
            leave_out(~present.all(0), MISSING_BANDS)
        return Block(window, np.where(mask, np.float32(0), values) if mask.any() else values, mask)

    def given_mask(self, window: Window) -> np.ndarray:
        return np.zeros(window.shape, np.uint8) if self.mask is None else self.mask[window.slices].values.astype("u1")

    def fill(self, values: np.ndarray) -> np.ndarray:
        if self.shows_fill.all():
            return fill_pixels(values, self.packing)
        if self.shows_fill.sum() < 3:
            return np.zeros(values.shape[1:], bool)
        return fill_pixels(values[self.shows_fill], self.packing.take(self.shows_fill))
