"""Damping outliers, so that a few extreme pixels do not decide a fit. Maps and spectra never see damped values."""

import numpy as np

from hsiclust.cube.masks import MANY_BANDS


def outlier_limits(spectra: np.ndarray) -> np.ndarray:
    """The (2, band) values beyond which a reading is an outlier, from (band, pixel) spectra without holes.

    The limits lie well outside the range of the whole scene, so that a rare material's features are not touched.
    """
    low, lower, upper, high = np.quantile(spectra, [0.01, 0.25, 0.75, 0.99], axis=1, method="nearest").astype(float)
    if len(spectra) >= MANY_BANDS:  # a few bands that often saturate do not set the range
        low, high = (np.median(np.lib.stride_tricks.sliding_window_view(ends, 5), 1) for ends in (low, high))
    bottom, top = min(low.min(), 0), max(high.max(), 0)
    if top == bottom:
        return np.outer([-np.inf, np.inf], np.ones_like(lower)).astype(np.float32)
    own_range = 3 * np.maximum(upper - lower, np.minimum(np.abs(lower), np.abs(upper)))  # for a band in other units
    lowest = np.minimum(bottom - (top - bottom), lower - own_range)
    highest = np.maximum(top + 2 * (top - bottom), upper + own_range)
    return np.array([lowest, highest], np.float32)


def within_limits(values: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """(band, ...) values with their outliers damped.

    A spike in a few bands takes the value of the band before it. A spectrum that is extreme all over is scaled down,
    and so keeps its shape.
    """
    low, high = limits[..., None]
    spectra = values.reshape(len(values), -1)
    beyond = (spectra < low) | (spectra > high)
    pixels = np.flatnonzero(beyond.any(0))
    if not len(pixels):
        return values
    outliers, beyond = spectra[:, pixels], beyond[:, pixels]
    before = np.maximum.accumulate(np.where(beyond, -1, np.arange(len(spectra))[:, None]))
    despiked = np.take_along_axis(outliers, np.where(before < 0, beyond.argmin(0), before), 0)
    scaled = outliers / np.maximum(outliers / high, outliers / low).max(0)
    spectra = spectra.copy()
    spectra[:, pixels] = np.clip(np.where(4 * beyond.sum(0) <= len(spectra), despiked, scaled), low, high)
    return spectra.reshape(values.shape)


def shortened(rows: np.ndarray, quantile: float, factor: float = 1.0, lengths: np.ndarray | None = None) -> np.ndarray:
    """Rows, of which none is longer than `factor` times this quantile of their lengths. Rows of zeros do not count."""
    if lengths is None:
        lengths = np.sqrt(np.einsum("nf,nf->n", rows, rows))
    if not lengths.any():
        return rows
    longest = factor * np.quantile(lengths[lengths > 0], quantile)
    return rows / np.maximum(lengths / longest, 1)[:, None]
