"""The rule that labels every pixel: the cluster of its nearest prototype."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from hsiclust.core.kmeans import lloyd
from hsiclust.mapping.clustering.anchors import Anchors
from hsiclust.mapping.clustering.features import FieldFeatures
from hsiclust.mapping.clustering.patches import PatchFeatures
from hsiclust.mapping.clustering.sample import draw
from hsiclust.mapping.model import storable

Features = FieldFeatures | PatchFeatures
PROTOTYPES = 256
AT_ONCE = 4096  # pixels, so that their distances to one cluster's prototypes stay in the cache


@storable
@dataclass(frozen=True)
class Prototypes:
    """A `Labeller`. Its margin is `1 - d1 / d2`, from the distances to the nearest cluster and to the next."""

    features: Features
    centres: np.ndarray  # (prototype, f), cluster by cluster
    bounds: np.ndarray  # (cluster + 1,): where each cluster's begin

    @classmethod
    def distil(cls, features: Features, anchors: Anchors, labels: np.ndarray, random: np.random.Generator) -> Self:
        """Sum up each cluster's anchors in a few prototypes."""
        groups = []
        for label in np.unique(labels):
            centres, sizes = anchors.centres[labels == label], anchors.sizes[labels == label]
            starts = centres[draw(len(centres), max(round(PROTOTYPES * len(centres) / len(labels)), 3), random)]
            groups.append(lloyd(centres, starts, sizes, 3).centres)
        return cls(features, np.concatenate(groups), np.cumsum([0, *map(len, groups)]))

    @property
    def halo(self) -> int:
        return self.features.halo

    def project(self, values: np.ndarray, valid: np.ndarray) -> np.ndarray:
        return self.features.projection(values)

    def label(
        self, features: np.ndarray, valid: np.ndarray, inner: tuple[slice, slice]
    ) -> tuple[np.ndarray, np.ndarray]:
        image = self.features.combine(features, valid, inner)
        rows = image.reshape(-1, image.shape[2])
        index, margin = np.empty(len(rows), np.uint16), np.empty(len(rows), np.float32)
        weights = np.column_stack([-2 * self.centres, np.square(self.centres).sum(1)])
        for start in range(0, len(rows), AT_ONCE):
            part = slice(start, start + AT_ONCE)
            index[part], margin[part] = self._nearest_two(rows[part], weights)
        return index.reshape(image.shape[:2]), margin.reshape(image.shape[:2])

    def _nearest_two(self, rows: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        columns = np.vstack([rows.T, np.ones(len(rows), np.float32)])
        index, (best, second) = np.zeros(len(rows), np.uint16), np.full((2, len(rows)), np.inf, np.float32)
        for cluster, (start, stop) in enumerate(pairwise(self.bounds)):
            gaps = (weights[start:stop] @ columns).min(0)
            np.copyto(index, cluster, where=gaps < best)
            np.minimum(second, np.maximum(best, gaps), out=second)
            np.minimum(best, gaps, out=best)
        squares = np.einsum("nf,nf->n", rows, rows)
        return index, 1 - np.sqrt(np.maximum(best + squares, 1e-12) / np.maximum(second + squares, 1e-12))
