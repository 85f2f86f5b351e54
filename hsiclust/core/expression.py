"""Sparse self-expression: each sample as a combination of a few others, chosen among its nearest candidates.

Samples are `(..., samples, features)`: leading axes are a batch of separate problems.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from hsiclust.core.axes import unit_rows
from hsiclust.core.kmeans import squared_distances
from hsiclust.core.lasso import express
from hsiclust.core.term import sum_of_squares

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_PAIRS_AT_ONCE = 2**22
_DENSE_SAMPLES = 500  # up to here a dense solve beats conjugate gradients


def neighbours(samples: np.ndarray, count: int, by_angle: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's nearest others, in no order, and their squared distances: both `(..., samples, count)`.

    `by_angle` compares the lines that the samples span, and gives the squared sines.
    """
    total = samples.shape[-2]
    count = min(count, total - 1)
    samples = unit_rows(samples) if by_angle else samples
    step = max(_PAIRS_AT_ONCE * samples.shape[-1] // samples.size, 1)
    indices, distances = [], []
    for start in range(0, total, step):
        some = samples[..., start : start + step, :]
        squares = np.maximum(1 - (some @ samples.mT) ** 2, 0) if by_angle else squared_distances(some, samples)
        own = np.arange(some.shape[-2])
        squares[..., own, start + own] = np.inf
        indices.append(np.argpartition(squares, max(count - 1, 0), -1)[..., :count].copy())
        distances.append(np.take_along_axis(squares, indices[-1], -1))
    return np.concatenate(indices, -2), np.concatenate(distances, -2)


@dataclass(frozen=True)
class SelfExpression:
    """`mu sum_i w_i (|z_i - c_i Z|^2 + l1_i . |c_i| + ridge_i |c_i|^2)` (the thesis's 2.18). A `Term`.

    Candidates and penalties are fixed at the start. If they were chosen anew in each round, the graph would fall apart.
    """

    index: np.ndarray  # (..., samples, candidates)
    coefficients: np.ndarray  # likewise: the entries of C
    l1: np.ndarray  # likewise
    ridge: np.ndarray  # (..., samples)
    convex: bool
    mu: float = 1.0
    weights: np.ndarray | None = None

    def refit(self, codes: np.ndarray) -> Self:
        rows = np.ascontiguousarray(codes.reshape(-1, codes.shape[-1]), np.float64)
        solved = express(rows, self._columns(), self.l1.reshape(len(rows), -1), self.ridge.ravel(), self.convex)
        return replace(self, coefficients=solved.reshape(self.index.shape))

    def cost(self, codes: np.ndarray) -> float:
        sizes = np.abs(self.coefficients)
        penalties = self._weights() * ((self.l1 + self.ridge[..., None] * sizes) * sizes).sum(-1)
        return sum_of_squares(self.errors(codes)) + self.mu * float(penalties.sum())

    def errors(self, codes: np.ndarray) -> np.ndarray:
        expressed = (self.sparse() @ codes.reshape(-1, codes.shape[-1])).reshape(codes.shape)
        return np.sqrt(self.mu * self._weights())[..., None] * (codes - expressed)

    def pull(self, target: np.ndarray, stiffness: float | np.ndarray = 1.0) -> np.ndarray:
        """Solve `W (Z - target) stiffness + mu (I - C)' W (I - C) Z = 0`."""
        weights = self._weights()[..., None]
        if target.shape[-2] > _DENSE_SAMPLES or np.ndim(stiffness):
            pulled = self._pull_sparse(target.reshape(-1, target.shape[-1]), weights.reshape(-1, 1), stiffness)
            return pulled.reshape(target.shape).astype(target.dtype)
        identity = np.eye(target.shape[-2])
        residual_map = np.sqrt(self.mu / stiffness * weights) * (identity - self.dense())
        system = residual_map.mT @ residual_map + weights * identity
        return np.linalg.solve(system, weights * target).astype(target.dtype)

    def dense(self) -> np.ndarray:
        """C, as `(..., samples, samples)`: row i expresses sample i."""
        matrix = np.zeros((*self.index.shape[:-1], self.index.shape[-2]))
        np.put_along_axis(matrix, self.index, self.coefficients, -1)
        return matrix

    def sparse(self) -> "csr_array":
        """C as a sparse matrix, with a batch's problems as blocks on its diagonal."""
        from scipy.sparse import csr_array

        columns = self._columns()
        values = self.coefficients.reshape(columns.shape)
        used = values != 0
        return csr_array((values[used], columns[used], np.r_[0, used.sum(1).cumsum()]), shape=(len(columns),) * 2)

    def _weights(self) -> np.ndarray:
        return np.broadcast_to(1.0 if self.weights is None else self.weights, self.ridge.shape)

    def _columns(self) -> np.ndarray:
        """`index`, counted through the whole batch."""
        rows = np.arange(self.ridge.size)[:, None]
        return self.index.reshape(len(rows), -1) + rows - rows % self.index.shape[-2]

    def _pull_sparse(self, target: np.ndarray, weights: np.ndarray, stiffness: float | np.ndarray) -> np.ndarray:
        from scipy.sparse import diags_array, eye_array
        from scipy.sparse.linalg import LinearOperator, cg

        # In codes scaled by the root of the weights the system is I + R'R, which is well conditioned.
        roots = np.sqrt(weights)
        residual_map = diags_array(self.mu**0.5 * roots[:, 0]) @ (eye_array(len(target)) - self.sparse())
        residual_map = residual_map @ diags_array(1 / roots[:, 0])

        def apply(flat: np.ndarray) -> np.ndarray:
            return flat + (residual_map.T @ (residual_map @ flat.reshape(target.shape)) / stiffness).ravel()

        system = LinearOperator((target.size,) * 2, apply, dtype=float)
        return cg(system, (roots * target).ravel(), rtol=1e-5)[0].reshape(target.shape) / roots


def subspace_expression(
    samples: np.ndarray,
    candidates: int = 50,
    l1: float = 0.05,
    ridge: float = 0.001,
    mu: float = 1.0,
    weights: np.ndarray | None = None,
    local: bool = False,
) -> SelfExpression:
    """Express each sample with signed coefficients, as in sparse subspace clustering, by those nearest in angle.

    Parameters
    ----------
    samples : ndarray of shape (..., samples, features)
        Leading axes are a batch of separate problems.
    candidates : int
        How many of its nearest samples may express a sample.
    l1, ridge : float
        The penalties. For samples of equal length, `l1` is a share of the penalty that would leave a sample no
        coefficient at all. `ridge` is in units of the sample's squared length.
    mu : float, default=1
        The term's weight.
    weights : ndarray of shape (..., samples), optional
        How much each sample counts.
    local : bool, default=False
        Measure both penalties by the candidates' distances from the sample's line, so that near ones are preferred.

    Returns
    -------
    SelfExpression
        The term, with its coefficients solved.

    Examples
    --------
    >>> two_lines = np.array([[1.0, 0], [-1, 0], [0, 1], [0, 1]])
    >>> np.sign(subspace_expression(two_lines).dense()[0]).tolist()
    [0.0, -1.0, 0.0, 0.0]
    """
    index, sines = neighbours(samples, candidates, by_angle=True)
    squares = np.square(samples, dtype=np.float64).sum(-1)
    if local:
        costs = squares[..., None] * (sines + 1e-6)  # the floor shares a coefficient among samples on one line
        sizes = costs.mean(-1)
    else:
        largest_cosines = np.sqrt(1 - sines.min(-1, keepdims=True))
        costs = 2 * squares[..., None] * largest_cosines * np.ones(index.shape)
        sizes = squares
    return SelfExpression(index, np.zeros(index.shape), l1 * costs, ridge * sizes, False, mu, weights).refit(samples)


def local_expression(
    samples: np.ndarray,
    candidates: int = 16,
    l1: float = 0.3,
    ridge: float = 0.2,
    mu: float = 1.0,
    weights: np.ndarray | None = None,
) -> SelfExpression:
    """Express each sample by its nearest, with non-negative coefficients that sum to one. It suits curved manifolds.

    Parameters
    ----------
    samples : ndarray of shape (..., samples, features)
        Leading axes are a batch of separate problems.
    candidates : int
        How many of its nearest samples may express a sample.
    l1, ridge : float
        The penalties. A coefficient costs `l1` times its candidate's squared distance. `ridge` is in units of those
        distances' mean.
    mu : float, default=1
        The term's weight.
    weights : ndarray of shape (..., samples), optional
        How much each sample counts.

    Returns
    -------
    SelfExpression
        The term, with its coefficients solved.

    Examples
    --------
    >>> local_expression(np.array([[0.0], [1.0], [2.0]])).dense()[1].round(2).tolist()
    [0.5, 0.0, 0.5]
    """
    index, distances = neighbours(samples, candidates)
    distances = distances.astype(np.float64)
    term = SelfExpression(index, np.zeros(index.shape), l1 * distances, ridge * distances.mean(-1), True, mu, weights)
    return term.refit(samples)
