"""What the convolutional clusterers share: images or signals as input, and a network that encodes them."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data
from torch import Tensor, nn
from torch.nn import functional

from hsiclust.core.axes import unit_rows
from hsiclust.core.base import Clusterer
from hsiclust.core.checks import InputError, as_input_error
from hsiclust.core.conv.layers import Activation, Encoder, Sampling, as_tensor, per_layer
from hsiclust.core.conv.lighting import needs_local_contrast, normalise_local_contrast
from hsiclust.core.conv.training import Device, Trainer, choose_device, draw, evaluate
from hsiclust.core.parameters import with_parameters


def checked(samples: Any, name: str = "X") -> np.ndarray:
    """A dense, finite array of at least two axes."""
    try:
        return check_array(samples, dtype=[np.float64, np.float32], allow_nd=True, input_name=name)
    except (ValueError, TypeError) as error:
        raise InputError(f"Cannot use {name}: {error}") from error


@with_parameters
class ConvEstimator(Clusterer):
    """A clusterer with a convolutional encoder.

    A subclass's `_fit` sets `network_`, which it leaves on the CPU so that it unpickles anywhere, and `centre_`, the
    mean of the network's features.
    """

    depth: int = 2
    n_filters: int | Sequence[int] = (8, 16)
    kernel_size: int | Sequence[int] = (5, 3)
    activation: Activation = "split"
    resolution: int | None = 32
    local_contrast: bool | str = "auto"
    mu: float = 1.0
    joint: bool = True
    max_iter: int = 10
    learning_rate: float = 3e-4
    batch_size: int = 64
    device: Device = None

    def _fit_preparation(self, X: Any, random: np.random.Generator) -> None:
        samples = self._checked(X, fitting=True)
        self._check_count(len(samples))
        self.offset_ = float(samples.mean(dtype=float))
        self.scale_ = float(samples.std(dtype=float)) or 1.0
        maps = self._standardised_maps(samples)
        self._view_shapes = [tuple(maps.shape[2:])]
        if self.local_contrast == "auto":
            self.local_contrast_ = needs_local_contrast(maps, self.n_clusters, random)
        else:
            self.local_contrast_ = bool(self.local_contrast)

    def _prepare(self, X: Any) -> np.ndarray:
        maps = self._standardised_maps(self._checked(X, fitting=False))
        if self.local_contrast_:
            maps = normalise_local_contrast(maps)
        return maps.flatten(1).numpy()

    def _checked(self, X: Any, fitting: bool) -> np.ndarray:
        samples = checked(X)
        if samples.ndim > 3 or 0 in samples.shape:
            raise InputError(
                f"X has the shape {samples.shape}. Give images (samples, height, width) or signals (samples, length)."
            )
        if fitting:
            self.sample_shape_ = samples.shape[1:]
        elif samples.shape[1:] != self.sample_shape_:
            raise InputError(f"The samples have the shape {samples.shape[1:]}, but were {self.sample_shape_} in fit.")
        table = X if samples.ndim == 2 else samples.reshape(len(samples), -1)
        with as_input_error():
            validate_data(self, table, skip_check_array=True, reset=fitting)
        return samples

    def _standardised_maps(self, samples: np.ndarray) -> Tensor:
        """`(samples, 1, height, width)`, averaged over blocks if the images are at least twice `resolution`."""
        maps = as_tensor((samples - self.offset_) / self.scale_).reshape(len(samples), 1, -1, samples.shape[-1])
        block = min(maps.shape[2:]) // self.resolution if self.resolution else 1
        return functional.avg_pool2d(maps, block, ceil_mode=True) if block > 1 else maps

    def _views(self, samples: np.ndarray) -> list[Tensor]:
        """The prepared table as maps `(samples, 1, height, width)`, one for each view."""
        parts = as_tensor(samples).split([height * width for height, width in self._view_shapes], 1)
        return [part.reshape(-1, 1, *shape) for part, shape in zip(parts, self._view_shapes, strict=True)]

    def _encode(self, samples: np.ndarray) -> np.ndarray:
        device = choose_device(self.device)
        features = evaluate(deepcopy(self.network_).to(device), self._views(samples), device)[0]
        return unit_rows(features - self.centre_)

    def _extend_to_copies(self, copies: np.ndarray) -> None:
        if hasattr(self, "affinity_matrix_"):
            self.affinity_matrix_: csr_array = self.affinity_matrix_[copies][:, copies]

    def _encoder(self, view: Tensor, random: np.random.Generator, sampling: Sampling = "down") -> Encoder:
        counts = per_layer(self.n_filters, self.depth)
        if sampling == "up":
            counts = [(count + 1) // 2 for count in counts]
        sizes = per_layer(self.kernel_size, self.depth)
        return Encoder(draw([view], random)[0], counts, sizes, random, self.activation, sampling)

    def _trainer(self, network: nn.Module, random: np.random.Generator) -> Trainer:
        return Trainer(network, self.learning_rate, self.batch_size, random, self.device)

    def _keep(self, network: nn.Module, centre: np.ndarray, objective: np.ndarray) -> None:
        """Store what training gave."""
        self.network_, self.centre_, self.objective_ = network.cpu(), centre, objective
