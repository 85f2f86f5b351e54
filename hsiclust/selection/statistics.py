"""The bands' means, spreads, correlations and noise, from a scene's sample."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hsiclust.core.axes import leading_axes
from hsiclust.cube.masks import Block
from hsiclust.cube.noise import regression_noise
from hsiclust.cube.scene import Scene

_PIXELS = 24_000


@dataclass(frozen=True)
class Statistics:
    mean: np.ndarray
    deviation: np.ndarray  # never 0
    correlation: np.ndarray
    noise: np.ndarray  # the share of each band's variance that is noise

    @classmethod
    def of(cls, scene: Scene) -> Self:
        """Measure a bounded number of pixels, the same ones whatever the seed."""
        random = np.random.default_rng(0)
        share = _PIXELS / sum(int(block.valid.sum()) for block in scene.sample)
        spectra, steps = (
            np.hstack(parts) for parts in zip(*(_draw(b, share, random) for b in scene.sample), strict=True)
        )
        mean = spectra.mean(1)
        spectra -= mean[:, None]
        covariance = spectra @ spectra.T / spectra.shape[1]
        deviation = np.sqrt(np.where(np.diag(covariance) > 0, np.diag(covariance), 1))
        scale = np.outer(deviation, deviation)
        correlation = covariance / scale
        np.fill_diagonal(correlation, 1)
        pairs = steps.shape[1]
        if pairs < spectra.shape[1] / 10:  # scattered pixels have no neighbours
            return cls(mean, deviation, correlation, _noise(correlation, spectra.shape[1]))
        return cls(mean, deviation, correlation, _noise(steps @ steps.T / (2 * pairs) / scale, pairs))

    def standardise(self, values: np.ndarray) -> np.ndarray:
        """`(..., bands, pixels)` in deviations from each band's mean, as float32."""
        return (values - self.mean.astype(np.float32)[:, None]) / self.deviation.astype(np.float32)[:, None]

    def band_images(self) -> np.ndarray:
        """Rows `(bands, bands)` with the same distances and angles between them as the standardised band images."""
        variances, axes = leading_axes(self.correlation)
        return axes * np.sqrt(variances)


def _draw(block: Block, share: float, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A share of a block's spectra, and their differences from a neighbour: both `(bands, pixels)`, in float64."""
    height, width = block.valid.shape
    values, valid = block.values.reshape(-1, height * width), block.valid.ravel()
    places = np.flatnonzero(valid & (random.random(valid.size) < share))
    rows, columns = np.divmod(places, width)
    below = (rows + 1 < height) & (((rows + columns) % 2 == 1) | (columns + 1 == width))
    others = np.where(below, places + width, places + 1)
    paired = others < valid.size
    paired[paired] = valid[others[paired]]
    steps = values.take(others[paired], 1) - values.take(places[paired], 1)
    return values.take(places, 1).astype(np.float64), steps.astype(np.float64)


def _noise(covariance: np.ndarray, samples: int) -> np.ndarray:
    """The variance of each band that the others cannot predict.

    Given differences between adjacent pixels, this mistakes neither texture nor a band's own signal for noise. The
    two bands beside each are kept out of its regression: after spectral smoothing or resampling they share its noise.
    """
    shrinkage = 0.01 * min(len(covariance) / samples, 1) ** 2  # few samples would fit anything
    return np.minimum(regression_noise(covariance + np.diag(1e-6 + shrinkage * np.diag(covariance)), reach=1) ** 2, 1)
