"""How unlike a pixel is to everything that a model was fitted on."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hsiclust.core.axes import principal_axes
from hsiclust.core.kmeans import cluster_means, lloyd, squared_distances
from hsiclust.cube.outliers import shortened
from hsiclust.cube.sampling import draw

MATERIALS = 32  # the common ones, that a scene is summed up in
RAREST = 0.004  # the least share of the pixels that makes a material common
USUAL = 0.99  # the share of the fitted pixels that sets the scale
TOLERANCE = 2.0  # a pixel is Unknown from this many times as far as those
_AT_ONCE = 4096


@dataclass(frozen=True)
class Novelty:
    """The distance from a pixel's components to the nearest known material, over that material's radius.

    A pixel with a novelty above 1 is Unknown.
    """

    whitening: np.ndarray  # (component, axis)
    centres: np.ndarray  # (material, axis)
    radii: np.ndarray  # (material,)

    @classmethod
    def of_common(cls, rows: np.ndarray) -> Self:
        """From the (pixel, component) rows of a fair sample. What is rare in it stays unknown."""
        whitening = np.eye(rows.shape[1], dtype=np.float32)
        for _ in range(2):  # the materials give the scatter, and in its measure they are found again
            _, owners = _materials(rows @ whitening, MATERIALS)
            means, sizes = cluster_means(rows, owners, owners.max() + 1)
            variances, axes = principal_axes(shortened(rows - means[owners], USUAL))
            floor = 1e-4 * variances[0] + 1e-6 * rows.var(0).sum() + 1e-12
            whitening = (axes / np.sqrt(variances + floor)).astype(np.float32)
        points, centres = rows @ whitening, means @ whitening
        common = sizes >= min(RAREST * len(rows), sizes.max())
        unscaled = cls(whitening, centres[common], _radii(points, centres, owners, least=1.0)[common])
        scale = TOLERANCE * max(float(np.quantile(unscaled(rows[common[owners]]), USUAL)), 1.0)
        return replace(unscaled, radii=unscaled.radii * np.float32(scale))

    def knowing(self, rows: np.ndarray) -> Self:
        """With the rows of one more class or cluster known too, however rare it is."""
        strange = rows[self(rows) > 1 / 2] @ self.whitening
        if not len(strange):
            return self
        centres, owners = _materials(strange, min(-(-len(strange) // 8), 4))
        radii = np.maximum(2 * TOLERANCE * _radii(strange, centres, owners, least=0.0), np.median(self.radii))
        return replace(self, centres=np.vstack([self.centres, centres]), radii=np.r_[self.radii, radii])

    def allowing(self, rows: np.ndarray, blurred: np.ndarray) -> Self:
        """With radii that are wider by as much as some known rows stray further once fewer bands have blurred them."""
        before, after = (np.quantile(self(own), USUAL) for own in (rows, blurred))
        return replace(self, radii=self.radii * np.float32(max(after / max(before, 1 / TOLERANCE), 1)))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        weights = (1 / np.square(self.radii))[:, None]
        novelty = np.empty(len(rows), np.float32)
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, len(rows), _AT_ONCE):
                distances = squared_distances(self.centres, rows[start : start + _AT_ONCE] @ self.whitening)
                distances *= weights
                novelty[start : start + _AT_ONCE] = distances.min(0)
        return np.sqrt(np.clip(np.nan_to_num(novelty, nan=np.inf), 0, None))


def _materials(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The centres of up to `count` groups, and each point's group."""
    starts = points[draw(len(points), count, np.random.default_rng(0))]
    _, owners = np.unique(lloyd(points, starts, rounds=6).labels, return_inverse=True)
    return cluster_means(points, owners, owners.max() + 1)[0], owners


def _radii(points: np.ndarray, centres: np.ndarray, owners: np.ndarray, least: float) -> np.ndarray:
    """Each group's median distance from its centre. A tight group gets at least the median of all."""
    distances = np.linalg.norm(points - centres[owners], axis=1)
    medians = [np.median(distances[owners == group]) for group in range(len(centres))]
    return np.maximum(medians, max(float(np.median(distances)), least)).astype(np.float32)
