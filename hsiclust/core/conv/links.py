"""Sparse graphs from self-expression coefficients."""

import numpy as np
from scipy.sparse import csr_array

LINKS = 7


def link_count(samples: int, clusters: int) -> int:
    """How many partners a sample keeps: no more than a cluster of the mean size could give it."""
    return min(LINKS, max(samples // clusters - 1, 1))


def strongest_links(index: np.ndarray, values: np.ndarray, count: int, power: int = 1) -> csr_array:
    """A symmetric graph of each row's `count` largest `values`, as shares of its largest, to a power.

    `index`, of the same shape, names the sample that each value belongs to.
    """
    best = np.argpartition(values, -count, 1)[:, -count:]
    columns = np.take_along_axis(index, best, 1)
    values = np.take_along_axis(values, best, 1).astype(np.float64)
    shares = values / np.maximum(values.max(1, keepdims=True), 1e-12)
    kept = shares > 0
    links = csr_array((shares[kept] ** power, (kept.nonzero()[0], columns[kept])), shape=(len(values),) * 2)
    return links + links.T
