"""The default features: noise-adjusted components, averaged within fields, in a metric learned from neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from hsiclust.core.axes import principal_axes
from hsiclust.cube.blocks import Block
from hsiclust.cube.outliers import shortened
from hsiclust.cube.sampling import draw
from hsiclust.features.components import noise_adjusted_components
from hsiclust.features.extractors import FieldMeans, field_means, onto_sphere
from hsiclust.features.projection import Projection
from hsiclust.features.smoothing import typical_change
from hsiclust.mapping.clustering.sample import SampleImage, project_sample
from hsiclust.mapping.clustering.scale import WIDEST, Evidence, outlines, speckle

PIXELS = 16_000  # that a covariance is measured on
GUIDES = 5  # the leading components, in which edges are found
FEATURES = 16
TOLERANCE = 5.0  # the change, in typical changes, that cuts a neighbour's weight to 1/e
CONTRAST = 0.15  # its limit, as a share of the change between any two pixels, unless noise explains more
LOCAL_POWER = 0.25  # how far differences between neighbours are whitened (0.5 is fully); it doubles within fields
GLOBAL_POWER = 0.125  # likewise for the spread that remains
SPHERE_RADIUS = 1.0  # in deviations of the features


@dataclass(frozen=True)
class SampleComponents:
    """A sample's components, and what its neighbouring pixels show. The seed plays no part in them."""

    projection: Projection
    sample: SampleImage
    pairs: np.ndarray  # (2, pair): some adjacent pixels, as places in the sample's rows
    steps: np.ndarray  # (pair, component): their differences
    to_guides: np.ndarray  # (component, guide), in units of the tolerance
    grain: float
    texture: float

    @classmethod
    def of(cls, blocks: Sequence[Block]) -> Self:
        random = np.random.default_rng(0)
        projection = noise_adjusted_components(blocks).projection
        sample = project_sample(blocks, projection)
        rows, pairs = sample.rows, sample.pairs(1)
        pairs = pairs[:, draw(pairs.shape[1], PIXELS, random)]
        steps = (rows[pairs[0]] - rows[pairs[1]]).astype(np.float64)
        any_two = (rows[pairs[0]] - rows[random.permutation(pairs[1])]).astype(np.float64)

        variances, axes = _spread(steps[:, :GUIDES], 0.99)
        to_guides = np.eye(rows.shape[1], len(axes)) @ (axes / np.sqrt(variances))
        typical = _typical(steps @ to_guides)
        grain = typical / _typical(any_two @ to_guides)
        # Noise moves all components alike, and real patterns mostly the leading ones.
        enough = rows.shape[1] >= 2 * GUIDES
        texture = _typical(steps[:, :GUIDES]) / _typical(steps[:, -GUIDES:]) if enough else np.inf
        tolerance = min(max(CONTRAST / grain, TOLERANCE / texture), TOLERANCE)
        to_guides = (to_guides / np.sqrt(tolerance * typical)).astype(np.float32)
        return cls(projection, sample, pairs, steps, to_guides, grain, texture)

    def evidence(self, count: int) -> Evidence:
        """What speaks for and against averaging over fields, for this many clusters."""
        _, sample = self.averaged(0)
        weights = np.exp(-np.square(np.square(self.steps @ self.to_guides).sum(1)))
        return Evidence(speckle(sample, self.pairs, weights, count), self.grain, outlines(sample), self.texture)

    def averaged(self, radius: int) -> tuple[FieldMeans, SampleImage]:
        """The features that average over `radius` pixels to each side, and the sample in them."""
        image, valid = self.sample
        if radius:
            image = field_means(image, _times(image, self.to_guides), valid, radius)
        places = np.flatnonzero(valid)
        drawn = places[draw(len(places), PIXELS, np.random.default_rng(0))]
        rows = image.reshape(valid.size, -1)[drawn].astype(np.float64)
        centre = rows.mean(0)
        wideness = min(np.log(2 * radius + 1) / np.log(WIDEST), 1)
        metric = _metric(rows - centre, self.steps, LOCAL_POWER * (1 + wideness**2)).astype(np.float32)

        guides = self.to_guides if radius else self.to_guides[:, :0]
        projection = self.projection.then(np.hstack([guides, metric]), centre)
        described = onto_sphere(_times(image, metric) - (centre @ metric).astype(np.float32), SPHERE_RADIUS)
        return FieldMeans(projection, guides.shape[1], radius, SPHERE_RADIUS), SampleImage(described, valid)


def _metric(rows: np.ndarray, steps: np.ndarray, power: float) -> np.ndarray:
    """A matrix that shrinks the directions in which neighbours differ, and gives centred rows unit variance."""
    variances, axes = _spread(steps, 0.5)
    local = axes / variances**power
    variances, axes = _spread(rows @ local, 0.99)
    variances, axes = variances[:FEATURES], axes[:, :FEATURES]
    return local @ (axes / variances**GLOBAL_POWER) / np.sqrt(np.sum(variances ** (1 - 2 * GLOBAL_POWER)))


def _spread(rows: np.ndarray, quantile: float) -> tuple[np.ndarray, np.ndarray]:
    """The variances and axes of rows, after those longer than a quantile are shortened to it."""
    if not rows.any():
        return np.ones(rows.shape[1]), np.eye(rows.shape[1])
    variances, axes = principal_axes(shortened(rows, quantile))
    return variances + 1e-6 * variances[0], axes


def _typical(differences: np.ndarray) -> float:
    return typical_change(np.square(differences).sum(1))


def _times(image: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return (image.reshape(-1, len(matrix)) @ matrix).reshape(*image.shape[:2], -1)
