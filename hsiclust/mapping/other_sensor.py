"""The bands in which a model and a scene from another sensor meet, and the way from those to the model's own."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hsiclust.core.axes import second_moments
from hsiclust.cube.bands import Bands
from hsiclust.cube.masks import MANY_BANDS
from hsiclust.cube.scene import Scene
from hsiclust.errors import HsiclustError
from hsiclust.features.noise import regression_residuals
from hsiclust.spectra.responses import Responses, resampling

MOST_MISSING = 0.4  # of the model's bands, that may lie beyond the ends of the common ones


class CommonBands(NamedTuple):
    centres: np.ndarray
    from_scene: np.ndarray  # (common band, scene band)
    from_model: np.ndarray  # (common band, model band)


def common_bands(scene: Scene, bands: Bands, exactly: bool, flat_topped: bool = False) -> CommonBands:
    """Those bands of the coarser sensor that the finer one spans. With `exactly`, they must be all of the model's."""
    ours = replace(Responses.of_bands(scene.bands, scene.name), flat_topped=flat_topped)
    theirs = Responses.of_bands(bands, "The model")
    to_model, to_scene = resampling(ours, theirs), resampling(theirs, ours)
    is_as_dense = to_model.covered.sum() <= 1.2 * to_scene.covered.sum()  # a few narrow bands are no spectrum
    scene_is_finer = is_as_dense and np.median(ours.fwhm) <= 1.1 * np.median(theirs.fwhm)
    if exactly and not (scene_is_finer and to_model.covered.all()):
        raise HsiclustError(
            f"{scene.name} lacks some of the model's wavelengths, or has wider bands. A model from hsiclust 0.1 holds "
            "no spectra to bridge that with: fit it again."
        )
    if scene_is_finer or not to_scene.covered.any():
        kept = to_model.covered
        common = CommonBands(theirs.centres[kept], to_model.matrix[kept], np.eye(len(bands))[kept])
        widths = theirs.fwhm[kept]
    else:
        kept = to_scene.covered
        common = CommonBands(ours.centres[kept], np.eye(len(scene.bands))[kept], to_scene.matrix[kept])
        widths = ours.fwhm[kept]
    low, high = np.min(common.centres - widths, initial=np.inf), np.max(common.centres + widths, initial=0)
    missing = np.mean((theirs.centres < low) | (theirs.centres > high))
    if missing > MOST_MISSING or len(common.centres) < min(3, len(bands)):
        raise HsiclustError(
            f"{scene.name} lacks too much of the model's range, {theirs.centres.min():g} to {theirs.centres.max():g} "
            f"nm: the two meet in {len(common.centres)} bands, and {missing:.0%} of the model's lie beyond those. Fit "
            "the model again on the range that both have, with --bands."
        )
    return common


def restoring(simulated: np.ndarray, reference: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The matrix and the shift that best give the reference's spectra from their simulation in the common bands.

    The scene's own spectra, `seen`, tell its noise. The regression allows for that, or it would amplify it.
    """
    simulated, reference, seen = (np.asarray(own, np.float64) for own in (simulated, reference, seen[::8]))
    inputs, outputs = simulated - simulated.mean(0), reference - reference.mean(0)
    covariance = second_moments(inputs)
    noise = 1e-5 * covariance.diagonal() + 1e-30
    if seen.shape[1] >= MANY_BANDS and len(seen) > 4 * seen.shape[1]:
        own, simulated_noise = (regression_residuals(np.cov(rows.T), skipped=1) ** 2 for rows in (seen, simulated))
        noise += np.clip(own - simulated_noise, 0, 0.1 * covariance.diagonal())
    matrix = np.linalg.solve(covariance + np.diag(noise), inputs.T @ outputs / len(inputs)).T
    return matrix, reference.mean(0) - matrix @ simulated.mean(0)
