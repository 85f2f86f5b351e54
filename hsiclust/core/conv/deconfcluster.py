"""Multiview clustering: a convolutional transform a view, fused by a dense transform, with k-means."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from torch import Tensor, nn

from hsiclust.core.axes import unit_rows
from hsiclust.core.checks import InputError, Seed
from hsiclust.core.conv.base import checked
from hsiclust.core.conv.dckm import DCKM
from hsiclust.core.conv.joint import ConvTransform
from hsiclust.core.conv.layers import Activation, Encoder, as_tensor
from hsiclust.core.conv.projection import Projection
from hsiclust.core.conv.training import Device


def _is_indicator(view: np.ndarray) -> bool:
    return bool(((view == 0) | (view == 1)).all())


def _standards(view: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's mean and deviation. Marks of 0 and 1 stay as they are: standardised, the rarest would rule."""
    if _is_indicator(view):
        return np.zeros(view.shape[1]), np.ones(view.shape[1])
    return view.mean(0, dtype=float), np.where(np.ptp(view, 0) > 0, view.std(0, dtype=float), np.inf)


def _weights(views: list[np.ndarray]) -> list[float]:
    """Views count alike, but among those of marks, one with few marks a sample says less."""
    marks = {number: float(view.sum()) for number, view in enumerate(views) if _is_indicator(view)}
    most = max([*marks.values(), 1.0])
    return [(marks.get(number, most) / most) ** 0.25 for number in range(len(views))]


class DeConFCluster(DCKM):
    """DeConFCluster (Goel's thesis, 4.2.4), for a list of views `(samples, features)` of the same samples.

    Each view has its own `DCKM` encoder, without pooling. A learned dense transform, under the same log-det penalty,
    fuses their features to the codes that k-means clusters. The parameters and attributes are `DCKM`'s, but
    the codes have at least 64 components by default.
    """

    _fewest_components = 64  # each view brings leading axes of its own

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        depth: int = 3,
        n_filters: int | Sequence[int] = 4,
        kernel_size: int | Sequence[int] = 3,
        activation: Activation = "selu",
        n_components: int | None = None,
        mu: float = 1.0,
        joint: bool = True,
        max_iter: int = 10,
        learning_rate: float = 1e-4,
        batch_size: int = 128,
        device: Device = None,
        random_state: Seed = None,
    ) -> None:
        super().__init__(
            n_clusters,
            depth=depth,
            n_filters=n_filters,
            kernel_size=kernel_size,
            activation=activation,
            n_components=n_components,
            mu=mu,
            joint=joint,
            max_iter=max_iter,
            learning_rate=learning_rate,
            batch_size=batch_size,
            device=device,
            random_state=random_state,
        )

    def _views(self, X: Any, fitting: bool) -> list[Tensor]:
        if not isinstance(X, list | tuple) or not X:
            raise InputError("DeConFCluster takes a list of views, each (samples, features). For one, pass [X].")
        views = [checked(view, f"view {number}") for number, view in enumerate(X)]
        shapes = [view.shape for view in views]
        if any(shape[:-1] != shapes[0][:1] for shape in shapes):
            raise InputError(f"The views have the shapes {shapes}. Each must be (samples, features), one row a sample.")
        if fitting:
            self.view_means_, self.view_scales_ = zip(*map(_standards, views), strict=True)
            self.view_weights_ = _weights(views)
        elif [shape[1] for shape in shapes] != (widths := [len(mean) for mean in self.view_means_]):
            raise InputError(f"The views have the shapes {shapes}, but had {widths} features in fit.")
        return [
            as_tensor(weight * unit_rows((view - mean) / scale))[:, None, None]
            for view, mean, scale, weight in zip(
                views, self.view_means_, self.view_scales_, self.view_weights_, strict=True
            )
        ]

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
