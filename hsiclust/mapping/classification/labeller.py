"""A fitted classifier, as tiles pass through it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hsiclust.core.kmeans import cluster_means, nearest
from hsiclust.core.pursuit import Pursuit
from hsiclust.mapping.classification.features import PixelFeatures, reach
from hsiclust.mapping.model import storable

GAINS_AT_ONCE = 1 << 22  # bounds the memory when there are very many classes
SPARSITY = 16
TOLERANCE = 4e-5  # for each atom: a larger dictionary is slower to search, and fits a pixel with fewer of its atoms


@storable
@dataclass(frozen=True)
class KernelDictionary:
    """Training pixels, in the space where the kernel is ``exp(-|x - a|^2)``."""

    centre: np.ndarray  # (features,)
    metric: np.ndarray  # (features, features): weighs the parts of a sample, and sets the kernel's width
    atoms: np.ndarray  # (atoms, features)
    classes: np.ndarray  # (atoms,)
    ridge: float

    def gains(
        self, samples: np.ndarray, windows: np.ndarray | None = None, barred: np.ndarray | None = None
    ) -> np.ndarray:
        """See `Pursuit.gains`."""
        pursuit = Pursuit(self.atoms, self.classes, SPARSITY, self.ridge, TOLERANCE * len(self.atoms))
        return pursuit.gains(samples, windows, barred, self._embed)

    def _embed(self, samples: np.ndarray) -> np.ndarray:
        return (samples - self.centre) @ self.metric

    def absorbing(self, samples: np.ndarray, classes: np.ndarray) -> Self:
        """With each atom moved to the mean of its class's samples that are nearest to it, so that they all count."""
        samples, atoms = self._embed(samples), self.atoms.copy()
        for index in np.unique(classes):
            own, members = np.flatnonzero(self.classes == index), samples[classes == index]
            means, sizes = cluster_means(members, nearest(members, atoms[own]), len(own))
            atoms[own[sizes > 0]] = means[sizes > 0]
        return replace(self, atoms=atoms)


@storable
@dataclass(frozen=True)
class SparseLabeller:
    """KSRC over a scene. A pixel's margin is the runner-up's squared residual less the winner's."""

    features: PixelFeatures
    dictionary: KernelDictionary
    joint: bool
    scale: int

    @property
    def halo(self) -> int:
        return reach(self.joint, self.scale)

    def project(self, values: np.ndarray, valid: np.ndarray) -> np.ndarray:
        return self.features.projection(values)

    def label(
        self, features: np.ndarray, valid: np.ndarray, inner: tuple[slice, slice]
    ) -> tuple[np.ndarray, np.ndarray]:
        wanted = valid[inner]
        index, margin = np.zeros(wanted.shape, np.intp), np.zeros(wanted.shape, np.float32)
        rows, columns = np.nonzero(wanted)
        if not len(rows):
            return index, margin
        top, left = (part.indices(length)[0] for part, length in zip(inner, valid.shape, strict=True))
        samples, windows = self.features.around(features, valid, rows + top, columns + left, self.joint, self.scale)
        step = GAINS_AT_ONCE // (self.dictionary.classes.max() + 1)
        for part in (slice(start, start + step) for start in range(0, len(rows), step)):
            gains = (
                self.dictionary.gains(samples[part])
                if windows is None
                else self.dictionary.gains(samples, windows[part])
            )
            index[rows[part], columns[part]] = gains.argmax(1)
            gains.sort(axis=1)
            margin[rows[part], columns[part]] = gains[:, -1] - gains[:, -2]
        return index, margin
