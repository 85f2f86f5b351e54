"""Deep convolutional k-means."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted
from torch import Tensor, nn

from hsiclust.core.axes import unit_rows
from hsiclust.core.checks import Seed
from hsiclust.core.conv.base import ConvEstimator, Fitted
from hsiclust.core.conv.graphs import kmeans_from_cut
from hsiclust.core.conv.joint import ConvTransform, learn
from hsiclust.core.conv.layers import Activation
from hsiclust.core.conv.projection import Projection
from hsiclust.core.conv.training import Device, choose_device, evaluate
from hsiclust.core.kmeans import KMeansTerm, lloyd, nearest


class DCKM(TransformerMixin, ConvEstimator):
    """Deep convolutional k-means (Goel's thesis, 4.2.1), for images or 1-D signals.

    Minimises `sparsity of the responses + |T|^2 / 2 - log det T + |E - Z|^2 + mu |Z - PZ|^2`, where T are the filters,
    E the codes that they give, and P replaces each sample by its cluster's mean.

    Parameters
    ----------
    depth, n_filters, kernel_size
        The layers. A number serves every layer; the last of a sequence serves the deeper ones.
    activation
        "split" keeps each response's positive and negative part; "selu" is the thesis's.
    resolution
        Images at least twice this size on each side are averaged down to about it. None keeps them whole.
    n_components
        The codes' length. None is five for each cluster.
    joint
        False learns the filters alone, and clusters afterwards.
    max_iter
        Passes over the samples. 0 clusters the untrained start.
    device
        A torch device. None is CUDA where there is one.

    Attributes
    ----------
    labels_ : (samples,)
    codes_ : (samples, components), the codes
    cluster_centers_ : (n_clusters, components)
    objective_ : (max_iter + 1,), at the start and after each pass

    Examples
    --------
    >>> images = np.zeros((4, 8, 8))
    >>> images[:2, 3, :] = images[2:, :, 3] = 1
    >>> labels = DCKM(2, random_state=0).fit_predict(images)
    >>> bool(labels[0] == labels[1] != labels[2] == labels[3])
    True
    """

    _fewest_components = 1

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        depth: int = 2,
        n_filters: int | Sequence[int] = (8, 16),
        kernel_size: int | Sequence[int] = (5, 3),
        activation: Activation = "split",
        resolution: int | None = 32,
        n_components: int | None = None,
        mu: float = 1.0,
        joint: bool = True,
        max_iter: int = 10,
        learning_rate: float = 3e-4,
        batch_size: int = 64,
        device: Device = None,
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.depth = depth
        self.n_filters = n_filters
        self.kernel_size = kernel_size
        self.activation = activation
        self.resolution = resolution
        self.n_components = n_components
        self.mu = mu
        self.joint = joint
        self.max_iter = max_iter
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.device = device
        self.random_state = random_state

    def _fit(self, views: list[Tensor], random: np.random.Generator) -> Fitted:
        network = self._network(views, random)

        def start(codes: np.ndarray) -> KMeansTerm:
            return KMeansTerm(kmeans_from_cut(codes, self.n_clusters, random), self.n_clusters, self.mu)

        codes, self.centre_, term, self.objective_ = learn(
            network, views, start, self._trainer(network, random), self.max_iter, self.joint
        )
        labels, self.cluster_centers_, _ = lloyd(codes, term.centres(codes))
        return network, codes, labels

    def transform(self, X: Any) -> np.ndarray:
        """The codes of new samples: `(samples, components)`."""
        check_is_fitted(self, "network_")
        device = choose_device(self.device)
        features = evaluate(deepcopy(self.network_).to(device), self._views(X, fitting=False), device)[0]
        return unit_rows(features - self.centre_)

    def predict(self, X: Any) -> np.ndarray:
        """The cluster whose centre is nearest to each sample's code."""
        return nearest(self.transform(X), self.cluster_centers_)

    def _network(self, views: list[Tensor], random: np.random.Generator) -> Projection:
        branches = [self._branch(view, random) for view in views]
        width = self.n_components or max(5 * self.n_clusters, self._fewest_components)
        network = Projection(branches, views, width, random)
        network.transform.requires_grad_(False)
        return network

    def _branch(self, view: Tensor, random: np.random.Generator) -> nn.Module:
        return ConvTransform(self._encoder(view, random))
