"""The normalised cut of a symmetric, non-negative affinity: dense `(..., samples, samples)`, or sparse."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hsiclust.core.axes import unit_rows
from hsiclust.core.kmeans import kmeans, thorough_kmeans

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_DENSE_SAMPLES = 600  # up to here LAPACK beats Lanczos
_AXES_A_CLUSTER = 4
_CLEAR_GAP = 8  # graphs of real faces and digits are at 2 to 4
_WALK = 0.8  # its length, in lifetimes of the first eigenvector that the usual cut leaves out


class Spectrum(NamedTuple):
    costs: np.ndarray  # (..., count): the least eigenvalues of the normalised Laplacian, ascending from 0
    vectors: np.ndarray  # (..., samples, count): their eigenvectors

    @property
    def embedding(self) -> np.ndarray:
        """The rows of the eigenvectors at unit length, where k-means finds the cut."""
        return unit_rows(self.vectors)


def spectrum(affinity: "np.ndarray | csr_array", count: int) -> Spectrum:
    """The `count` least eigenpairs of `I - D^-1/2 A D^-1/2`, or all of them if there are fewer."""
    degrees = affinity.sum(-1)
    scales = np.where(degrees > 0, degrees, np.inf) ** -0.5
    normalised = affinity * scales[..., None] * scales[..., None, :]
    count = min(count, affinity.shape[-1])
    leading = _leading_dense if isinstance(affinity, np.ndarray) else _leading_sparse
    values, vectors = leading(normalised, count)
    return Spectrum(np.maximum(1 - values, 0), vectors)


def normalised_cut(
    affinity: "np.ndarray | csr_array",
    count: int,
    random: np.random.Generator,
    weights: np.ndarray | None = None,
    starts: int = 10,
) -> np.ndarray:
    """Labels `(..., samples)`, by k-means on the spectral embedding (Ng, Jordan and Weiss)."""
    return kmeans(spectrum(affinity, count).embedding, count, random, weights, starts).labels


def diffusion_cut(affinity: "np.ndarray | csr_array", count: int, random: np.random.Generator) -> np.ndarray:
    """Labels for one graph, by where a random walk on it takes each sample.

    The usual cut keeps `count` eigenvectors. One long cluster can take two of them, and two that touch then merge.
    Here more are kept, and fade with their cost. A graph that has `count` clear pieces gets the usual cut.
    """
    return thorough_kmeans(diffusion_rows(affinity, count, [_WALK])[0], count, random).labels


def diffusion_rows(affinity: "np.ndarray | csr_array", count: int, walks: Sequence[float]) -> list[np.ndarray]:
    """The embedding that `diffusion_cut` clusters, for each length of walk."""
    costs, vectors = spectrum(affinity, _AXES_A_CLUSTER * count)
    next_cost = max(costs[min(count, len(costs) - 1)], 1e-9)
    if next_cost > _CLEAR_GAP * costs[:count].mean():
        return [unit_rows(vectors[:, :count]).astype(np.float32)] * len(walks)
    ages = costs / next_cost
    return [unit_rows(vectors * np.exp(-walk * ages)).astype(np.float32) for walk in walks]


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
