"""Estimates of the sensor's noise."""

import numpy as np


def regression_noise(covariance: np.ndarray, reach: int = 0) -> np.ndarray:
    """Each band's noise deviation: what is left of the band after regressing it on the others.

    Texture does not inflate it, but with few bands it takes some signal for noise. The `reach` nearest bands on each
    side stay out of the regression, as they share a band's noise in a product that was smoothed or resampled.
    """
    count = len(covariance)
    scale = np.sqrt(np.maximum(np.diag(covariance), np.finfo(np.float32).tiny))
    values, vectors = np.linalg.eigh(covariance / np.outer(scale, scale))
    precision = (vectors / (np.maximum(values, 0) + 1e-9)) @ vectors.T
    precision = np.pad(precision, reach) + np.diag(np.pad(np.zeros(count), reach, constant_values=1))
    near = np.arange(count)[:, None] + np.arange(2 * reach + 1)
    return scale * np.sqrt(np.linalg.inv(precision[near[:, :, None], near[:, None]])[:, reach, reach])
