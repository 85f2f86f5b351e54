"""Tables of any form and scale, as a few dense components on which one set of defaults works."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import Tags
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.validation import validate_data

from hsiclust.core.axes import principal_axes, unit_rows
from hsiclust.core.base import Clusterer
from hsiclust.core.checks import InputError, as_input_error
from hsiclust.core.parameters import with_parameters

_WHITENING_THRESHOLD = 3.0  # components stronger than this many times their mean are damped
_SPHERE_RADIUS = 4.0  # in deviations, times the number of effective dimensions


@with_parameters
class TableClusterer(Clusterer):
    """A clusterer of the rows of a table. It works on their principal components, and never densifies the table."""

    n_components: int | None = None
    whiten: bool = True

    def _fit_preparation(self, X: Any, random: np.random.Generator) -> None:
        samples = self._checked(X, fitting=True)
        total = samples.shape[0]
        self._check_count(total)
        if not (samples.max(0) != samples.min(0)).sum():
            raise InputError("All the samples are equal, so there is nothing to cluster.")
        count = self.n_components or max(min(max(4 * self.n_clusters, 100), total // 3), self.n_clusters)
        mean = np.asarray(samples.mean(0)).ravel() if self.whiten else np.zeros(samples.shape[1])
        variances, axes = _principal_components(samples, mean, count + 1, random)
        noise = variances[count] if len(variances) > count else 0
        variances, axes = variances[:count], axes[:, :count]
        if self.whiten:
            # Lighting or a long topic would swamp the rest, and components barely above those left out are noise.
            signal = np.maximum(variances - noise, 1e-3 * variances)
            shares = signal / (signal + _WHITENING_THRESHOLD * signal.mean())
            shares /= shares.sum()
            self._axes = axes * np.sqrt(shares / variances)
            self._radius = _SPHERE_RADIUS * float(shares @ shares)
        else:
            self._axes = axes / np.sqrt(variances.sum())
            self._radius = 0.0
        self._origin = mean @ self._axes

    def _prepare(self, X: Any) -> np.ndarray:
        components = self._checked(X, fitting=False) @ self._axes - self._origin
        if not self._radius:
            return components
        # With a constant coordinate, scaling to unit length keeps each sample's distance from the mean.
        return unit_rows(np.column_stack([components, np.full(len(components), self._radius)]))

    def _checked(self, X: Any, fitting: bool) -> Any:
        with as_input_error():
            return validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=fitting)

    def _has_converged(self, tol: float) -> bool:
        """Whether the last round gained no more than `tol` of what all the rounds did."""
        history = self.objective_
        return len(history) > 1 and history[-2] - history[-1] <= tol * (history[0] - history[-1])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def layer_widths(features: int, depth: int, width: int | None) -> list[int]:
    """The sizes of `depth` layers that narrow by equal ratios from `features` to `width`."""
    last = min(width or features, features)
    return [round(size) for size in np.geomspace(features, last, depth + 1)[1:]]


def _principal_components(
    samples: Any, mean: np.ndarray, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The leading variances of `samples - mean` that are not zero, and their axes as columns."""
    # Centring would densify a sparse table. It is centred after a projection with one more axis, for the mean.
    table = samples if issparse(samples) else samples - mean
    seed = int(random.integers(2**31))
    basis = randomized_svd(table, min(count + 1, *table.shape), n_iter=4, random_state=seed)[2].T
    variances, axes = principal_axes(samples @ basis - mean @ basis, count)
    rank = max(np.count_nonzero(variances > 1e-11 * variances[0]), 1)
    return variances[:rank], basis @ axes[:, :rank]
