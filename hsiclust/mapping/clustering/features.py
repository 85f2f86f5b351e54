"""The default features: noise-adjusted components, averaged within fields, in a metric learned from neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from hsiclust.core.axes import principal_axes
from hsiclust.core.kmeans import kmeans, nearest
from hsiclust.cube.blocks import Block
from hsiclust.cube.outliers import shortened
from hsiclust.cube.sampling import draw
from hsiclust.features.components import noise_adjusted_components
from hsiclust.features.extractors import FieldMeans, field_means, onto_sphere
from hsiclust.features.projection import Projection
from hsiclust.features.smoothing import typical_change
from hsiclust.mapping.clustering.links import find_links
from hsiclust.mapping.clustering.sample import DescribedSample, SampleImage, project_sample

PIXELS = 16_000  # that a covariance is measured on
BRIGHTNESS_POWER = 0.5
GUIDES = 5  # the leading components, in which edges are found
TOLERANCE = 5.0  # the change, in typical changes, that cuts a neighbour's weight to 1/e
CONTRAST = 0.15  # its limit, as a share of the change between any two pixels, unless noise explains more
FEATURES = 16
WHITENING = (0.25, 0.45)  # without averaging, and at the widest scale; 0.5 whitens fully
SPHERE_RADIUS = 1.0  # in deviations of the features
WIDEST = 63  # pixels: the widest spatial scale that is chosen
SPECKLE = 0.18  # that calls for the widest scale; half as much calls for none
NOISY_WIDEST = 7  # the widest where sensor noise hides the edges
TRIAL_PIXELS = 3000  # that speckle is measured with


@dataclass(frozen=True)
class SampleComponents:
    """A sample's components, and what its neighbouring pixels show. The seed plays no part in them."""

    projection: Projection
    sample: SampleImage
    pairs: np.ndarray  # (2, pair): some adjacent pixels, as places in the sample's rows
    steps: np.ndarray  # (pair, component): their differences
    to_guides: np.ndarray  # (component, guide), in units of the tolerance
    widest: float  # the scale in pixels beyond which the edges are too unsure to average up to

    @classmethod
    def of(cls, blocks: Sequence[Block]) -> Self:
        random = np.random.default_rng(0)
        projection = noise_adjusted_components(blocks, brightness_power=BRIGHTNESS_POWER).projection
        sample = project_sample(blocks, projection)
        rows, pairs = sample.rows, sample.pairs(1)
        pairs = pairs[:, draw(pairs.shape[1], PIXELS, random)]
        steps = (rows[pairs[0]] - rows[pairs[1]]).astype(np.float64)
        any_two = (rows[pairs[0]] - rows[random.permutation(pairs[1])]).astype(np.float64)
        return cls(projection, sample, pairs, steps, *_edge_finding(steps, any_two))

    def speckle(self, count: int) -> float:
        """The share of neighbours with no edge between them that k-means on spectra alone puts in two clusters."""
        random, rows = np.random.default_rng(0), self.sample.rows
        centre, metric = self._metric(rows, WHITENING[0])
        trial, first, second = (
            onto_sphere((rows[places] - centre) @ metric, SPHERE_RADIUS)
            for places in (draw(len(rows), TRIAL_PIXELS, random), *self.pairs)
        )
        centres = kmeans(trial, count, random, starts=3, rounds=20).centres
        apart = nearest(first, centres) != nearest(second, centres)
        no_edge = np.exp(-np.square(np.square(self.steps @ self.to_guides).sum(1)))
        return float(no_edge @ apart / max(no_edge.sum(), 1))

    def radius_for(self, speckle: float) -> int:
        """How many pixels to each side to average over. Clusters that are whole without averaging get none."""
        return round((min(_scale(2 * speckle / SPECKLE), self.widest) - 1) / 2)

    def averaged(self, radius: int) -> DescribedSample:
        """The features that average over `radius` pixels to each side, and the sample in them."""
        image, valid = self.sample
        rows = (field_means(image, image @ self.to_guides, valid, radius) if radius else image)[valid]
        wideness = min(np.log(2 * radius + 1) / np.log(WIDEST), 1)
        centre, metric = self._metric(rows, np.interp(wideness**2, (0, 1), WHITENING))
        rows = (rows - centre) @ metric
        vectors = onto_sphere(rows, SPHERE_RADIUS)

        guides = self.to_guides if radius else self.to_guides[:, :0]
        projection = self.projection.then(np.hstack([guides, metric]), centre)
        features = FieldMeans(projection, guides.shape[1], radius, SPHERE_RADIUS)
        # Wide averaging has levelled the gradients already. It also blurs faint borders, which links would then cross.
        return DescribedSample(features, vectors, rows, valid, find_links(vectors, valid, trust=1 - wideness))

    def _metric(self, rows: np.ndarray, power: float) -> tuple[np.ndarray, np.ndarray]:
        """The rows' centre, and a matrix that gives them unit variance.

        It shrinks the directions in which neighbours differ, by this power of their variance. It then evens out the
        spread that remains, by half that power.
        """
        some = rows[draw(len(rows), PIXELS, np.random.default_rng(0))].astype(np.float64)
        centre = some.mean(0)
        variances, axes = _spread(self.steps, 0.5)
        whitening = axes / variances**power
        variances, axes = _spread((some - centre) @ whitening, 0.99)
        variances, axes = variances[:FEATURES], axes[:, :FEATURES]
        metric = whitening @ (axes / variances ** (power / 2)) / np.sqrt(np.sum(variances ** (1 - power)))
        return centre.astype(np.float32), metric.astype(np.float32)


def _scale(ratio: float) -> float:
    """A spatial scale that grows from 1 pixel to the widest as a ratio grows from 1 to 2."""
    return float(WIDEST ** np.log2(np.clip(ratio, 1, 2)))


def _edge_finding(steps: np.ndarray, any_two: np.ndarray) -> tuple[np.ndarray, float]:
    """`to_guides` and `widest`, from the differences of neighbours and those of any two pixels."""
    variances, axes = _spread(steps[:, :GUIDES], 0.99)
    to_guides = np.eye(steps.shape[1], len(axes)) @ (axes / np.sqrt(variances))
    typical = _typical(steps @ to_guides)
    # Noise moves all components alike, and real patterns mostly the leading ones.
    enough = steps.shape[1] >= 2 * GUIDES
    noise_share = _typical(steps[:, -GUIDES:]) / _typical(steps[:, :GUIDES]) if enough else 0.0
    contrast = CONTRAST * _typical(any_two @ to_guides) / typical
    tolerance = min(TOLERANCE, max(contrast, TOLERANCE * noise_share))
    # Where the typical step is itself an edge, there are no fields to average over.
    widest = max(_scale(contrast), NOISY_WIDEST if noise_share > 0.5 else 1)
    return (to_guides / np.sqrt(tolerance * typical)).astype(np.float32), widest


def _spread(rows: np.ndarray, quantile: float) -> tuple[np.ndarray, np.ndarray]:
    """The variances and axes of rows, after those longer than a quantile are shortened to it."""
    if not rows.any():
        return np.ones(rows.shape[1]), np.eye(rows.shape[1])
    variances, axes = principal_axes(shortened(rows, quantile))
    return variances + 1e-6 * variances[0], axes


def _typical(differences: np.ndarray) -> float:
    return typical_change(np.square(differences).sum(1))
