"""Multiview clustering: a convolutional transform a view, fused by a dense transform, with k-means."""

from collections.abc import Sequence
from dataclasses import field
from typing import Any

import numpy as np
from torch import Tensor, nn

from hsiclust.core.axes import unit_rows
from hsiclust.core.checks import InputError
from hsiclust.core.conv.base import checked
from hsiclust.core.conv.dckm import DCKM
from hsiclust.core.conv.joint import ConvTransform
from hsiclust.core.conv.layers import Activation, Encoder
from hsiclust.core.conv.projection import Projection
from hsiclust.core.parameters import with_parameters


def _checked_views(X: Any) -> list[np.ndarray]:
    if not isinstance(X, list | tuple) or not X:
        raise InputError("DeConFCluster takes a list of views, each (samples, features). For one, pass [X].")
    views = [checked(view, f"view {number}") for number, view in enumerate(X)]
    if any(view.ndim != 2 or len(view) != len(views[0]) for view in views):
        shapes = [view.shape for view in views]
        raise InputError(f"The views have the shapes {shapes}. Each must be (samples, features), one row a sample.")
    return views


def _is_binary(view: np.ndarray) -> bool:
    return bool(((view == 0) | (view == 1)).all())


def _mean_and_deviation(view: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's mean and deviation. Binary features are left alone, or the rarest would outweigh the rest."""
    if _is_binary(view):
        return np.zeros(view.shape[1]), np.ones(view.shape[1])
    return view.mean(0, dtype=float), np.where(np.ptp(view, 0) > 0, view.std(0, dtype=float), np.inf)


def _view_weights(views: list[np.ndarray]) -> list[float]:
    """Views count alike, except that a binary view counts less if it has fewer ones than another binary view."""
    ones = {number: float(view.sum()) for number, view in enumerate(views) if _is_binary(view)}
    most = max([*ones.values(), 1.0])
    return [(ones.get(number, most) / most) ** 0.25 for number in range(len(views))]


@with_parameters
class DeConFCluster(DCKM):
    """Multiview clustering by fused convolutional transforms (Goel's thesis, 4.2.4).

    Each view has its own `DCKM` encoder, without pooling. A learned dense transform, under the same log-det penalty,
    fuses their features to the codes that k-means clusters. X is a list of views of the same samples, each of shape
    `(n_samples, n_features)`.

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
    >>> from sklearn.datasets import make_blobs
    >>> samples, _ = make_blobs(60, 12, centers=2, random_state=0)
    >>> views = [samples[:, :5], samples[:, 5:]]
    >>> np.bincount(DeConFCluster(2, random_state=0).fit_predict(views)).tolist()
    [30, 30]
    """

    depth: int = 3
    n_filters: int | Sequence[int] = 4
    kernel_size: int | Sequence[int] = 3
    activation: Activation = "selu"
    resolution: int | None = field(default=None, init=False)
    local_contrast: bool | str = field(default=False, init=False)
    learning_rate: float = 1e-4
    batch_size: int = 128
    init: str = "cut"

    _fewest_components = 64  # each view brings leading axes of its own

    def _fit_preparation(self, X: Any, random: np.random.Generator) -> None:
        views = _checked_views(X)
        self._check_count(len(views[0]))
        self._view_shapes = [(1, view.shape[1]) for view in views]
        self.n_features_in_ = sum(view.shape[1] for view in views)
        self.view_means_, self.view_scales_ = zip(*map(_mean_and_deviation, views), strict=True)
        self.view_weights_ = _view_weights(views)

    def _prepare(self, X: Any) -> np.ndarray:
        views = _checked_views(X)
        widths = [view.shape[1] for view in views]
        fitted_widths = [width for _, width in self._view_shapes]
        if widths != fitted_widths:
            raise InputError(f"The views have {widths} features, but had {fitted_widths} in fit.")
        parts = zip(views, self.view_means_, self.view_scales_, self.view_weights_, strict=True)
        scaled = [weight * unit_rows((view - mean) / scale) for view, mean, scale, weight in parts]
        return np.hstack(scaled, dtype=np.float32)

    def _network(self, views: list[Tensor], random: np.random.Generator) -> Projection:
        return super()._network(views, random).requires_grad_()

    def _branch(self, view: Tensor, random: np.random.Generator) -> nn.Module:
        return ViewTransform(self._encoder(view, random, "none"), float(view.norm()) * len(view) ** -0.5)


class ViewTransform(ConvTransform):
    """Features of about the given length, so that a long view counts no more than a short one."""

    def __init__(self, encoder: Encoder, length: float) -> None:
        super().__init__(encoder)
        self.length = length

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        features, loss = super().forward(images)
        return features * (self.length * features.shape[1] ** -0.5), loss
