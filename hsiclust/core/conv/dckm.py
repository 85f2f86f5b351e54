"""Deep convolutional k-means."""

import numpy as np
from torch import Tensor, nn

from hsiclust.core.conv.base import ConvEstimator
from hsiclust.core.conv.joint import ConvTransform, learn
from hsiclust.core.conv.projection import Projection
from hsiclust.core.graph_kmeans import GraphKMeansTerm
from hsiclust.core.parameters import with_parameters


@with_parameters
class DCKM(ConvEstimator):
    """Deep convolutional k-means (Goel's thesis, 4.2.1).

    Minimises `sparsity of the responses + |T|^2 / 2 - log det T + |E - Z|^2 + mu |Z - PZ|^2`, where T are the filters,
    E the codes that they give, and P replaces each sample by its cluster's mean.
    X holds images `(n_samples, height, width)` or signals `(n_samples, length)`.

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
    objective_ : ndarray of shape (max_iter + 1,)
        The objective at the start, and after each pass over the samples.

    Examples
    --------
    >>> images = np.random.default_rng(0).normal(0, 0.1, (20, 8, 8))
    >>> images[:10, 3, :] += 1
    >>> images[10:, :, 3] += 1
    >>> np.bincount(DCKM(2, random_state=0).fit_predict(images)).tolist()
    [10, 10]
    """

    n_components: int | None = None
    init: str = "diffusion"

    _fewest_components = 1

    def _fit(self, samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
        views = self._views(samples)
        network = self._network(views, random)

        def start(codes: np.ndarray) -> GraphKMeansTerm:
            return GraphKMeansTerm.start(codes, self.n_clusters, self.mu, self.init, random)

        learned = learn(network, views, start, self._trainer(network, random), self.max_iter, self.joint)
        self._keep(network, learned.features.mean(0), learned.objective)
        return self._finish_kmeans(learned.term, learned.codes)

    def _network(self, views: list[Tensor], random: np.random.Generator) -> Projection:
        branches = [self._branch(view, random) for view in views]
        width = self.n_components or max(5 * self.n_clusters, self._fewest_components)
        network = Projection(branches, views, width, random)
        network.transform.requires_grad_(False)
        return network

    def _branch(self, view: Tensor, random: np.random.Generator) -> nn.Module:
        return ConvTransform(self._encoder(view, random))
