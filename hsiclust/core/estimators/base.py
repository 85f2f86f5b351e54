"""What the estimators share: checks on settings and samples, preparation, and the rule that ends the rounds."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from hsiclust.core.checks import (
    FLAG,
    POSITIVE,
    InputError,
    Seed,
    as_input_error,
    check_count,
    check_settings,
    generator,
    one_of,
    optional,
    whole,
)
from hsiclust.core.estimators.preparation import Preparation

_RULES = {
    **dict.fromkeys(["n_clusters", "n_neighbors", "depth", "max_iter"], whole()),
    **dict.fromkeys(["n_components", "width"], optional(whole())),
    **dict.fromkeys(["mu", "l1", "ridge", "penalty", "tol"], POSITIVE),
    **dict.fromkeys(["whiten", "joint"], FLAG),
    "rigidity": optional(POSITIVE),
    "init": one_of("diffusion", "cut", "k-means++"),
    "convex": one_of("auto", True, False),
}


class Estimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """A clusterer of prepared samples. A subclass gives `_fit`, `_encode` and `_label`.

    Parameters
    ----------
    n_components : principal components to keep. By default 100 or four a cluster, within a third of the samples.
    whiten : centre, flatten the strongest components and project onto a sphere. False only projects and scales.

    Attributes
    ----------
    labels_ : `(samples,)`, from 0.
    distinct_ : the rows that were fitted: the first copy of each sample.
    codes_ : `(samples, width)`, as `transform` gives them.
    objective_, n_iter_ : the objective after each round, and the number of rounds.
    """

    n_clusters: int
    n_components: int | None
    whiten: bool
    random_state: Seed

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of X, `(samples, features)`, dense or sparse. `y` is ignored."""
        check_settings(self, _RULES)
        random = generator(self.random_state)
        samples = self._checked(X, fitting=True)
        total = samples.shape[0]
        check_count(total, self.n_clusters)
        if not (samples.max(0) != samples.min(0)).sum():
            raise InputError("All the samples are equal, so there is nothing to cluster.")
        count = self.n_components or max(min(max(4 * self.n_clusters, 100), total // 3), self.n_clusters)
        self.preparation_ = Preparation.fit(samples, count, self.whiten, random)
        prepared = self.preparation_(samples)
        # Copies of a sample would link only to each other, and be cut off as a cluster: each is fitted once.
        _, firsts, copies = np.unique(prepared.round(10), axis=0, return_index=True, return_inverse=True)
        if len(firsts) < self.n_clusters:
            raise InputError(f"Only {len(firsts)} samples are distinct: too few for n_clusters={self.n_clusters}.")
        self.distinct_, copies = np.unique(firsts[copies], return_inverse=True)
        self.objective_: list[float] = []
        labels = self._fit(prepared[self.distinct_], random)
        self._repeat(copies)
        self.labels_ = labels[copies]
        self.codes_ = self._encode(prepared)
        self.n_iter_ = len(self.objective_)
        self._n_features_out = self.codes_.shape[1]
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The learned representation of any samples: `(samples, width)`."""
        return self._codes_of(X)

    def predict(self, X: Any) -> np.ndarray:
        """The cluster of each row of X."""
        return self._label(self._codes_of(X))

    def _fit(self, samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Learn from prepared samples, append each round's objective to `objective_`, and return the labels."""
        raise NotImplementedError

    def _encode(self, samples: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _label(self, codes: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _repeat(self, copies: np.ndarray) -> None:
        """Extend what `_fit` learned of each distinct sample to all of them: `copies` gives each one's row."""

    def _settled(self, tol: float) -> bool:
        """Whether the last round gained no more than `tol` of what all the rounds did."""
        history = self.objective_
        return len(history) > 1 and history[-2] - history[-1] <= tol * (history[0] - history[-1])

    def _widths(self, features: int, depth: int, width: int | None) -> list[int]:
        """Layers that narrow by equal ratios to `width`."""
        last = min(width or features, features)
        return [round(size) for size in np.geomspace(features, last, depth + 1)[1:]]

    def _codes_of(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "codes_")
        return self._encode(self.preparation_(self._checked(X, fitting=False)))

    def _checked(self, X: Any, fitting: bool) -> Any:
        with as_input_error():
            return validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=fitting)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
