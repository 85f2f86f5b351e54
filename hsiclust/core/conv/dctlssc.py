"""Deep convolutional transform learning with sparse subspace clustering."""

from functools import partial

import numpy as np

from hsiclust.core.conv.base import ConvEstimator
from hsiclust.core.conv.joint import ConvTransform, learn
from hsiclust.core.conv.links import link_count, strongest_links
from hsiclust.core.cut import diffusion_cut, is_supported
from hsiclust.core.expression import subspace_expression
from hsiclust.core.parameters import with_parameters


@with_parameters
class DCTLSSC(ConvEstimator):
    """Deep convolutional sparse subspace clustering (Goel's thesis, 4.2.2).

    Minimises `DCKM`'s objective with `mu (|Z - CZ|^2 + l1 |C| + ridge |C|^2)` in place of the k-means term, and cuts
    the graph of C's largest entries. Each sample draws on its 50 nearest in angle, so memory grows in step with the
    samples. X holds images `(n_samples, height, width)` or signals `(n_samples, length)`.

    Parameters
    ----------
    $parameters

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The clusters, from 0.
    codes_ : ndarray of shape (n_samples, n_codes)
        The samples as `transform` gives them.
    affinity_matrix_ : sparse array of shape (n_samples, n_samples)
        The graph that was cut.
    objective_ : ndarray of shape (max_iter + 1,)
        The objective at the start, and after each pass over the samples.

    Examples
    --------
    >>> images = np.random.default_rng(0).normal(0, 0.1, (20, 8, 8))
    >>> images[:10, 3, :] += 1
    >>> images[10:, :, 3] += 1
    >>> np.bincount(DCTLSSC(2, random_state=0).fit_predict(images)).tolist()
    [10, 10]
    """

    l1: float = 0.3
    ridge: float = 2.0

    def _fit(self, samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
        (images,) = self._views(samples)
        network = ConvTransform(self._encoder(images, random))
        express = partial(subspace_expression, l1=self.l1, ridge=self.ridge, mu=self.mu)
        learned = learn(network, [images], express, self._trainer(network, random), self.max_iter, self.joint)
        self._keep(network, learned.features.mean(0), learned.objective)
        links = link_count(len(images), self.n_clusters)
        first, trained = (
            strongest_links(term.index, term.coefficients, links) for term in (learned.first_term, learned.term)
        )
        self.affinity_matrix_ = first
        first_labels = diffusion_cut(first, self.n_clusters, random)
        if self.max_iter:
            labels = diffusion_cut(trained, self.n_clusters, random)
            if is_supported(labels, first, first_labels):
                self.affinity_matrix_ = trained
                return labels
        return first_labels
