"""Convolutional encoders and decoders on maps `(samples, channels, height, width)`. A 1-D signal has height 1.

No layer draws on torch's global generator: encoders start from the data, and decoders from a numpy generator.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hsiclust.core.axes import principal_axes

Activation = Literal["split", "selu"]
Sampling = Literal["down", "up", "none"]

_START_PATCHES = 20_000
_VARIANCE_FLOOR = 1e-4  # of the largest: gains stop growing below it
_DECODER_GAIN = 10  # a decoder starts from noise, so it learns this much faster than the encoder
_ROOT_OFFSET = 1e-3  # keeps the slope of the square root finite at zero


def as_tensor(values: np.ndarray) -> Tensor:
    """A float32 copy that torch owns."""
    return torch.from_numpy(np.array(values, np.float32, order="C"))


def per_layer(setting: int | Sequence[int], depth: int) -> list[int]:
    """One value a layer: the last one given serves all deeper layers."""
    values = [int(value) for value in np.atleast_1d(setting)]
    return (values + values[-1:] * depth)[:depth]


def half_whitening(variances: np.ndarray) -> np.ndarray:
    """Gains that leave each axis the root of its deviation, and a mean variance of 1."""
    variances = np.maximum(variances, _VARIANCE_FLOOR * variances[0] + 1e-12)
    return variances**-0.25 / np.sqrt(np.mean(variances**0.5))


def _window(maps: Tensor, size: int) -> tuple[int, int]:
    """`size` along each axis that has any extent."""
    return (size if maps.shape[2] > 1 else 1, size if maps.shape[3] > 1 else 1)


def _padded(maps: Tensor, kernel: Sequence[int]) -> Tensor:
    """Pad by repeating the edges. Zeros would draw a frame with more contrast than a small image has."""
    height, width = kernel
    return functional.pad(maps, (width // 2, (width - 1) // 2, height // 2, (height - 1) // 2), mode="replicate")


def local_mean(maps: Tensor, stride: int = 1) -> Tensor:
    """The mean of the 3 x 3 window around each pixel."""
    kernel = _window(maps, 3)
    return functional.avg_pool2d(_padded(maps, kernel), kernel, stride)


class Transform(nn.Module):
    """A learned matrix T with one filter a row, and a fixed gain for each. It starts at the given principal axes."""

    gains: Tensor

    def __init__(self, variances: np.ndarray, axes: np.ndarray) -> None:
        super().__init__()
        self.weight = nn.Parameter(as_tensor(axes.T))
        self.register_buffer("gains", as_tensor(half_whitening(variances)[:, None]))

    def forward(self, rows: Tensor) -> Tensor:
        return rows @ (self.gains * self.weight).T

    def penalty(self) -> Tensor:
        """`|T|^2 / 2 - log det T`, with det the product of the singular values, less its least value.

        It is zero for orthonormal filters, and infinite for filters that vanish or repeat.
        """
        gram = self.weight @ self.weight.T
        return (gram.trace() - torch.linalg.slogdet(gram)[1] - len(gram)) / 2


class Convolution(Transform):
    """A transform of every patch. It has at most as many filters as a patch has values."""

    def __init__(self, sample: Tensor, n_filters: int, kernel_size: int, random: np.random.Generator) -> None:
        kernel = _window(sample, kernel_size)
        windows = np.lib.stride_tricks.sliding_window_view(_padded(sample, kernel).numpy(), kernel, (2, 3))
        image, row, column = (random.integers(windows.shape[axis], size=_START_PATCHES) for axis in (0, 2, 3))
        super().__init__(*principal_axes(windows[image, :, row, column].reshape(_START_PATCHES, -1), n_filters))
        self.kernel = kernel

    def forward(self, maps: Tensor) -> Tensor:
        filters = (self.gains * self.weight).reshape(len(self.weight), -1, *self.kernel)
        responses = functional.conv2d(_padded(maps, self.kernel), filters)
        return responses.contiguous(memory_format=torch.channels_last)  # pooling is several times faster so


class Encoder(nn.Module):
    """Convolutions, each started from the principal axes of its patches in `sample`, which is on the CPU.

    `sampling` is what follows each but the last: "down" is max-pooling, "up" is bilinear upsampling (an overcomplete
    encoder, pooled at its end to the grid of the other) and "none" keeps the grid. The "split" activation keeps the
    positive and the negative part of a response as two channels, so that no filter's sign matters.
    """

    def __init__(
        self,
        sample: Tensor,
        n_filters: Sequence[int],
        kernel_sizes: Sequence[int],
        random: np.random.Generator,
        activation: Activation = "split",
        sampling: Sampling = "down",
    ) -> None:
        super().__init__()
        self.activation, self.sampling = activation, sampling
        self.layers = nn.ModuleList()
        with torch.no_grad():
            for count, size in zip(n_filters, kernel_sizes, strict=True):
                if self.layers:
                    sample = self._between(self.layers[-1](sample), len(self.layers) - 1)
                self.layers.append(Convolution(sample, count, size, random))

    def forward(self, images: Tensor) -> tuple[list[Tensor], Tensor]:
        """The maps after each layer, and the last layer's responses before activation."""
        stages, maps = [], images
        for number, layer in enumerate(self.layers[:-1]):
            maps = self._between(layer(maps), number)
            stages.append(maps)
        responses = self.layers[-1](maps)
        return [*stages, self._finish(responses)], responses

    def _activate(self, responses: Tensor) -> Tensor:
        if self.activation == "selu":
            return functional.selu(responses)
        return torch.cat([responses, -responses], 1).relu_()

    def _between(self, responses: Tensor, number: int) -> Tensor:
        maps = self._activate(responses)
        if self.sampling == "down":
            return functional.max_pool2d(maps, _window(maps, 2), ceil_mode=True)
        if self.sampling == "up" and number == 0:  # only once: each doubling costs four times the memory
            return functional.interpolate(maps, scale_factor=_window(maps, 2), mode="bilinear")
        return maps

    def _finish(self, responses: Tensor) -> Tensor:
        maps = self._activate(responses)
        if self.sampling == "none":
            return maps
        if self.sampling == "up" and len(self.layers) > 1:
            maps = functional.max_pool2d(maps, _window(maps, 2 ** len(self.layers)), ceil_mode=True)
        # Overlapping means change smoothly as a shape moves, where maxima jump.
        maps = local_mean(maps, stride=2)
        return (maps + _ROOT_OFFSET).sqrt() if self.activation == "split" else maps


class Decoder(nn.Module):
    """Upsampling and convolution from the last of `stages` back through the grids of the others to `images`."""

    def __init__(self, images: Tensor, stages: Sequence[Tensor], random: np.random.Generator) -> None:
        super().__init__()
        path = [*reversed(stages), images]
        self.grids = [tuple(maps.shape[2:]) for maps in path[1:]]
        shapes = [(after.shape[1], before.shape[1], *_window(after, 3)) for before, after in pairwise(path)]
        self.weights = nn.ParameterList(
            as_tensor(random.normal(0, 0.3 / _DECODER_GAIN * np.prod(shape[1:]) ** -0.5, shape)) for shape in shapes
        )
        self.biases = nn.ParameterList(as_tensor(np.zeros(shape[0])) for shape in shapes)

    def forward(self, maps: Tensor, skip: Tensor | None = None) -> Tensor:
        """`skip`, the encoder's first stage, is added before the last convolution."""
        for grid, weight, bias in zip(self.grids, self.weights, self.biases, strict=True):
            last = weight is self.weights[-1]
            if last and skip is not None:
                maps = maps + skip
            maps = _DECODER_GAIN * functional.conv2d(functional.interpolate(maps, grid), weight, bias, padding="same")
            if not last:
                maps = functional.selu(maps)
        return maps
