"""Estimates of the sensor's noise."""

import numpy as np

SKIPPED_BANDS = 2  # on each side of a band; see `regression_residuals`
LEAST_NOISE = 0.25  # as a share of the median band's; repeated and interpolated bands seem to have none


def band_noise(covariance: np.ndarray) -> np.ndarray:
    """Each band's noise deviation, from the covariance of some spectra."""
    noise, deviations = regression_residuals(covariance, SKIPPED_BANDS), np.sqrt(covariance.diagonal())
    return np.maximum(noise, LEAST_NOISE * np.median(noise / deviations) * deviations)


def regression_residuals(covariance: np.ndarray, skipped: int = 0) -> np.ndarray:
    """The deviation that is left of each band after regressing it on the others.

    Texture does not inflate it, but with few bands it takes some signal for noise. The `skipped` nearest bands on each
    side stay out of the regression, as they share a band's noise in a product that was smoothed or resampled.
    """
    count = len(covariance)
    scale = np.sqrt(np.maximum(np.diag(covariance), np.finfo(np.float32).tiny))
    values, vectors = np.linalg.eigh(covariance / np.outer(scale, scale))
    precision = (vectors / (np.maximum(values, 0) + 1e-9)) @ vectors.T
    padded = np.eye(count + 2 * skipped)
    padded[skipped : skipped + count, skipped : skipped + count] = precision
    runs = np.arange(count)[:, None] + np.arange(2 * skipped + 1)
    # The inverse of a block of the precision matrix is that run's covariance, given all other bands.
    conditional = np.linalg.inv(padded[runs[:, :, None], runs[:, None]])
    return scale * np.sqrt(conditional[:, skipped, skipped])
