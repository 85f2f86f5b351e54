"""What the convolutional estimators share: checks on settings and samples, and the form of their input."""

from collections.abc import Sequence
from typing import Any, get_args

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_array
from torch import Tensor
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


class ConvEstimator(ClusterMixin, BaseEstimator):
    """A clusterer with a convolutional encoder. Its fitted network rests on the CPU, so that it unpickles anywhere."""

    n_clusters: int
    depth: int
    n_filters: int | Sequence[int]
    kernel_size: int | Sequence[int]
    activation: Activation
    resolution: int | None
    learning_rate: float
    batch_size: int
    device: Device
    random_state: Seed

    def _begin(self, X: Any) -> tuple[list[Tensor], np.random.Generator]:
        """Check everything that can be checked before the work. Gives the network's input and the fit's generator."""
        check_settings(self, _RULES)
        choose_device(self.device)
        random = generator(self.random_state)
        views = self._views(X, fitting=True)
        check_count(len(views[0]), self.n_clusters)
        if all(bool((view == view[0]).all()) for view in views):
            raise InputError("All the samples are equal, so there is nothing to cluster.")
        return views, random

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

    def _trainer(self, network: Any, random: np.random.Generator) -> Trainer:
        return Trainer(network, self.learning_rate, self.batch_size, random, self.device)
