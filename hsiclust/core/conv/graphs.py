"""Graphs of samples, and labels from them."""

import numpy as np
from scipy.sparse import csr_array

from hsiclust.core.cut import diffusion_rows, normalised_cut
from hsiclust.core.expression import local_expression
from hsiclust.core.kmeans import cluster_means, kmeans, lloyd, thorough_kmeans

LINKS = 7
_SAMPLES = 4000  # the search for neighbours takes time with the square of this
_CANDIDATES = 20
_RANDOM_STARTS = 8
_VOTERS = 5
_WALKS = (0.5, 0.8, 1.2)  # their lengths, in lifetimes of the first eigenvector that the usual cut leaves out


def link_count(samples: int, clusters: int) -> int:
    """How many partners a sample keeps: no more than a cluster of the mean size could give it."""
    return min(LINKS, max(samples // clusters - 1, 1))


def strongest_links(index: np.ndarray, values: np.ndarray, count: int, power: int = 1) -> csr_array:
    """A symmetric graph of each row's `count` largest `values`, as shares of its largest, to a power.

    `index`, of the same shape, names the sample that each value belongs to.
    """
    best = np.argpartition(values, -count, 1)[:, -count:]
    columns, values = np.take_along_axis(index, best, 1), np.take_along_axis(values, best, 1).astype(np.float64)
    shares = values / np.maximum(values.max(1, keepdims=True), 1e-12)
    kept = shares > 0
    links = csr_array((shares[kept] ** power, (kept.nonzero()[0], columns[kept])), shape=(len(values),) * 2)
    return links + links.T


def modularity(affinity: csr_array, labels: np.ndarray) -> float:
    """The share of the graph's weight inside the clusters, less what random links of the same degrees would put."""
    links = affinity.tocoo()
    shares = links.data / (links.data.sum() or 1)
    volumes = np.bincount(labels[links.row], shares)
    return float(shares[labels[links.row] == labels[links.col]].sum() - volumes @ volumes)


def modular_cut(affinity: csr_array, count: int, random: np.random.Generator) -> np.ndarray:
    """`diffusion_cut` for several walks and starts: the consensus of the most modular labellings."""
    tries = []
    for rows in diffusion_rows(affinity, count, _WALKS):
        tries.append(thorough_kmeans(rows, count, random).labels)
        tries += [kmeans(rows, count, random, starts=1).labels for _ in range(_RANDOM_STARTS)]
    best = sorted(tries, key=lambda labels: modularity(affinity, labels))[-_VOTERS:]
    votes = np.hstack([np.eye(count, dtype=np.float32)[labels] for labels in best])
    return thorough_kmeans(votes, count, random).labels


def kmeans_from_cut(codes: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Lloyd's iterations from a cut of the neighbour graph of a sample."""
    sample = codes[random.permutation(len(codes))[: max(_SAMPLES, 4 * count)]]
    links = local_expression(sample, min(_CANDIDATES, len(sample) // count), ridge=1).sparse()
    labels = normalised_cut(links + links.T, count, random)
    return lloyd(codes, cluster_means(sample, labels, count)[0]).labels
