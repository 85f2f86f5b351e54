"""From values as read to values fit for analysis: which pixels count, and what becomes of wild values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hsiclust.cube.grid import Window
from hsiclust.cube.view import View

MANY_BANDS = 8  # from here on, real spectra are never flat


class Block(NamedTuple):
    """A window of a scene: float32 (band, y, x) values in C order, which are 0 where the pixel is not `valid`."""

    window: Window
    values: np.ndarray
    valid: np.ndarray


def flat_pixels(values: np.ndarray, gains: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Which pixels store one value in every band, as the undeclared fill around a flight line does.

    With few bands that happens by chance, so then only 0 and the usual fills, such as -9999, count.
    """
    flat = np.zeros(values.shape[1:], bool)
    if len(values) < 3:
        return flat
    spectra, tolerance = values.reshape(len(values), -1), 0.0
    if np.ptp(gains) or np.ptp(offsets):
        with np.errstate(all="ignore"):
            spectra = ((spectra - offsets[:, None]) / gains[:, None]).astype(np.float32)
        tolerance = 1e-6 * (np.abs(spectra[0]) + np.abs(offsets / gains).max())
        gains, offsets = np.ones(1), np.zeros(1)
    with np.errstate(invalid="ignore", over="ignore"):
        probe = spectra[:: max(len(spectra) // 4, 1)]
        suspect = ~(np.fmax.reduce(probe) - np.fmin.reduce(probe) > tolerance)
        if not suspect.any():
            return flat
        low = np.fmin.reduce(spectra)
        same = np.fmax.reduce(spectra) - low <= tolerance
        if len(values) < MANY_BANDS:
            stored = (low - offsets[0]) / gains[0]
            same &= (np.abs(stored) <= tolerance) | (stored <= -999)
    return same.reshape(flat.shape)


def plausible_limits(spectra: np.ndarray) -> np.ndarray:
    """The (2, band) values beyond which a reading is wild, from (band, pixel) spectra without holes.

    The limits lie well outside the range of the whole scene, so that a rare material's features are not touched.
    """
    low, lower, upper, high = np.quantile(spectra, [0.01, 0.25, 0.75, 0.99], axis=1, method="nearest").astype(float)
    if len(spectra) >= MANY_BANDS:  # a few bands that often saturate do not set the range
        low, high = (np.median(np.lib.stride_tricks.sliding_window_view(ends, 5), 1) for ends in (low, high))
    bottom, top = min(low.min(), 0), max(high.max(), 0)
    own = 3 * np.maximum(upper - lower, np.minimum(np.abs(lower), np.abs(upper)))  # for a band in other units
    limits = np.minimum(bottom - (top - bottom), lower - own), np.maximum(top + 2 * (top - bottom), upper + own)
    return (
        np.clip(limits, -1e18, 1e18).astype(np.float32) if top > bottom else np.outer([-1e18, 1e18], np.ones_like(own))
    )


def tame(spectra: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """(band, pixel) spectra brought within the limits.

    A few wild bands take the value of the band before them. A spectrum that is wild all over is scaled down, and so
    keeps its shape.
    """
    low, high = limits[..., None]
    wild = (spectra < low) | (spectra > high)
    before = np.maximum.accumulate(np.where(wild, -1, np.arange(len(spectra))[:, None]))
    mended = np.take_along_axis(spectra, np.where(before < 0, wild.argmin(0), before), 0)
    excess = np.maximum(spectra / high, spectra / low).max(0)
    return np.clip(np.where(4 * wild.sum(0) <= len(spectra), mended, spectra / excess), low, high)


@dataclass(frozen=True, eq=False)
class BlockReader:
    """Reads the bands in use as blocks. It holds no pixels, so it can be sent to workers."""

    view: View
    used: np.ndarray  # positions in the source
    witnesses: np.ndarray  # all of the source's usable bands, which tell a fill from bands that happen to be equal
    limits: np.ndarray

    def read_each(self, windows: Sequence[Window]) -> Iterator[Block]:
        for window, values in zip(windows, self.view.read_each(self.used, windows), strict=True):
            yield self.block(window, values)

    def block(self, window: Window, values: np.ndarray) -> Block:
        """Mask and mend freshly read values, in place."""
        spectra = values.reshape(len(values), -1)
        low, high = spectra.min(1), spectra.max(1)
        whole = np.isfinite(low).all() and np.isfinite(high).all()
        valid = np.ones(window.shape, bool) if whole else np.isfinite(values).all(0)
        if valid.any():
            valid &= ~self._fill(window, values)
        if not valid.any():
            values.fill(0)
            return Block(window, values, valid)
        if not valid.all():
            np.copyto(values, 0, where=~valid)
            low, high = spectra.min(1), spectra.max(1)
        if (outside := np.flatnonzero((low < self.limits[0]) | (high > self.limits[1]))).size:
            lowest, highest = self.limits[:, outside, None]
            wild = ((spectra[outside] < lowest) | (spectra[outside] > highest)).any(0)
            spectra[:, wild] = tame(spectra[:, wild], self.limits)
        return Block(window, values, valid)

    def _fill(self, window: Window, values: np.ndarray) -> np.ndarray:
        scale, judges = self.view.source.scale, np.isin(self.used, self.witnesses)
        if judges.sum() >= min(MANY_BANDS, len(self.witnesses)):
            return flat_pixels(values if judges.all() else values[judges], *scale(self.used[judges]))
        gains, offsets = scale(self.used[judges])
        stored = (values[judges] - offsets[:, None, None]) / gains[:, None, None]
        if not np.isclose(stored, stored[:1], rtol=1e-5, atol=1e-3).all(0).any():
            return np.zeros(window.shape, bool)
        return flat_pixels(self.view(self.witnesses, window), *scale(self.witnesses))
