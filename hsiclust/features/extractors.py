"""The features that a saved model can hold. Each turns a tile of components into a vector for each pixel.

Their fields are part of the model format, and hold every constant that a map depends on.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from hsiclust.core.axes import unit_rows
from hsiclust.features.projection import Projection
from hsiclust.features.smoothing import changes, smooth

_PIXELS_AT_ONCE = 4096


class Samples(NamedTuple):
    """A vector for each pixel. With `windows`, each pixel instead has several: their rows in `vectors`, or -1."""

    vectors: np.ndarray
    windows: np.ndarray | None = None


class Features(Protocol):
    @property
    def projection(self) -> Projection:
        """What is done to each spectrum as it is read."""

    @property
    def halo(self) -> int:
        """How many pixels away a pixel's features look."""

    def extract(self, image: np.ndarray, valid: np.ndarray, places: np.ndarray) -> Samples:
        """The samples of the pixels at these flat places in a (y, x, component) image."""


@dataclass(frozen=True)
class FieldMeans:
    """Components averaged within fields, and put on a sphere."""

    projection: Projection
    guides: int  # the first so many components only show the edges; a change of 1 in them is an edge
    halo: int
    sphere_radius: float

    def extract(self, image: np.ndarray, valid: np.ndarray, places: np.ndarray) -> Samples:
        features = image[..., self.guides :]
        if self.halo:
            features = field_means(features, image[..., : self.guides], valid, self.halo)
        return Samples(onto_sphere(_rows(features, places), self.sphere_radius))


def field_means(features: np.ndarray, guides: np.ndarray, valid: np.ndarray, radius: int) -> np.ndarray:
    with np.errstate(over="ignore"):
        return smooth(features, changes(guides, valid) ** 2, radius)


def onto_sphere(features: np.ndarray, radius: float) -> np.ndarray:
    """Unit vectors with one more feature. Distances near the centre stay, and outliers come closer."""
    return unit_rows(np.concatenate([features, np.full_like(features[..., :1], radius)], -1))


@dataclass(frozen=True)
class MultiscaleMeans:
    """A pixel's components, and then their means at each scale. Each stage smooths the one before."""

    projection: Projection
    typical_change: float  # between neighbours
    stages: tuple[tuple[int, float], ...]  # a radius, and the change in typical changes that cuts a weight to 1/e

    @property
    def halo(self) -> int:
        return sum(radius for radius, _ in self.stages)

    def extract(self, image: np.ndarray, valid: np.ndarray, places: np.ndarray) -> Samples:
        vectors = np.empty((len(places), 1 + len(self.stages), image.shape[2]), np.float32)
        vectors[:, 0] = _rows(image, places)
        if self.stages:
            costs = changes(image, valid) / np.float32(self.typical_change)
            for stage, (radius, tolerance) in enumerate(self.stages, 1):
                image = smooth(image, costs / tolerance, radius)
                vectors[:, stage] = _rows(image, places)
        return Samples(vectors.reshape(len(places), vectors.shape[1] * vectors.shape[2]))


@dataclass(frozen=True)
class WindowPixels:
    """The components of each pixel in a square window. Inner rings come first, so a smaller window is a prefix."""

    projection: Projection
    halo: int

    def extract(self, image: np.ndarray, valid: np.ndarray, places: np.ndarray) -> Samples:
        down, right = np.indices((2 * self.halo + 1,) * 2).reshape(2, -1) - self.halo
        by_ring = np.argsort(np.maximum(abs(down), abs(right)), kind="stable")
        return Samples(image.reshape(valid.size, -1), window_places(valid, places, self.halo)[:, by_ring])


@dataclass(frozen=True)
class PatchComponents:
    """The principal components of the square patch around each pixel."""

    projection: Projection
    axes: np.ndarray  # (value in a patch, feature)
    halo: int

    def extract(self, image: np.ndarray, valid: np.ndarray, places: np.ndarray) -> Samples:
        parts = np.array_split(places, -(-len(places) // _PIXELS_AT_ONCE))
        return Samples(np.concatenate([patch_values(image, valid, part, self.halo) @ self.axes for part in parts]))


def patch_values(image: np.ndarray, valid: np.ndarray, places: np.ndarray, radius: int) -> np.ndarray:
    """A row for the patch around each pixel. The pixel itself stands in for missing ones, so no rim is left."""
    members = window_places(valid, places, radius)
    return _rows(image, np.where(members < 0, places[:, None], members)).reshape(len(places), -1)


def window_places(valid: np.ndarray, places: np.ndarray, radius: int) -> np.ndarray:
    """For each pixel, the flat places of its window's pixels in reading order, with -1 for missing ones."""
    every = np.where(valid, np.arange(valid.size, dtype=np.int32).reshape(valid.shape), -1)
    padded = np.pad(every, radius, constant_values=-1)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (2 * radius + 1,) * 2)
    return windows[np.divmod(places, valid.shape[1])].reshape(len(places), -1)


def _rows(image: np.ndarray, places: np.ndarray) -> np.ndarray:
    return image.reshape(-1, image.shape[2]).take(places, 0)
