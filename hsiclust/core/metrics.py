"""Agreement between two labellings, from a table of counts whose rows are true classes.

`overall_accuracy`, `average_accuracy` and `kappa` take a square `confusion` table, in which row i and column i are the
same class. The clustering scores take any `contingency` table.

>>> table = contingency([1, 1, 2, 2], [7, 7, 7, 5])
>>> matched_accuracy(table), purity(table)
(0.75, 0.75)
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Table = NDArray[np.int64]


def count_pairs(rows: ArrayLike, columns: ArrayLike, shape: tuple[int, int], weights: ArrayLike | None = None) -> Table:
    """How often each (row, column) index pair occurs.

    Parameters
    ----------
    rows, columns : array-like
        Each sample's row and column, from 0.
    shape : tuple of int
        The size of the table.
    weights : array-like, optional
        How many times each sample counts.

    Returns
    -------
    ndarray of that shape
        The counts.

    Examples
    --------
    >>> count_pairs([0, 0, 1], [1, 1, 0], (2, 2)).tolist()
    [[0, 2], [1, 0]]
    """
    cells = np.asarray(rows, np.int64) * shape[1] + np.asarray(columns, np.int64)
    return np.bincount(cells, weights, shape[0] * shape[1]).astype(np.int64).reshape(shape)


def contingency(truth: ArrayLike, found: ArrayLike) -> Table:
    """Counts of shape (classes, clusters), each in ascending order of its labels.

    Parameters
    ----------
    truth, found : array-like
        The true and the found label of each sample.

    Returns
    -------
    ndarray of shape (classes, clusters)
        The counts.

    Examples
    --------
    >>> contingency([1, 1, 2], [7, 7, 5]).tolist()
    [[0, 2], [1, 0]]
    """
    classes, rows = np.unique(np.ravel(truth), return_inverse=True)
    clusters, columns = np.unique(np.ravel(found), return_inverse=True)
    return count_pairs(rows, columns, (len(classes), len(clusters)))


def confusion(truth: ArrayLike, found: ArrayLike) -> Table:
    """Square counts over the labels of either side, in ascending order.

    Parameters
    ----------
    truth, found : array-like
        The true and the found label of each sample.

    Returns
    -------
    ndarray of shape (classes, classes)
        The counts, with the true classes as rows.

    Examples
    --------
    >>> confusion([1, 1, 2], [1, 2, 2]).tolist()
    [[1, 1], [0, 1]]
    """
    labels, index = np.unique(np.stack([np.ravel(truth), np.ravel(found)]), return_inverse=True)
    return count_pairs(index[0], index[1], (len(labels), len(labels)))


def overall_accuracy(table: Table) -> float:
    """The share of samples on the diagonal.

    Parameters
    ----------
    table : ndarray of shape (classes, classes)
        Counts from `confusion`.

    Returns
    -------
    float
        The score.

    Examples
    --------
    >>> round(overall_accuracy(np.array([[3, 1], [0, 2]])), 3)
    0.833
    """
    return float(np.trace(table) / table.sum())


def average_accuracy(table: Table) -> float:
    """The mean recall of the classes that have samples.

    Parameters
    ----------
    table : ndarray of shape (classes, classes)
        Counts from `confusion`.

    Returns
    -------
    float
        The score.

    Examples
    --------
    >>> round(average_accuracy(np.array([[3, 1], [0, 2]])), 3)
    0.875
    """
    sizes = table.sum(1)
    return float(np.mean(np.diag(table)[sizes > 0] / sizes[sizes > 0]))


def kappa(table: Table) -> float:
    """Cohen's kappa. It is 0 where both sides hold one and the same class, as chance alone then agrees.

    Parameters
    ----------
    table : ndarray of shape (classes, classes)
        Counts from `confusion`.

    Returns
    -------
    float
        The score.

    Examples
    --------
    >>> round(kappa(np.array([[3, 1], [0, 2]])), 3)
    0.667
    """
    chance = (table.sum(1) / table.sum()) @ (table.sum(0) / table.sum())
    return float((overall_accuracy(table) - chance) / (1 - chance)) if chance < 1 else 0.0


def match_one_to_one(table: Table) -> NDArray[np.intp]:
    """Each column's row in the pairing that agrees on most samples, or -1 for a column left without one.

    Parameters
    ----------
    table : ndarray of shape (classes, clusters)
        Counts from `contingency`.

    Returns
    -------
    ndarray of shape (clusters,)
        Each cluster's class.

    Examples
    --------
    >>> match_one_to_one(np.array([[3, 2, 0], [0, 1, 4]])).tolist()
    [0, -1, 1]
    """
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(table, maximize=True)
    # A pair that shares no sample is only what the solver had left over.
    shared = table[rows, columns] > 0
    partners = np.full(table.shape[1], -1)
    partners[columns[shared]] = rows[shared]
    return partners


def match_majority(table: Table) -> NDArray[np.intp]:
    """Each column's commonest row, or -1 for an empty column.

    Parameters
    ----------
    table : ndarray of shape (classes, clusters)
        Counts from `contingency`.

    Returns
    -------
    ndarray of shape (clusters,)
        Each cluster's class.

    Examples
    --------
    >>> match_majority(np.array([[3, 2, 0], [0, 1, 4]])).tolist()
    [0, 0, 1]
    """
    return np.where(table.any(0), table.argmax(0), -1)


def matched_accuracy(table: Table) -> float:
    """Overall accuracy after pairing clusters with classes one to one.

    Parameters
    ----------
    table : ndarray of shape (classes, clusters)
        Counts from `contingency`.

    Returns
    -------
    float
        The score.

    Examples
    --------
    >>> round(matched_accuracy(np.array([[3, 1], [0, 2]])), 3)
    0.833
    """
    partners = match_one_to_one(table)
    paired = np.flatnonzero(partners >= 0)
    return float(table[partners[paired], paired].sum() / table.sum())


def purity(table: Table) -> float:
    """The share of samples that belong to their cluster's commonest class.

    Parameters
    ----------
    table : ndarray of shape (classes, clusters)
        Counts from `contingency`.

    Returns
    -------
    float
        The score.

    Examples
    --------
    >>> round(purity(np.array([[3, 1], [0, 2]])), 3)
    0.833
    """
    return float(table.max(0).sum() / table.sum())


def entropy(table: Table) -> float:
    """The entropy of the classes within a cluster, averaged over samples: 0 for pure clusters, 1 for even mixtures.

    Parameters
    ----------
    table : ndarray of shape (classes, clusters)
        Counts from `contingency`.

    Returns
    -------
    float
        The score.

    Examples
    --------
    >>> round(entropy(np.array([[3, 1], [0, 2]])), 3)
    0.459
    """
    classes = np.count_nonzero(table.sum(1))
    within = _shannon(table) - _shannon(table.sum(0))
    return float(np.clip(within / np.log(classes), 0, 1)) if classes > 1 else 0.0


def nmi(table: Table, normaliser: Literal["mean", "max"] = "mean") -> float:
    """Mutual information over the mean of the two sides' entropies, or over the larger.

    Parameters
    ----------
    table : ndarray of shape (classes, clusters)
        Counts from `contingency`.
    normaliser : {"mean", "max"}, default="mean"
        scikit-learn takes the mean, and Goel's thesis the larger.

    Returns
    -------
    float
        The score.

    Examples
    --------
    >>> round(nmi(np.array([[3, 1], [0, 2]])), 3)
    0.479
    """
    sides = _shannon(table.sum(1)), _shannon(table.sum(0))
    scale = {"mean": sum(sides) / 2, "max": max(sides)}[normaliser]
    return float(np.clip((sum(sides) - _shannon(table)) / scale, 0, 1)) if scale > 0 else 1.0


def ari(table: Table) -> float:
    """The adjusted Rand index.

    Parameters
    ----------
    table : ndarray of shape (classes, clusters)
        Counts from `contingency`.

    Returns
    -------
    float
        The score.

    Examples
    --------
    >>> round(ari(np.array([[3, 1], [0, 2]])), 3)
    0.324
    """
    both, rows, columns, total = (_pairs(counts) for counts in (table, table.sum(1), table.sum(0), table.sum()))
    room = total * (rows + columns) - 2 * rows * columns
    return 2 * (total * both - rows * columns) / room if room else 1.0


def accuracy_interval(right: ArrayLike, sizes: ArrayLike, level: float = 0.95) -> tuple[float, float]:
    """An interval for overall accuracy, from samples that come in groups whose members tend to err together.

    The groups, not the samples, are taken as independent. Each bound is a quantile of the Bayesian bootstrap over
    groups, matched by a beta distribution, after adding one group that is wholly wrong (for the lower bound) or wholly
    right (for the upper), since a few groups may well have missed such a one.
    With groups of one sample this is exactly the Clopper-Pearson interval.

    Parameters
    ----------
    right, sizes : array-like
        Each group's correct samples, and all its samples.
    level : float, default=0.95
        The confidence level.

    Returns
    -------
    tuple of float
        The lower and the upper bound.

    Examples
    --------
    >>> np.round(accuracy_interval([9, 10, 6], [10, 10, 10]), 2).tolist()
    [0.26, 0.98]
    """
    from scipy.special import betaincinv

    hits, counts = np.asarray(right, float), np.asarray(sizes, float)
    typical = counts @ counts / counts.sum()  # the size of the group around a random sample

    def lower_bound(hits: NDArray[np.float64]) -> float:
        if not hits.any():
            return 0.0
        total, groups = counts.sum() + typical, len(counts) + 1
        mean = hits.sum() / total
        spread = np.sum((hits - mean * counts) ** 2) + (mean * typical) ** 2
        variance = spread / total**2 * groups / (groups + 1)
        weight = mean * (1 - mean) / variance - 1
        return float(betaincinv(mean * weight, (1 - mean) * weight, (1 - level) / 2))

    return lower_bound(hits), 1 - lower_bound(counts - hits)


def _shannon(counts: NDArray[np.int64]) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-shares @ np.log(shares))


def _pairs(counts: ArrayLike) -> int:
    """As a Python integer, since products of these pass 64 bits from about 80,000 samples."""
    sizes = np.asarray(counts, np.int64)
    return int(np.sum(sizes * (sizes - 1) // 2))
