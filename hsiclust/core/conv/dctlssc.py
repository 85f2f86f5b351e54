"""Deep convolutional transform learning with sparse subspace clustering."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from torch import Tensor

from hsiclust.core.checks import Seed
from hsiclust.core.conv.base import ConvEstimator, Fitted
from hsiclust.core.conv.graphs import link_count, strongest_links
from hsiclust.core.conv.joint import ConvTransform, learn
from hsiclust.core.conv.layers import Activation
from hsiclust.core.conv.training import Device
from hsiclust.core.cut import diffusion_cut
from hsiclust.core.expression import subspace_expression


class DCTLSSC(ConvEstimator):
    """Deep convolutional sparse subspace clustering (Goel's thesis, 4.2.2), for images or 1-D signals.

    Minimises `DCKM`'s objective with `mu (|Z - CZ|^2 + l1 |C| + ridge |C|^2)` in place of the k-means term, and cuts
    the graph of the largest `|C|`. Each sample draws on its 50 nearest in angle, so memory grows in step with the
    samples. The other parameters are `DCKM`'s.

    Attributes
    ----------
    labels_ : (samples,)
    codes_ : (samples, features), the codes
    affinity_matrix_ : sparse (samples, samples)
    objective_ : (max_iter + 1,), at the start and after each pass
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        depth: int = 2,
        n_filters: int | Sequence[int] = (8, 16),
        kernel_size: int | Sequence[int] = (5, 3),
        activation: Activation = "split",
        resolution: int | None = 32,
        mu: float = 1.0,
        l1: float = 0.3,
        ridge: float = 2.0,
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
        self.mu = mu
        self.l1 = l1
        self.ridge = ridge
        self.joint = joint
        self.max_iter = max_iter
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.device = device
        self.random_state = random_state

    def _fit(self, views: list[Tensor], random: np.random.Generator) -> Fitted:
        network = ConvTransform(self._encoder(views[0], random))
        express = partial(subspace_expression, l1=self.l1, ridge=self.ridge, mu=self.mu)
        codes, _, term, self.objective_ = learn(
            network, views, express, self._trainer(network, random), self.max_iter, self.joint
        )
        links = link_count(len(codes), self.n_clusters)
        self.affinity_matrix_ = strongest_links(term.index, abs(term.coefficients), links)
        return network, codes, diffusion_cut(self.affinity_matrix_, self.n_clusters, random)
