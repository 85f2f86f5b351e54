"""The bands' means, spreads, correlations and noise, from a scene's sample."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hsiclust.core.axes import leading_axes, second_moments
from hsiclust.cube.outliers import shortened
from hsiclust.cube.sampling import draw_neighbours, draw_spectra
from hsiclust.cube.scene import Scene
from hsiclust.features.noise import regression_residuals

_PIXELS = 16_000


@dataclass(frozen=True)
class Statistics:
    """Of the usable bands, with outlying pixels such as clouds drawn in towards the rest."""

    mean: np.ndarray
    deviation: np.ndarray  # never 0
    correlation: np.ndarray
    noise: np.ndarray  # the share of each band's variance that is noise

    @classmethod
    def of(cls, scene: Scene) -> Self:
        """Measure a bounded number of pixels, the same ones whatever the seed."""
        random = np.random.default_rng(0)
        spectra = draw_spectra(scene.sample, _PIXELS, random).astype(np.float64)
        centre, centred = _centred_and_damped(spectra)
        shift = centred.mean(0)
        covariance = second_moments(centred) - np.outer(shift, shift)
        deviation = np.sqrt(np.where(np.diag(covariance) > 0, np.diag(covariance), 1))
        scale = np.outer(deviation, deviation)
        correlation = covariance / scale
        np.fill_diagonal(correlation, 1)

        first, second = draw_neighbours(scene.sample, _PIXELS, random)
        if len(first) < len(spectra) / 10:  # scattered pixels have no neighbours
            noise = unpredictable_variance(correlation, len(spectra))
        else:
            noise = unpredictable_variance(second_moments(second - first) / 2 / scale, len(first))
        return cls(centre + shift, deviation, correlation, noise)

    def standardise(self, values: np.ndarray) -> np.ndarray:
        """`(..., bands, pixels)` in deviations from each band's mean, as float32."""
        standardised = values - self.mean.astype(np.float32)[:, None]
        standardised /= self.deviation.astype(np.float32)[:, None]
        return standardised

    def through(self, response: np.ndarray) -> "Statistics":
        """The statistics of what filters with this `(filters, bands)` response would measure."""
        mixing = response * self.deviation
        covariance = mixing @ self.correlation @ mixing.T
        variances = np.where(covariance.diagonal() > 0, covariance.diagonal(), 1)
        correlation = covariance / np.sqrt(np.outer(variances, variances))
        noise = np.minimum(mixing**2 @ self.noise / variances, 1)
        return Statistics(response @ self.mean, np.sqrt(variances), correlation, noise)

    def band_images(self) -> np.ndarray:
        """Rows `(bands, bands)` with the same distances and angles between them as the standardised band images."""
        variances, axes = leading_axes(self.correlation)
        return axes * np.sqrt(variances)


def _centred_and_damped(spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The median spectrum, and the differences from it with the longest shortened, or a few clouds would decide all."""
    low, centre, high = np.quantile(spectra[:: max(len(spectra) // 1024, 1)], [0.1, 0.5, 0.9], axis=0)
    spectra -= centre
    weights = np.where(high > low, high - low, np.inf) ** -2
    lengths = np.sqrt(np.einsum("nb,nb,b->n", spectra, spectra, weights))
    return centre, shortened(spectra, 0.9, factor=2, lengths=lengths)


def unpredictable_variance(covariance: np.ndarray, samples: int) -> np.ndarray:
    """The variance of each band that the others cannot predict.

    Given differences between adjacent pixels, this mistakes neither texture nor a band's own signal for noise. Few
    samples would fit anything, so then a band is regressed only on a short run of bands around it.
    """
    size, steadied = len(covariance), covariance + 1e-6 * np.eye(len(covariance))
    runs = np.array_split(np.arange(size), -(-size // max(samples // 4, 6)))
    own = np.concatenate([regression_residuals(steadied[np.ix_(run, run)]) for run in runs]) ** 2
    return np.minimum(np.maximum(own, _unexplained_from_afar(steadied) / 3), 1)


def _unexplained_from_afar(covariance: np.ndarray) -> np.ndarray:
    """What is left of each band after regressing it on four bands a little way off. Only some of it is noise.

    In a smoothed, resampled or denoised product a band's noise is shared with other bands, which then predict it.
    """
    size = len(covariance)
    near, far = max(round(size / 40), 2), max(round(size / 28), 3)
    padded = np.eye(size + 2 * far)
    padded[far:-far, far:-far] = covariance
    groups = far + np.arange(size)[:, None] + np.array([0, -far, -near, near, far])
    return 1 / np.linalg.inv(padded[groups[:, :, None], groups[:, None, :]])[:, 0, 0]
