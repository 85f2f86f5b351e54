"""From a graph to clusters: the normalised cut of a symmetric, non-negative affinity matrix, dense or sparse."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hsiclust.core.axes import unit_rows
from hsiclust.core.kmeans import kmeans, lloyd, ward_centres

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_DENSE_SAMPLES = 600  # up to here LAPACK beats Lanczos
_EIGENVECTORS_A_CLUSTER = 4
_CLEAR_EIGENGAP = 8  # graphs of real faces and digits are at 2 to 4
_DIFFUSION_TIMES = (0.5, 0.8, 1.2)
_STARTS = 10
_RANDOM_STARTS_A_TIME = 8
_BEST_RUNS = 5


class Spectrum(NamedTuple):
    """The least eigenvalues of a graph's normalised Laplacian, and their eigenvectors."""

    costs: np.ndarray  # (..., count): the eigenvalues, ascending from 0. Each is the cost of cutting off one more piece
    vectors: np.ndarray  # (..., samples, count)

    @property
    def embedding(self) -> np.ndarray:
        """The rows of the eigenvectors at unit length, where k-means finds the cut."""
        return unit_rows(self.vectors)


def spectrum(affinity: "np.ndarray | csr_array", count: int) -> Spectrum:
    """Find the least eigenvalues and their eigenvectors of the normalised Laplacian, `I - D^-1/2 A D^-1/2`.

    Parameters
    ----------
    affinity : ndarray of shape (..., samples, samples), or sparse array
        The graph A. Leading axes are a batch of graphs.
    count : int
        How many to find. There are no more than samples.

    Returns
    -------
    Spectrum
        The eigenvalues (`costs`) and `vectors`.

    Examples
    --------
    >>> two_pairs = np.kron(np.eye(2), [[0, 1], [1, 0]])
    >>> spectrum(two_pairs, 3).costs.round(6).tolist()
    [0.0, 0.0, 2.0]
    """
    degrees = affinity.sum(-1)
    scales = np.where(degrees > 0, degrees, np.inf) ** -0.5
    normalised = affinity * scales[..., None] * scales[..., None, :]
    count = min(count, affinity.shape[-1])
    leading = _leading_dense if isinstance(affinity, np.ndarray) else _leading_sparse
    values, vectors = leading(normalised, count)
    return Spectrum(np.maximum(1 - values, 0), vectors)


def normalised_cut(
    affinity: "np.ndarray | csr_array", count: int, random: np.random.Generator, diffusion: bool = False
) -> np.ndarray:
    """Cluster a graph by k-means on its spectral embedding (Ng, Jordan and Weiss).

    Parameters
    ----------
    affinity : ndarray or sparse array of shape (samples, samples)
        The graph.
    count : int
        The number of clusters.
    random : numpy.random.Generator
        For the starts of k-means.
    diffusion : bool, default=False
        The plain cut keeps `count` eigenvectors. One long cluster can take two of them, and two that touch then merge.
        True keeps more, and lets them fade with their eigenvalue. It tries several rates of fading, and returns the
        consensus of the most modular results. A graph that falls clearly into `count` pieces keeps only `count`.

    Returns
    -------
    ndarray of shape (samples,)
        The clusters, from 0.

    Examples
    --------
    >>> two_pairs = np.kron(np.eye(2), [[0, 1], [1, 0]])
    >>> labels = normalised_cut(two_pairs, 2, np.random.default_rng(0))
    >>> bool(labels[0] == labels[1] != labels[2] == labels[3])
    True
    """
    values, vectors = spectrum(affinity, _EIGENVECTORS_A_CLUSTER * count if diffusion else count)
    if not diffusion:
        return kmeans(unit_rows(vectors), count, random, starts=_STARTS).labels
    next_value = max(values[min(count, len(values) - 1)], 1e-9)
    if next_value > _CLEAR_EIGENGAP * values[:count].mean():
        embeddings = [vectors[:, :count]]
    else:
        embeddings = [vectors * np.exp(-time * values / next_value) for time in _DIFFUSION_TIMES]
    ward_runs, random_runs = [], []
    for embedding in embeddings:
        embedding = unit_rows(embedding).astype(np.float32)
        ward_runs.append(lloyd(embedding, ward_centres(embedding, count, random)).labels)
        random_runs += [kmeans(embedding, count, random, starts=1).labels for _ in range(_RANDOM_STARTS_A_TIME)]
    best = sorted(ward_runs + random_runs, key=lambda labels: modularity(affinity, labels))[-_BEST_RUNS:]
    best += ward_runs  # modularity alone would merge some of many small clusters
    memberships = np.hstack([np.eye(count, dtype=np.float32)[labels] for labels in best])
    return lloyd(memberships, ward_centres(memberships, count, random)).labels


def diffusion_cut(affinity: "np.ndarray | csr_array", count: int, random: np.random.Generator) -> np.ndarray:
    """`normalised_cut` with `diffusion=True`."""
    return normalised_cut(affinity, count, random, diffusion=True)


def eigengap(affinity: "np.ndarray | csr_array", count: int) -> float:
    """How clearly a graph falls into `count` pieces: the next eigenvalue over the mean of the first `count`."""
    values = spectrum(affinity, count + 1).costs + 1e-9
    return float(values[-1] / values[:count].mean())


def modularity(affinity: "np.ndarray | csr_array", labels: np.ndarray) -> float:
    """The share of the graph's weight inside the clusters, less what random links of the same degrees would put."""
    from scipy.sparse import coo_array

    links = coo_array(affinity)
    shares = links.data / (links.data.sum() or 1)
    inside = shares[labels[links.row] == labels[links.col]].sum()
    volumes = np.bincount(labels[links.row], shares)
    return float(inside - volumes @ volumes)


def is_supported(labels: np.ndarray, first_graph: "csr_array", first_labels: np.ndarray, slack: float = 1e-9) -> bool:
    """Whether clusters from after training are as modular in the graph from before it as that graph's own.

    Training strengthens wrong links along with right ones, so its own graph cannot show whether it did harm.
    """
    return modularity(first_graph, labels) >= modularity(first_graph, first_labels) - slack


def _leading_dense(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    from scipy.linalg import eigh

    size = matrix.shape[-1]
    values, vectors = np.empty((*matrix.shape[:-2], count)), np.empty((*matrix.shape[:-1], count), matrix.dtype)
    for problem in np.ndindex(matrix.shape[:-2]):
        pairs = eigh(matrix[problem], subset_by_index=(size - count, size - 1), check_finite=False)
        if len(pairs[0]) < count:  # LAPACK's bisection can lose eigenvalues that are tied
            pairs = np.linalg.eigh(matrix[problem])
        values[problem], vectors[problem] = pairs[0][::-1][:count], pairs[1][:, ::-1][:, :count]
    return values, vectors


def _leading_sparse(matrix: "csr_array", count: int) -> tuple[np.ndarray, np.ndarray]:
    """Lanczos misses repeated eigenvalues, which each connected component brings: solve those one by one."""
    from scipy.sparse.csgraph import connected_components
    from scipy.sparse.linalg import eigsh

    matrix = matrix.tocsr()
    owners = connected_components(matrix > 0, directed=False)[1]
    found = []
    for component in np.argsort(-np.bincount(owners), kind="stable")[:count]:
        members = np.flatnonzero(owners == component)
        block = matrix[members][:, members]
        if len(members) <= max(_DENSE_SAMPLES, 4 * count):
            values, vectors = _leading_dense(block.toarray(), min(count, len(members)))
        else:
            start = np.random.default_rng(0).random(len(members))
            values, vectors = eigsh(block, count, which="LA", v0=start, ncv=min(2 * count + 40, len(members)), tol=1e-7)
        found += [(value, members, vector) for value, vector in zip(values, vectors.T, strict=True)]
    found = sorted(found, key=lambda pair: -pair[0])[:count]
    columns = np.zeros((len(owners), count))
    for column, (_, members, vector) in enumerate(found):
        columns[members, column] = vector
    return np.array([pair[0] for pair in found]), columns
