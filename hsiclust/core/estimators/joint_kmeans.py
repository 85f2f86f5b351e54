"""The fitting loop of every method that learns a representation together with k-means on its codes."""

import numpy as np

from hsiclust.core.cut import diffusion_cut, normalised_cut
from hsiclust.core.dictionary import DeepDictionary
from hsiclust.core.estimators.base import Estimator
from hsiclust.core.expression import local_expression
from hsiclust.core.kmeans import KMeansTerm, cluster_means, kmeans, lloyd, nearest
from hsiclust.core.transform import DeepTransform

_CUT_SAMPLES = 20_000  # the search for neighbours takes time with the square of this
_HELD_ROUNDS = 5  # the first clusters are kept until the representation has adapted to them


class JointKMeans(Estimator):
    """Alternate between a representation and k-means. A subclass gives `_representation`.

    Parameters
    ----------
    mu : the weight of the k-means term.
    joint : False learns the representation without that term, and clusters afterwards (piecemeal training).
    init : the first clusters: a "diffusion" or plain "cut" of the graph of neighbours, or "k-means++".
    max_iter, tol : at most this many rounds, until one gains no more than `tol` of what all of them did.

    Attributes
    ----------
    cluster_centers_ : `(clusters, width)`, among the codes.
    model_ : the dictionaries or transforms.
    """

    init: str
    joint: bool
    mu: float
    max_iter: int
    tol: float

    def _representation(self, samples: np.ndarray) -> DeepDictionary | DeepTransform:
        raise NotImplementedError

    def _fit(self, samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
        self.mean_ = samples.mean(0)
        samples = samples - self.mean_
        self.model_ = model = self._representation(samples)
        term = KMeansTerm(self._first_labels(samples, random), self.n_clusters, self.mu)
        for done in range(1, self.max_iter + 1):
            model.update(term if self.joint else None)
            self.objective_.append(model.objective(term if self.joint else None))
            if done > _HELD_ROUNDS and self._settled(self.tol):
                break
            if done >= _HELD_ROUNDS and self.joint:
                term = term.refit(model.forward(samples))
        codes = model.forward(samples)
        found = lloyd(codes, term.centres(codes))
        used, labels = np.unique(found.labels, return_inverse=True)
        self.cluster_centers_ = found.centres[used]
        return labels

    def _first_labels(self, samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
        if self.init == "k-means++":
            return kmeans(samples, self.n_clusters, random).labels
        some = samples if len(samples) <= _CUT_SAMPLES else random.choice(samples, _CUT_SAMPLES, replace=False)
        links = local_expression(some, candidates=30, ridge=0.5).sparse()
        cut = diffusion_cut if self.init == "diffusion" else normalised_cut
        labels = cut(links + links.T, self.n_clusters, random)
        return labels if some is samples else nearest(samples, cluster_means(some, labels, self.n_clusters)[0])

    def _encode(self, samples: np.ndarray) -> np.ndarray:
        return self.model_.forward(samples - self.mean_)

    def _label(self, codes: np.ndarray) -> np.ndarray:
        return nearest(codes, self.cluster_centers_)
