"""What the convolutional estimators share: checks on settings and samples, and the form of their input."""

from collections.abc import Sequence
from typing import Any, Self, get_args

import numpy as np
import torch
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_array
from torch import Tensor, nn
from torch.nn import functional

from hsiclust.core.checks import (
    FLAG,
    POSITIVE,
    InputError,
    Rule,
    Seed,
    check_count,
    check_settings,
    generator,
    one_of,
    optional,
    whole,
)
from hsiclust.core.conv.layers import Activation, Encoder, Sampling, as_tensor, per_layer
from hsiclust.core.conv.training import Device, Trainer, choose_device, draw

Fitted = tuple[nn.Module, np.ndarray, np.ndarray]  # the network, the codes and the labels

_PER_LAYER = Rule(
    "a whole number of at least 1, or a sequence of them",
    lambda value: np.ndim(value) <= 1 and np.size(value) > 0 and all(map(whole().allows, np.atleast_1d(value))),
)
_RULES = {
    **dict.fromkeys(["n_clusters", "depth", "max_samples"], whole()),
    **dict.fromkeys(["max_iter", "pretrain_iter"], whole(0)),
    **dict.fromkeys(["n_filters", "kernel_size"], _PER_LAYER),
    **dict.fromkeys(["n_components", "resolution"], optional(whole())),
    **dict.fromkeys(["learning_rate", "mu", "l1", "ridge", "contrast", "temperature"], POSITIVE),
    "batch_size": whole(2),
    "joint": FLAG,
    "activation": one_of(*get_args(Activation)),
    "encoder": one_of("undercomplete", "overcomplete"),
}


def checked(samples: Any, name: str = "X") -> np.ndarray:
    """A dense, finite array of at least two axes."""
    try:
        return check_array(samples, dtype=[np.float64, np.float32], allow_nd=True, input_name=name)
    except (ValueError, TypeError) as error:
        raise InputError(f"Cannot use {name}: {error}") from error


def _distinct(views: list[Tensor]) -> tuple[np.ndarray, np.ndarray]:
    """The first copy of each sample, and for every sample its place among those."""
    seen: dict[bytes, int] = {}
    rows = torch.cat([view.flatten(1) for view in views], 1).numpy()
    return np.unique([seen.setdefault(row.tobytes(), number) for number, row in enumerate(rows)], return_inverse=True)


class ConvEstimator(ClusterMixin, BaseEstimator):
    """A clusterer with a convolutional encoder. Its fitted network rests on the CPU, so that it unpickles anywhere."""

    n_clusters: int
    depth: int
    n_filters: int | Sequence[int]
    kernel_size: int | Sequence[int]
    activation: Activation
    resolution: int | None
    max_iter: int
    learning_rate: float
    batch_size: int
    device: Device
    random_state: Seed

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster images `(samples, height, width)`, signals `(samples, length)` or, if multiview, a list of views."""
        check_settings(self, _RULES)
        choose_device(self.device)
        random = generator(self.random_state)
        views = self._views(X, fitting=True)
        check_count(len(views[0]), self.n_clusters)
        # Copies of a sample would link only to each other, and be cut off as a cluster: each is fitted once.
        firsts, copies = _distinct(views)
        if len(firsts) < max(self.n_clusters, 2):
            raise InputError(f"Only {len(firsts)} sample(s) are distinct: too few for n_clusters={self.n_clusters}.")
        network, codes, labels = self._fit([view[torch.from_numpy(firsts)] for view in views], random)
        self.network_, self.codes_, self.labels_ = network.cpu(), codes[copies], labels[copies]
        self.n_iter_ = self.max_iter
        if hasattr(self, "affinity_matrix_"):
            self.affinity_matrix_: csr_array = self.affinity_matrix_[copies][:, copies]
        return self

    def _fit(self, views: list[Tensor], random: np.random.Generator) -> Fitted:
        """Learn from distinct samples, and set `objective_` and any attribute of the method's own."""
        raise NotImplementedError

    def _views(self, X: Any, fitting: bool) -> list[Tensor]:
        """Standardised maps, averaged over blocks where the images are at least twice `resolution` on each side."""
        samples = checked(X)
        if samples.ndim > 3 or 0 in samples.shape:
            raise InputError(
                f"X has the shape {samples.shape}. Give images (samples, height, width) or signals (samples, length)."
            )
        if fitting:
            self.sample_shape_ = samples.shape[1:]
            self.offset_, self.scale_ = float(samples.mean(dtype=float)), float(samples.std(dtype=float)) or 1.0
        elif samples.shape[1:] != self.sample_shape_:
            raise InputError(f"The samples have the shape {samples.shape[1:]}, but were {self.sample_shape_} in fit.")
        maps = as_tensor((samples - self.offset_) / self.scale_).reshape(len(samples), 1, -1, samples.shape[-1])
        block = min(maps.shape[2:]) // self.resolution if self.resolution else 1
        return [functional.avg_pool2d(maps, block, ceil_mode=True) if block > 1 else maps]

    def _encoder(self, view: Tensor, random: np.random.Generator, sampling: Sampling = "down") -> Encoder:
        counts = per_layer(self.n_filters, self.depth)
        if sampling == "up":
            counts = [-(-count // 2) for count in counts]
        sizes = per_layer(self.kernel_size, self.depth)
        return Encoder(draw([view], random)[0], counts, sizes, random, self.activation, sampling)

    def _trainer(self, network: nn.Module, random: np.random.Generator) -> Trainer:
        return Trainer(network, self.learning_rate, self.batch_size, random, self.device)
