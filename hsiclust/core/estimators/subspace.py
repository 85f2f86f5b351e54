"""Sparse subspace clustering, alone or learned together with a dictionary."""

from dataclasses import field, replace

import numpy as np
from scipy.sparse import csr_array

from hsiclust.core.cut import diffusion_cut, eigengap, is_supported
from hsiclust.core.dictionary import DeepDictionary
from hsiclust.core.estimators.preparation import TableClusterer, layer_widths
from hsiclust.core.expression import SelfExpression, local_expression, subspace_expression
from hsiclust.core.parameters import with_parameters

_WEAK_LINKS = 0.003  # a weight that each sample shares out among all its candidates
_MODULARITY_SLACK = 0.003  # the first graph has wrong links too, which better clusters must cut


def _affinity(coefficients: csr_array) -> csr_array:
    """The graph of the squared coefficients. Squaring weakens the small ones, which cross between clusters."""
    links = coefficients**2
    return links + links.T


@with_parameters
class SSC(TableClusterer):
    """Sparse subspace clustering (Elhamifar and Vidal, 2013).

    Minimises `|X - CX|^2 + l1 |C|` over C with a zero diagonal, and cuts the graph of C.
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
    coef_, affinity_matrix_ : sparse arrays of shape (n_samples, n_samples)
        C, whose row i expresses sample i, and its graph.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> samples, _ = make_blobs(90, 5, centers=3, random_state=0)
    >>> np.bincount(SSC(3, random_state=0).fit_predict(samples)).tolist()
    [30, 30, 30]
    """

    n_neighbors: int = 30
    l1: float = 0.3
    ridge: float = 0.1
    convex: bool | str = "auto"

    def _fit(self, samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
        term = self._express(samples)
        self.objective_.append(term.cost(samples))
        return self._cut(term, random)

    def _encode(self, samples: np.ndarray) -> np.ndarray:
        return samples

    def _express(self, codes: np.ndarray, mu: float = 1.0) -> SelfExpression:
        """The self-expression of the codes, in the form that `convex` asks for."""
        settings = self.n_neighbors, self.l1, self.ridge, mu
        terms = []
        if self.convex in ("auto", False):
            terms.append(subspace_expression(codes, *settings, local=True))
        if self.convex in ("auto", True):
            terms.append(local_expression(codes, *settings))
        if len(terms) == 1:
            return terms[0]
        return max(terms, key=lambda term: eigengap(_affinity(term.sparse()), self.n_clusters))

    def _cut(self, term: SelfExpression, random: np.random.Generator) -> np.ndarray:
        """Keep the coefficients, and return the clusters of their graph."""
        self.coef_, self.convex_ = term.sparse(), term.convex
        # Near copies express only each other, and without weak links to the rest would be cut off as clusters.
        weak = replace(term, coefficients=np.full(term.index.shape, _WEAK_LINKS / term.index.shape[1])).sparse()
        labels = diffusion_cut(_affinity(self.coef_) + weak + weak.T, self.n_clusters, random)
        return np.unique(labels, return_inverse=True)[1]

    def _extend_to_copies(self, copies: np.ndarray) -> None:
        rows = self.coef_[copies]
        self.coef_ = csr_array((rows.data, self.distinct_[rows.indices], rows.indptr), shape=(len(copies),) * 2)
        self.affinity_matrix_ = _affinity(self.coef_)


@with_parameters
class DDLSSC(SSC):
    """Deep dictionary learning with sparse subspace clustering (Goel's thesis, 2.46).

    Minimises `|X - Z D3 D2 D1|^2 + mu (|Z - CZ|^2 + l1 |C|)`, and cuts the graph of C.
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
    coef_, affinity_matrix_ : sparse arrays of shape (n_samples, n_samples)
        C, whose row i expresses sample i, and its graph.
    objective_ : list of float
        The objective after each round.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> samples, _ = make_blobs(90, 5, centers=3, random_state=0)
    >>> np.bincount(DDLSSC(3, random_state=0).fit_predict(samples)).tolist()
    [30, 30, 30]
    """

    depth: int = 3
    width: int | None = None
    mu: float = 0.3
    rigidity: float | None = 0.1
    joint: bool = True
    max_iter: int = 5
    tol: float = 1e-2

    def _fit(self, samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
        widths = layer_widths(samples.shape[1], self.depth, self.width)
        self.model_ = model = DeepDictionary(samples, widths, rigidity=self.rigidity)
        term = self._express(model.codes, self.mu)
        first_labels = self._cut(term, random)
        first_coefficients = self.coef_
        for _ in range(self.max_iter):
            model.update(term if self.joint else None)
            term = term.refit(model.forward(samples))
            self.objective_.append(model.objective(term))
            if self._has_converged(self.tol):
                break
        if self.max_iter:
            labels = self._cut(term, random)
            if is_supported(labels, _affinity(first_coefficients), first_labels, _MODULARITY_SLACK):
                return labels
        self.coef_ = first_coefficients
        return first_labels

    def _encode(self, samples: np.ndarray) -> np.ndarray:
        return self.model_.forward(samples)


@with_parameters
class DLSSC(DDLSSC):
    """Dictionary learning with sparse subspace clustering (Goel's thesis, 2.20): `DDLSSC` with one dictionary.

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
    coef_, affinity_matrix_ : sparse arrays of shape (n_samples, n_samples)
        C, whose row i expresses sample i, and its graph.
    objective_ : list of float
        The objective after each round.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> samples, _ = make_blobs(90, 5, centers=3, random_state=0)
    >>> np.bincount(DLSSC(3, random_state=0).fit_predict(samples)).tolist()
    [30, 30, 30]
    """

    depth: int = field(default=1, init=False)
