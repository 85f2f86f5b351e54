"""Sparse subspace clustering, alone or learned together with a dictionary."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from sklearn.metrics import pairwise_distances_argmin

from hsiclust.core.checks import Seed
from hsiclust.core.cut import diffusion_cut, spectrum
from hsiclust.core.dictionary import DeepDictionary
from hsiclust.core.estimators.base import Estimator
from hsiclust.core.expression import SelfExpression, local_expression, subspace_expression

_FAINT = 0.003  # a weight that each sample shares out among all its candidates


def _affinity(coefficients: csr_array) -> csr_array:
    """Squares quieten the small coefficients, which are the ones that cross between clusters."""
    links = coefficients**2
    return links + links.T


class SubspaceClusterer(Estimator):
    """Express each sample by others, and cut the graph. A new sample joins the cluster of the nearest fitted one.

    Parameters
    ----------
    n_neighbors : the candidates that may express a sample.
    l1, ridge : the penalties on a coefficient, in units of its candidate's squared distance and of the mean one.
    convex : False gives signed coefficients, for linear subspaces; True non-negative ones that sum to one, for blobs
        and curved manifolds. "auto" takes the form whose graph has the clearer `n_clusters` pieces.

    Attributes
    ----------
    coef_, affinity_matrix_ : sparse `(samples, samples)`. Row i of `coef_` expresses sample i.
    convex_ : the form that was used.
    """

    n_neighbors: int
    l1: float
    ridge: float
    convex: bool | str

    def _express(self, codes: np.ndarray, mu: float = 1.0) -> SelfExpression:
        settings = self.n_neighbors, self.l1, self.ridge, mu
        terms = [
            local_expression(codes, *settings) if convex else subspace_expression(codes, *settings, local=True)
            for convex in ((False, True) if self.convex == "auto" else (self.convex,))
        ]
        return min(terms, key=self._vagueness) if len(terms) > 1 else terms[0]

    def _vagueness(self, term: SelfExpression) -> float:
        """The cost of the cut, as a share of the cost of cutting off one more piece."""
        costs = spectrum(_affinity(term.sparse()), self.n_clusters + 1).costs
        return float(costs[:-1].mean() + 1e-9) / float(costs[-1] + 1e-9)

    def _cut(self, term: SelfExpression, random: np.random.Generator) -> np.ndarray:
        self.coef_, self.convex_ = term.sparse(), term.convex
        # Near copies express only each other, and without faint links to the rest would be cut off as clusters.
        faint = replace(term, coefficients=np.full(term.index.shape, _FAINT / term.index.shape[1])).sparse()
        graph = _affinity(self.coef_) + faint + faint.T
        return np.unique(diffusion_cut(graph, self.n_clusters, random), return_inverse=True)[1]

    def _repeat(self, copies: np.ndarray) -> None:
        rows = self.coef_[copies]
        self.coef_ = csr_array((rows.data, self.distinct_[rows.indices], rows.indptr), shape=(len(copies),) * 2)
        self.affinity_matrix_ = _affinity(self.coef_)

    def _label(self, codes: np.ndarray) -> np.ndarray:
        return self.labels_[pairwise_distances_argmin(codes, self.codes_)]


class SSC(SubspaceClusterer):
    """Sparse subspace clustering: `|X - CX|^2 + l1 |C|` with a zero diagonal, then a cut (the thesis's 2.18).

    `SubspaceClusterer` and `Estimator` describe the parameters and attributes.

    >>> from sklearn.datasets import make_blobs
    >>> samples, _ = make_blobs(90, 5, centers=3, random_state=0)
    >>> np.bincount(SSC(3, random_state=0).fit_predict(samples)).tolist()
    [30, 30, 30]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        n_neighbors: int = 30,
        l1: float = 0.3,
        ridge: float = 0.1,
        convex: bool | str = "auto",
        n_components: int | None = None,
        whiten: bool = True,
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_neighbors = n_neighbors
        self.l1 = l1
        self.ridge = ridge
        self.convex = convex
        self.n_components = n_components
        self.whiten = whiten
        self.random_state = random_state

    def _fit(self, samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
        term = self._express(samples)
        self.objective_.append(term.cost(samples))
        return self._cut(term, random)

    def _encode(self, samples: np.ndarray) -> np.ndarray:
        return samples


class DDLSSC(SubspaceClusterer):
    """Deep dictionaries with self-expression: `|X - Z D3 D2 D1|^2 + mu (|Z - CZ|^2 + l1 |C|)` (the thesis's 2.46).

    `depth`, `width`, `rigidity`, `mu`, `joint`, `max_iter`, `tol` and `model_` are as in `DDLK`. `SubspaceClusterer`
    and `Estimator` describe the other parameters and attributes.

    >>> from sklearn.datasets import make_blobs
    >>> samples, _ = make_blobs(90, 5, centers=3, random_state=0)
    >>> np.bincount(DDLSSC(3, random_state=0).fit_predict(samples)).tolist()
    [30, 30, 30]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        depth: int = 3,
        width: int | None = None,
        mu: float = 0.3,
        rigidity: float | None = 0.1,
        joint: bool = True,
        n_neighbors: int = 30,
        l1: float = 0.3,
        ridge: float = 0.1,
        convex: bool | str = "auto",
        max_iter: int = 5,
        tol: float = 1e-2,
        n_components: int | None = None,
        whiten: bool = True,
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.depth = depth
        self.width = width
        self.mu = mu
        self.rigidity = rigidity
        self.joint = joint
        self.n_neighbors = n_neighbors
        self.l1 = l1
        self.ridge = ridge
        self.convex = convex
        self.max_iter = max_iter
        self.tol = tol
        self.n_components = n_components
        self.whiten = whiten
        self.random_state = random_state

    def _fit(self, samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
        widths = self._widths(samples.shape[1], self.depth, self.width)
        self.model_ = model = DeepDictionary(samples, widths, rigidity=self.rigidity)
        term = self._express(model.codes, self.mu)
        for _ in range(self.max_iter):
            model.update(term if self.joint else None)
            term = term.refit(model.codes)
            self.objective_.append(model.objective(term))
            if self._settled(self.tol):
                break
        return self._cut(term, random)

    def _encode(self, samples: np.ndarray) -> np.ndarray:
        return self.model_.forward(samples)


class DLSSC(DDLSSC):
    """`DDLSSC` with one dictionary, and so no rectifier (the thesis's 2.20)."""

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        width: int | None = None,
        mu: float = 0.3,
        rigidity: float | None = 0.1,
        joint: bool = True,
        n_neighbors: int = 30,
        l1: float = 0.3,
        ridge: float = 0.1,
        convex: bool | str = "auto",
        max_iter: int = 5,
        tol: float = 1e-2,
        n_components: int | None = None,
        whiten: bool = True,
        random_state: Seed = None,
    ) -> None:
        super().__init__(
            n_clusters,
            depth=1,
            width=width,
            mu=mu,
            rigidity=rigidity,
            joint=joint,
            n_neighbors=n_neighbors,
            l1=l1,
            ridge=ridge,
            convex=convex,
            max_iter=max_iter,
            tol=tol,
            n_components=n_components,
            whiten=whiten,
            random_state=random_state,
        )
