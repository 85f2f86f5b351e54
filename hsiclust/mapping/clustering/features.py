"""The default features: noise-weighted components, averaged within fields, in a metric learned from neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from hsiclust.core.axes import leading_axes, second_moments, unit_rows
from hsiclust.cube.masks import Block
from hsiclust.features.noise import regression_noise
from hsiclust.features.projection import Projection, evened
from hsiclust.features.smoothing import changes, smooth, typical_change
from hsiclust.mapping.clustering.sample import Mosaic, draw, draw_spectra, mosaic
from hsiclust.mapping.clustering.scale import WIDEST, Evidence, outlines, speckle
from hsiclust.mapping.model import storable

PIXELS = 16_000  # that a covariance is measured on
COMPONENTS = 24
GUIDES = 5  # the leading components, in which edges are found
FEATURES = 16
TOLERANCE = 5.0  # the change, in typical changes, that cuts a link to 1/e
CONTRAST = 0.15  # its limit, as a share of the change between any two pixels, unless noise explains more
LOCAL_POWER = 0.25  # how far differences between neighbours are whitened (0.5 is fully); it doubles within fields
GLOBAL_POWER = 0.125  # likewise for the spread that remains
LIFT = 1.0  # the sphere's radius, in deviations of the features
CLEANEST = 0.25  # of the usual share of noise: repeated and interpolated bands seem to have none


@storable
@dataclass(frozen=True)
class FieldFeatures:
    projection: Projection  # to the guides, in units of the tolerance, and then the features
    guides: int
    halo: int

    def combine(self, image: np.ndarray, valid: np.ndarray, inner: tuple[slice, slice]) -> np.ndarray:
        """The `(y, x, f)` features in `inner` of a projected image."""
        features = image[..., self.guides :]
        if self.halo:
            features = smooth(features, changes(image[..., : self.guides], valid) ** 2, self.halo)
        return _onto_sphere(features[inner])


@dataclass(frozen=True)
class Components:
    """A sample's components, and what its neighbouring pixels show. The seed plays no part in them."""

    projection: Projection
    sample: Mosaic
    pairs: np.ndarray  # (2, pair): some adjacent pixels, as places in the sample's rows
    steps: np.ndarray  # (pair, component): their differences
    guide: np.ndarray  # (component, guide): to the units of the tolerance
    grain: float
    texture: float

    @classmethod
    def of(cls, blocks: Sequence[Block]) -> Self:
        random = np.random.default_rng(0)
        projection = _noise_weighted(evened(draw_spectra(blocks, PIXELS, random)))
        sample = mosaic(blocks, projection)
        rows, pairs = sample.rows, sample.pairs(1)
        first, second = pairs = pairs[:, draw(pairs.shape[1], PIXELS, random)]
        steps, leaps = (
            (rows[first] - rows[other]).astype(np.float64) for other in (second, random.permutation(second))
        )
        variances, axes = _spread(steps[:, :GUIDES], 0.99)
        guide = np.eye(rows.shape[1], len(axes)) @ (axes / np.sqrt(variances))
        typical = _typical(steps @ guide)
        grain = typical / _typical(leaps @ guide)
        # Noise moves all components alike, and real patterns mostly the leading ones.
        enough = rows.shape[1] >= 2 * GUIDES
        texture = _typical(steps[:, :GUIDES]) / _typical(steps[:, -GUIDES:]) if enough else np.inf
        tolerance = min(max(CONTRAST / grain, TOLERANCE / texture), TOLERANCE)
        return cls(
            projection, sample, pairs, steps, (guide / np.sqrt(tolerance * typical)).astype(np.float32), grain, texture
        )

    def evidence(self, count: int) -> Evidence:
        """What speaks for and against averaging over fields, for this many clusters."""
        sample, links = self.at(0)[1], np.exp(-np.square(np.square(self.steps @ self.guide).sum(1)))
        return Evidence(speckle(sample, self.pairs, links, count), self.grain, outlines(sample), self.texture)

    def at(self, reach: int) -> tuple[FieldFeatures, Mosaic]:
        """The features that average over `reach` pixels to each side, and the sample in them."""
        image, valid = self.sample
        if reach:
            image = smooth(image, changes(_times(image, self.guide), valid) ** 2, reach)
        places = np.flatnonzero(valid)
        rows = image.reshape(valid.size, -1)[places[draw(len(places), PIXELS, np.random.default_rng(0))]].astype(
            np.float64
        )
        centre = rows.mean(0)
        fields = min(np.log(2 * reach + 1) / np.log(WIDEST), 1)
        metric = _metric(rows - centre, self.steps, LOCAL_POWER * (1 + fields**2)).astype(np.float32)
        matrix = np.hstack([self.guide, metric]) if reach else metric
        features = FieldFeatures(self.projection.then(matrix, centre), matrix.shape[1] - metric.shape[1], reach)
        return features, Mosaic(_onto_sphere(_times(image, metric) - (centre @ metric).astype(np.float32)), valid)


def _noise_weighted(spectra: np.ndarray) -> Projection:
    """The leading components, once each band is divided by its noise."""
    mean = spectra.mean(0)
    centred = spectra - mean
    covariance = second_moments(centred)
    floor = np.diag(1e-10 * (mean**2 + covariance.diagonal()) + 1e-30)  # for constant or repeated bands
    # A few faulty pixels would pass for the noise of the bands that they spoil.
    variances, axes = leading_axes(covariance + floor)
    oddness = np.square(centred.astype(np.float32) @ (axes / np.sqrt(variances)).astype(np.float32)).sum(1)
    odd = centred[oddness > np.quantile(oddness, 0.995, method="higher")]
    covariance -= odd.T @ odd / len(centred)
    noise, deviations = regression_noise(covariance + floor), np.sqrt(np.diag(covariance + floor))
    noise = np.maximum(noise, CLEANEST * np.median(noise / deviations) * deviations)
    axes = leading_axes(covariance / np.outer(noise, noise), COMPONENTS)[1] / noise[:, None]
    return Projection(axes.astype(np.float32), (mean @ axes).astype(np.float32))


def _metric(rows: np.ndarray, steps: np.ndarray, power: float) -> np.ndarray:
    """A matrix that shrinks the directions in which neighbours differ, and gives centred rows unit variance."""
    variances, axes = _spread(steps, 0.5)
    local = axes / variances**power
    variances, axes = (part[..., :FEATURES] for part in _spread(rows @ local, 0.99))
    return local @ (axes / variances**GLOBAL_POWER) / np.sqrt(np.sum(variances ** (1 - 2 * GLOBAL_POWER)))


def _spread(rows: np.ndarray, quantile: float) -> tuple[np.ndarray, np.ndarray]:
    """The variances and axes of rows, after those longer than a quantile are shortened to it."""
    squares = np.square(rows).sum(1)
    if not squares.any():
        return np.ones(rows.shape[1]), np.eye(rows.shape[1])
    longest = np.quantile(squares[squares > 0], quantile)
    variances, axes = leading_axes(second_moments(rows / np.sqrt(np.maximum(squares / longest, 1))[:, None]))
    return variances + 1e-6 * variances[0], axes


def _typical(differences: np.ndarray) -> float:
    return typical_change(np.square(differences).sum(1))


def _times(image: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return (image.reshape(-1, len(matrix)) @ matrix).reshape(*image.shape[:2], -1)


def _onto_sphere(features: np.ndarray) -> np.ndarray:
    """Outliers are drawn in, so that they claim no clusters of their own."""
    return unit_rows(np.concatenate([features, np.full_like(features[..., :1], LIFT)], -1))
