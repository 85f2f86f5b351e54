"""The bands' means, spreads, correlations and noise, from a scene's sample."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from hsiclust.core.axes import leading_axes
from hsiclust.cube.masks import Block
from hsiclust.cube.scene import Scene
from hsiclust.features.noise import regression_noise

_PIXELS, _PIXELS_AT_ONCE = 24_000, 1024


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
        count, pairs, usual = 0, 0, _Usual.of(scene)
        total, (products, changes) = np.zeros(len(scene.bands)), np.zeros((2, len(scene.bands), len(scene.bands)))
        for spectra, steps in _pieces(scene.sample):
            usual.draw_in(spectra)
            count, pairs = count + spectra.shape[1], pairs + steps.shape[1]
            total += spectra.sum(1)
            products += spectra @ spectra.T
            changes += steps @ steps.T
        mean, covariance = usual.centre + total / count, products / count - np.outer(total, total) / count**2
        deviation = np.sqrt(np.where(np.diag(covariance) > 0, np.diag(covariance), 1))
        scale = np.outer(deviation, deviation)
        correlation = covariance / scale
        np.fill_diagonal(correlation, 1)
        if pairs < count / 10:  # scattered pixels have no neighbours
            return cls(mean, deviation, correlation, _noise(correlation, count))
        return cls(mean, deviation, correlation, _noise(changes / (2 * pairs) / scale, pairs))

    def standardise(self, values: np.ndarray) -> np.ndarray:
        """`(..., bands, pixels)` in deviations from each band's mean, as float32."""
        return (values - self.mean.astype(np.float32)[:, None]) / self.deviation.astype(np.float32)[:, None]

    def band_images(self) -> np.ndarray:
        """Rows `(bands, bands)` with the same distances and angles between them as the standardised band images."""
        variances, axes = leading_axes(self.correlation)
        return axes * np.sqrt(variances)


class _Usual(NamedTuple):
    """Where most spectra lie: within twice the distance from the median that holds nine in ten of them."""

    centre: np.ndarray
    precision: np.ndarray  # each band's weight in that distance
    radius: float

    @classmethod
    def of(cls, scene: Scene) -> Self:
        spectra = scene.pixels(_PIXELS_AT_ONCE, np.random.default_rng(0)).astype(np.float64)
        low, centre, high = np.quantile(spectra, [0.1, 0.5, 0.9], axis=0)
        precision = np.where(high > low, high - low, np.inf) ** -2
        return cls(centre, precision, 2 * float(np.quantile((spectra - centre) ** 2 @ precision, 0.9)) ** 0.5)

    def draw_in(self, spectra: np.ndarray) -> None:
        """Centre `(bands, pixels)` in place, and shorten those beyond the radius, or a few clouds would decide all."""
        spectra -= self.centre[:, None]
        if self.radius:
            spectra *= self.radius / np.maximum(np.sqrt(self.precision @ spectra**2), self.radius)


def _pieces(sample: list[Block]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Some spectra, and their differences from a neighbour where they have one: both `(bands, pixels)`, in float64."""
    random, share = np.random.default_rng(0), _PIXELS / sum(int(block.valid.sum()) for block in sample)
    for block in sample:
        height, width = block.valid.shape
        values, valid = block.values.reshape(-1, height * width), block.valid.ravel()
        drawn = np.flatnonzero(valid & (random.random(valid.size) < share))
        for start in range(0, len(drawn), _PIXELS_AT_ONCE):
            places = drawn[start : start + _PIXELS_AT_ONCE]
            rows, columns = np.divmod(places, width)
            below = (rows + 1 < height) & (((rows + columns) % 2 == 1) | (columns + 1 == width))
            others = np.where(below, places + width, places + 1)
            paired = others < valid.size
            paired[paired] = valid[others[paired]]
            spectra = values.take(places, 1).astype(np.float64)
            yield spectra, values.take(others[paired], 1) - spectra.compress(paired, 1)


def _noise(covariance: np.ndarray, samples: int) -> np.ndarray:
    """The variance of each band that the others cannot predict.

    Given differences between adjacent pixels, this mistakes neither texture nor a band's own signal for noise. Few
    samples would fit anything, so then a band is regressed only on a short run of bands around it.
    """
    size, steadied = len(covariance), covariance + 1e-6 * np.eye(len(covariance))
    runs = np.array_split(np.arange(size), -(-size // max(samples // 4, 6)))
    own = np.concatenate([regression_noise(steadied[np.ix_(run, run)]) for run in runs]) ** 2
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
