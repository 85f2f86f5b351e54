"""The rule that labels every pixel of a clustering: the cluster of its nearest prototype."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hsiclust.cube.streaming import Layers
from hsiclust.features.extractors import Samples

_AT_ONCE = 4096  # pixels, so that their distances to one cluster's prototypes stay in the processor's cache


@dataclass(frozen=True)
class NearestPrototype:
    """The margin is `1 - d1 / d2`, from the distances to the nearest cluster and to the next."""

    centres: np.ndarray  # (prototype, feature), cluster by cluster
    bounds: np.ndarray  # (cluster + 1,): where each cluster's prototypes begin

    def predict(self, samples: Samples) -> Layers:
        rows = samples.vectors
        labels, margin = np.empty(len(rows), np.uint16), np.empty(len(rows), np.float32)
        weights = np.column_stack([-2 * self.centres, np.square(self.centres).sum(1)])
        for start in range(0, len(rows), _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            labels[part], margin[part] = self._nearest_two(rows[part], weights)
        return {"labels": labels, "margin": margin}

    def _nearest_two(self, rows: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        columns = np.vstack([rows.T, np.ones(len(rows), np.float32)])
        labels = np.zeros(len(rows), np.uint16)
        best, second = np.full((2, len(rows)), np.inf, np.float32)
        for cluster, (start, stop) in enumerate(pairwise(self.bounds)):
            nearest = (weights[start:stop] @ columns).min(0)  # the squared distance, less the row's squared length
            np.copyto(labels, cluster, where=nearest < best)
            np.minimum(second, np.maximum(best, nearest), out=second)
            np.minimum(best, nearest, out=best)
        squares = np.einsum("nf,nf->n", rows, rows)
        return labels, 1 - np.sqrt(np.maximum(best + squares, 1e-12) / np.maximum(second + squares, 1e-12))
