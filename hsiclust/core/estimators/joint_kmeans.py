"""Dictionaries or transforms, learned together with k-means on their codes."""

from dataclasses import field

import numpy as np

from hsiclust.core.dictionary import DeepDictionary
from hsiclust.core.estimators.preparation import TableClusterer, layer_widths
from hsiclust.core.graph_kmeans import GraphKMeansTerm
from hsiclust.core.parameters import with_parameters
from hsiclust.core.transform import DeepTransform

_WARM_UP_ROUNDS = 8  # the first clusters are kept until the representation has adapted to them


@with_parameters
class JointKMeans(TableClusterer):
    """Alternate between a representation and its clusters. A subclass gives `_representation`."""

    depth: int = 3
    width: int | None = None
    mu: float = 0.3
    joint: bool = True
    init: str = "diffusion"
    max_iter: int = 30
    tol: float = 1e-3

    def _representation(self, samples: np.ndarray) -> DeepDictionary | DeepTransform:
        raise NotImplementedError

    def _fit(self, samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
        self.mean_ = samples.mean(0)
        samples = samples - self.mean_
        self.model_ = model = self._representation(samples)
        term = GraphKMeansTerm.start(samples, self.n_clusters, self.mu, self.init, random)
        for done in range(1, self.max_iter + 1):
            model.update(term if self.joint else None)
            self.objective_.append(model.objective(term if self.joint else None))
            is_last = done == self.max_iter or (done > _WARM_UP_ROUNDS + 2 and self._has_converged(self.tol))
            if is_last or (self.joint and done >= _WARM_UP_ROUNDS):
                term = term.refit(model.forward(samples))
            if is_last:
                break
        return self._finish_kmeans(term, model.forward(samples))

    def _encode(self, samples: np.ndarray) -> np.ndarray:
        return self.model_.forward(samples - self.mean_)


@with_parameters
class DDLK(JointKMeans):
    """Deep dictionary learning with k-means (Goel's thesis, 2.31).

    Minimises `|X - Z D3 D2 D1|^2 + mu |Z - PZ|^2`, where P replaces each code by its cluster's mean.
    X is a table `(n_samples, n_features)`, dense or sparse.

    Parameters
    ----------
    $parameters

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The clusters, from 0.
    codes_ : ndarray of shape (n_samples, n_codes)
        The samples as `transform` gives them.
    cluster_centers_ : ndarray of shape (n_clusters, n_codes)
        The clusters' means, among the codes.
    objective_ : list of float
        The objective after each round.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> samples, _ = make_blobs(90, 5, centers=3, random_state=0)
    >>> np.bincount(DDLK(3, random_state=0).fit_predict(samples)).tolist()
    [30, 30, 30]
    """

    rigidity: float | None = 0.02

    def _representation(self, samples: np.ndarray) -> DeepDictionary:
        return DeepDictionary(samples, layer_widths(samples.shape[1], self.depth, self.width), rigidity=self.rigidity)


@with_parameters
class DLK(DDLK):
    """Dictionary learning with k-means (Goel's thesis, 2.10): `DDLK` with one dictionary.

    X is a table `(n_samples, n_features)`, dense or sparse.

    Parameters
    ----------
    $parameters

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The clusters, from 0.
    codes_ : ndarray of shape (n_samples, n_codes)
        The samples as `transform` gives them.
    cluster_centers_ : ndarray of shape (n_clusters, n_codes)
        The clusters' means, among the codes.
    objective_ : list of float
        The objective after each round.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> samples, _ = make_blobs(90, 5, centers=3, random_state=0)
    >>> np.bincount(DLK(3, random_state=0).fit_predict(samples)).tolist()
    [30, 30, 30]
    """

    depth: int = field(default=1, init=False)


@with_parameters
class DTLK(JointKMeans):
    """Deep transform learning with k-means (Goel's thesis, 3.25).

    Minimises `|X T1' T2' T3' - Z|^2 + penalty sum(|T|^2 - log det T) + mu |Z - PZ|^2`, where P replaces each code by
    its cluster's mean. X is a table `(n_samples, n_features)`, dense or sparse.

    Parameters
    ----------
    $parameters

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The clusters, from 0.
    codes_ : ndarray of shape (n_samples, n_codes)
        The samples as `transform` gives them.
    cluster_centers_ : ndarray of shape (n_clusters, n_codes)
        The clusters' means, among the codes.
    objective_ : list of float
        The objective after each round.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> samples, _ = make_blobs(90, 5, centers=3, random_state=0)
    >>> np.bincount(DTLK(3, random_state=0).fit_predict(samples)).tolist()
    [30, 30, 30]
    """

    mu: float = 4.0
    penalty: float = 0.01

    def _representation(self, samples: np.ndarray) -> DeepTransform:
        return DeepTransform(samples, layer_widths(samples.shape[1], self.depth, self.width), self.penalty)


@with_parameters
class TLK(DTLK):
    """Transform learning with k-means (Goel's thesis, 3.17): `DTLK` with one transform.

    It is meant for documents, and starts from the plain cut, which is slower to split a large topic.
    X is a table `(n_samples, n_features)`, dense or sparse.

    Parameters
    ----------
    $parameters

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The clusters, from 0.
    codes_ : ndarray of shape (n_samples, n_codes)
        The samples as `transform` gives them.
    cluster_centers_ : ndarray of shape (n_clusters, n_codes)
        The clusters' means, among the codes.
    objective_ : list of float
        The objective after each round.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> samples, _ = make_blobs(90, 5, centers=3, random_state=0)
    >>> np.bincount(TLK(3, random_state=0).fit_predict(samples)).tolist()
    [30, 30, 30]
    """

    depth: int = field(default=1, init=False)
    penalty: float = 0.1
    init: str = "cut"
