"""A k-means term whose clusters start from, and stay true to, the graph of the samples' neighbours.

Lloyd's iterations alone make every cluster convex, which breaks the long and curved ones that a graph cut finds.
"""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from hsiclust.core.cut import is_supported, normalised_cut
from hsiclust.core.expression import local_expression
from hsiclust.core.kmeans import KMeansTerm, cluster_means, kmeans, lloyd, nearest

_GRAPH_SAMPLES = 10_000  # the search for neighbours takes time with the square of this
_NEIGHBOURS = 30
_RECUTS = 2


@dataclass(frozen=True, kw_only=True)
class GraphKMeansTerm(KMeansTerm):
    """A `KMeansTerm` that accepts new clusters only if the first neighbour graph supports them as well as the first."""

    random: np.random.Generator
    graph: csr_array | None = None  # None makes this a plain `KMeansTerm`
    rows: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # the samples in the graph
    first_labels: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # of those samples
    diffusion: bool = False
    recuts_left: int = _RECUTS

    @classmethod
    def start(cls, codes: np.ndarray, count: int, mu: float, init: str, random: np.random.Generator) -> Self:
        """The term for the first clusters of `(samples, features)`. `init` is "diffusion", "cut" or "k-means++"."""
        if init == "k-means++":
            return cls(kmeans(codes, count, random).labels, count, mu, random=random)
        rows = np.sort(random.permutation(len(codes))[: max(_GRAPH_SAMPLES, 4 * count)])
        graph = _neighbour_graph(codes[rows])
        diffusion = init == "diffusion"
        found = normalised_cut(graph, count, random, diffusion)
        labels = _label_all(codes, rows, found, count)
        return cls(labels, count, mu, random=random, graph=graph, rows=rows, first_labels=found, diffusion=diffusion)

    def refit(self, codes: np.ndarray, rounds: int = 100) -> Self:
        """Try a cut of the learned codes' own graph, the first few times, and then Lloyd's iterations."""
        if self.graph is not None and self.recuts_left:
            found = normalised_cut(_neighbour_graph(codes[self.rows]), self.count, self.random, self.diffusion)
            labels = _label_all(codes, self.rows, found, self.count)
            if self._is_supported(labels):
                return replace(self, labels=labels, recuts_left=self.recuts_left - 1)
        labels = lloyd(codes, self.centres(codes), rounds=rounds).labels
        return replace(self, labels=labels if self._is_supported(labels) else self.labels, recuts_left=0)

    def _is_supported(self, labels: np.ndarray) -> bool:
        return self.graph is None or is_supported(labels[self.rows], self.graph, self.first_labels)


def _neighbour_graph(codes: np.ndarray) -> csr_array:
    links = local_expression(codes, _NEIGHBOURS, ridge=0.5).sparse()
    return links + links.T


def _label_all(codes: np.ndarray, rows: np.ndarray, found: np.ndarray, count: int) -> np.ndarray:
    """Labels for all the samples from those `found` for `rows`. The others take the nearest cluster mean."""
    labels = nearest(codes, cluster_means(codes[rows], found, count)[0])
    labels[rows] = found
    return labels
