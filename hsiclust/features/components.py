"""Noise-adjusted principal components, also known as the minimum noise fraction transform."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hsiclust.core.axes import leading_axes, second_moments
from hsiclust.cube.blocks import Block
from hsiclust.cube.sampling import draw_spectra
from hsiclust.features.noise import band_noise
from hsiclust.features.projection import Projection, brightness_weights

COMPONENTS = 24
PIXELS = 16_000  # that the covariance is measured on
INLIERS = 0.995  # the share of pixels that the covariance keeps


class Components(NamedTuple):
    """The mean and covariance are of the spectra after their brightness is damped."""

    projection: Projection  # to components in units of noise
    variances: np.ndarray  # (component,)
    to_bands: np.ndarray  # (component, band)
    mean: np.ndarray
    covariance: np.ndarray


def noise_adjusted_components(
    blocks: Sequence[Block], bands: np.ndarray | slice = slice(None), brightness_power: float = 0.5
) -> Components:
    """The leading components of a sample, once each band is divided by its noise. The seed plays no part."""
    spectra = draw_spectra(blocks, PIXELS, np.random.default_rng(0))[:, bands].astype(np.float64)
    spectra *= brightness_weights(spectra.T, brightness_power)[:, None]
    mean = spectra.mean(0)
    covariance = robust_covariance(spectra - mean, floor=1e-10 * np.square(spectra).mean(0) + 1e-30)
    noise = band_noise(covariance)
    variances, axes = leading_axes(covariance / np.outer(noise, noise), COMPONENTS)
    weights = axes / noise[:, None]
    projection = Projection(weights.astype(np.float32), (mean @ weights).astype(np.float32), brightness_power)
    return Components(projection, variances, axes.T * noise, mean, covariance)


def robust_covariance(centred: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """A few faulty pixels would pass for the noise of the bands that they spoil, so the oddest rows are left out.

    `floor` is added to the variances, for constant or repeated bands.
    """
    covariance = second_moments(centred) + np.diag(floor)
    variances, axes = leading_axes(covariance)
    whitened = centred.astype(np.float32) @ (axes / np.sqrt(variances)).astype(np.float32)
    lengths = np.sqrt(np.einsum("nf,nf->n", whitened, whitened))
    odd = centred[lengths > np.quantile(lengths, INLIERS, method="higher")]
    return covariance - odd.T @ odd / len(centred)
