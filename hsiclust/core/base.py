"""The base of all the clusterers: checks, the handling of repeated samples, `transform` and `predict`."""

from dataclasses import field
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils.validation import check_is_fitted

from hsiclust.core.checks import InputError, Seed, generator
from hsiclust.core.graph_kmeans import GraphKMeansTerm
from hsiclust.core.kmeans import nearest
from hsiclust.core.parameters import check_parameters, with_parameters


@with_parameters
class Clusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """A clusterer that prepares its input, learns codes from it, and clusters the codes.

    A subclass gives `_fit_preparation` and `_prepare`, which turn the input into a table with one row a sample, and
    `_fit` and `_encode`, which work on that table.
    """

    n_clusters: int = field(default=8, kw_only=False)
    random_state: Seed = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the samples.

        Parameters
        ----------
        X : array-like
            The samples, in the form that the class describes.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted estimator.
        """
        check_parameters(self)
        random = generator(self.random_state)
        self._fit_preparation(X, random)
        samples = self._prepare(X)
        # Copies of a sample would link only to each other, and be cut off as a cluster. Each is fitted once.
        self.distinct_, copies = _distinct_rows(samples)
        if len(self.distinct_) < max(self.n_clusters, 2):
            raise InputError(
                f"Only {len(self.distinct_)} samples are distinct: too few for n_clusters={self.n_clusters}."
            )
        samples = samples[self.distinct_]
        self.objective_: Any = []
        self._prototypes: tuple[np.ndarray, np.ndarray] | None = None
        self.labels_ = self._fit(samples, random)[copies]
        self.codes_ = self._encode(samples)[copies]
        self._extend_to_copies(copies)
        self.n_iter_ = len(self.objective_)
        self._n_features_out = self.codes_.shape[1]
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Give the learned representation of any samples.

        Parameters
        ----------
        X : array-like
            Samples of the form that was fitted.

        Returns
        -------
        ndarray of shape (n_samples, n_codes)
            Their codes.
        """
        check_is_fitted(self, "codes_")
        return self._encode(self._prepare(X))

    def predict(self, X: Any) -> np.ndarray:
        """Give the cluster of any samples.

        That is the cluster of the nearest centre where centres describe the clusters, and else of the nearest fitted
        sample.

        Parameters
        ----------
        X : array-like
            Samples of the form that was fitted.

        Returns
        -------
        ndarray of shape (n_samples,)
            Their clusters, from 0.
        """
        check_is_fitted(self, "codes_")
        return self._label(self._encode(self._prepare(X)))

    def _fit_preparation(self, X: Any, random: np.random.Generator) -> None:
        """Check the input, and learn its shape and scale."""
        raise NotImplementedError

    def _prepare(self, X: Any) -> np.ndarray:
        """The input as a table `(samples, features)`."""
        raise NotImplementedError

    def _fit(self, samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Learn from distinct prepared samples, record each round in `objective_`, and return the labels."""
        raise NotImplementedError

    def _encode(self, samples: np.ndarray) -> np.ndarray:
        """The codes of prepared samples."""
        raise NotImplementedError

    def _extend_to_copies(self, copies: np.ndarray) -> None:
        """Extend the attributes that `_fit` set for the distinct samples. `copies` gives every sample's row."""

    def _check_count(self, samples: int) -> None:
        if samples < max(self.n_clusters, 2):
            raise InputError(
                f"{samples} sample(s) are too few for n_clusters={self.n_clusters}. "
                "Give at least two samples, and one for each cluster."
            )

    def _label(self, codes: np.ndarray) -> np.ndarray:
        prototypes, labels = self._prototypes or (self.codes_, self.labels_)
        return labels[pairwise_distances_argmin(codes, prototypes)]

    def _finish_kmeans(self, term: GraphKMeansTerm, codes: np.ndarray) -> np.ndarray:
        """Set `cluster_centers_` and what `predict` compares with, and return the labels without empty clusters."""
        used, labels = np.unique(term.labels, return_inverse=True)
        self.cluster_centers_ = term.centres(codes)[used]
        if term.graph is None or np.array_equal(nearest(codes, self.cluster_centers_), labels):
            self._prototypes = self.cluster_centers_, np.arange(len(used))
        else:
            self._prototypes = codes[term.rows], labels[term.rows]
        return self._label(codes)


def _distinct_rows(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The index of each distinct row's first copy, and every row's place among those."""
    seen: dict[bytes, int] = {}
    rounded = table.round(10) + 0.0  # adding zero removes the sign of -0.0
    first_copies = [seen.setdefault(row.tobytes(), number) for number, row in enumerate(rounded)]
    return np.unique(first_copies, return_inverse=True)
