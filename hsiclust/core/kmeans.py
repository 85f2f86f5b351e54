"""K-means, and the k-means term of the joint objectives.

Samples are `(..., samples, features)`: leading axes are a batch of separate problems. Labels and weights are
`(..., samples)`, centres `(..., clusters, features)`; weights and centres may be shared by the batch.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from hsiclust.core.term import sum_of_squares

_WARD_SAMPLES = 4000  # Ward's method compares all pairs


class Partition(NamedTuple):
    """The result of k-means."""

    labels: np.ndarray
    centres: np.ndarray
    inertia: np.ndarray  # (...,): the weighted sum of squared distances to the centres


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("...f,...f->...", rows, rows)


def squared_distances(samples: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """From each sample to each centre: `(..., samples, centres)`."""
    distances = samples @ (-2 * centres).mT
    distances += _squares(samples)[..., None]
    distances += _squares(centres)[..., None, :]
    return np.maximum(distances, 0, out=distances)


def nearest(samples: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The index of each sample's nearest centre."""
    closeness = samples @ centres.mT
    closeness -= 0.5 * _squares(centres)[..., None, :]
    return closeness.argmax(-1)


def cluster_means(
    samples: np.ndarray, labels: np.ndarray, count: int, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each cluster's mean (zero if it is empty) and its total weight."""
    members = np.zeros((*labels.shape, count), samples.dtype)
    members.reshape(-1, count)[np.arange(labels.size), labels.ravel()] = (
        1 if weights is None else np.broadcast_to(weights, labels.shape).ravel()
    )
    sizes = np.ones(labels.shape[-1], samples.dtype) @ members
    return members.mT @ samples / np.where(sizes > 0, sizes, 1)[..., None], sizes


def take_rows(rows: np.ndarray, index: np.ndarray) -> np.ndarray:
    """`rows[index]` within each problem of a batch."""
    batch: tuple[np.ndarray, ...] = np.indices(index.shape[:-1], sparse=True)
    return rows[(*(axis[..., None] for axis in batch), index)]


def plus_plus(
    samples: np.ndarray, count: int, random: np.random.Generator, weights: np.ndarray | None = None
) -> np.ndarray:
    """Greedy k-means++ centres: of a few samples drawn by squared distance, keep the one that helps most."""
    weight = np.broadcast_to(np.ones(1, samples.dtype) if weights is None else weights, samples.shape[:-1])
    squares = _squares(samples)[..., None, :]
    least_distances = np.full(weight.shape, np.inf, samples.dtype)
    chosen: list[np.ndarray] = []
    for _ in range(count):
        cumulative = np.cumsum(weight * least_distances if chosen else weight, -1, dtype=np.float64)
        trial_count = 2 + int(np.log(count)) if chosen else 1
        draws = random.random((*weight.shape[:-1], trial_count)) * cumulative[..., -1:]
        trials = take_rows(samples, (cumulative[..., None, :] < draws[..., None]).sum(-1))
        distances = squares + _squares(trials)[..., None] - 2 * trials @ samples.mT
        closer = np.clip(distances, 0, least_distances[..., None, :])
        best = (closer @ weight[..., None]).argmin(-2)
        least_distances = take_rows(closer, best)[..., 0, :]
        chosen.append(take_rows(trials, best))
    return np.concatenate(chosen, -2)


def lloyd(samples: np.ndarray, centres: np.ndarray, weights: np.ndarray | None = None, rounds: int = 100) -> Partition:
    """Lloyd's iterations from the given centres. An empty cluster keeps its centre, and so its meaning."""
    count = centres.shape[-2]
    centres = np.broadcast_to(centres, (*samples.shape[:-2], *centres.shape[-2:]))
    labels = nearest(samples, centres)
    for _ in range(rounds):
        means, sizes = cluster_means(samples, labels, count, weights)
        centres = np.where(sizes[..., None] > 0, means, centres)
        before, labels = labels, nearest(samples, centres)
        if np.array_equal(before, labels):
            break
    errors = _squares(samples - take_rows(centres, labels))
    inertia = np.sum(errors if weights is None else weights * errors, -1, dtype=np.float64)
    return Partition(labels, centres, np.asarray(inertia))


def kmeans(
    samples: np.ndarray,
    count: int,
    random: np.random.Generator,
    weights: np.ndarray | None = None,
    starts: int = 5,
    rounds: int = 100,
) -> Partition:
    """Find the best of several runs of k-means from k-means++ centres, for each problem of a batch.

    Parameters
    ----------
    samples : ndarray of shape (..., samples, features)
        Leading axes are a batch of separate problems.
    count : int
        The number of clusters.
    random : numpy.random.Generator
        For the starts.
    weights : ndarray of shape (..., samples), optional
        How much each sample counts.
    starts, rounds : int
        The number of runs, and the most iterations in each.

    Returns
    -------
    Partition
        The `labels`, `centres` and `inertia`.

    Examples
    --------
    >>> found = kmeans(np.array([[0.0], [2.0], [10.0], [12.0]]), 2, np.random.default_rng(0))
    >>> sorted(found.centres.ravel().tolist())
    [1.0, 11.0]
    """
    runs = [lloyd(samples, plus_plus(samples, count, random, weights), weights, rounds) for _ in range(starts)]
    best = (np.argmin([run.inertia for run in runs], 0), *np.indices(samples.shape[:-2], sparse=True))
    return Partition(*(np.stack(field)[best] for field in zip(*runs, strict=True)))


def ward_centres(samples: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """The means of Ward's clusters of a subsample, for one problem.

    With many small clusters, k-means++ leaves some without a centre, and this start does not.
    """
    from scipy.cluster.hierarchy import fcluster, ward
    from scipy.spatial.distance import pdist

    some = samples[random.permutation(len(samples))[: max(_WARD_SAMPLES, count)]]
    labels = fcluster(ward(pdist(some)), count, "maxclust") - 1
    return cluster_means(some, labels, count)[0]


@dataclass(frozen=True)
class KMeansTerm:
    """`mu |Z - PZ|^2`, where P replaces each sample by its cluster's mean (the thesis's 2.8). A `Term`.

    Parameters
    ----------
    labels : ndarray of shape (..., samples)
        The clusters, from 0.
    count : int
        The number of clusters.
    mu : float, default=1
        The term's weight.
    weights : ndarray of shape (..., samples), optional
        How much each sample counts.

    Examples
    --------
    >>> KMeansTerm(np.array([0, 0, 1]), 2).cost(np.array([[0.0], [2.0], [9.0]]))
    2.0
    """

    labels: np.ndarray
    count: int
    mu: float = 1.0
    weights: np.ndarray | None = None

    def centres(self, codes: np.ndarray) -> np.ndarray:
        """Each cluster's mean code."""
        return cluster_means(codes, self.labels, self.count, self.weights)[0]

    def cost(self, codes: np.ndarray) -> float:
        return sum_of_squares(self.errors(codes))

    def errors(self, codes: np.ndarray) -> np.ndarray:
        scales = np.sqrt(self.mu if self.weights is None else self.mu * self.weights[..., None])
        return scales * (codes - take_rows(self.centres(codes), self.labels))

    def pull(self, target: np.ndarray, stiffness: float | np.ndarray = 1.0) -> np.ndarray:
        """P is a projector, so `(I + mu (I - P))^-1` is `(I + mu P) / (1 + mu)`."""
        return (stiffness * target + self.mu * take_rows(self.centres(target), self.labels)) / (stiffness + self.mu)

    def refit(self, codes: np.ndarray, rounds: int = 10) -> Self:
        """Lloyd's iterations from the present clusters. Give it codes from before `pull`, which freezes them."""
        return replace(self, labels=lloyd(codes, self.centres(codes), self.weights, rounds).labels)
