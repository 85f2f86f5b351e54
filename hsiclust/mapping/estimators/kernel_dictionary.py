"""KSRC, the kernel sparse representation classifier, once it is fitted."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hsiclust.core.kmeans import cluster_means, nearest
from hsiclust.core.pursuit import Pursuit
from hsiclust.cube.streaming import Layers
from hsiclust.features.extractors import Samples

_GAINS_AT_ONCE = 1 << 18  # bounds the memory


@dataclass(frozen=True)
class KernelDictionary:
    """Training pixels, in the space where the kernel is ``exp(-|x - a|^2)``.

    A pixel's margin is the runner-up's squared residual less the winner's.
    """

    centre: np.ndarray  # (features,)
    metric: np.ndarray  # (features, features): weighs the parts of a sample, and sets the kernel's width
    atoms: np.ndarray  # (atoms, features)
    classes: np.ndarray  # (atoms,)
    ridge: float
    sparsity: int  # the most atoms that code one pixel
    tolerance: float  # the pursuit ends once no correlation exceeds this share of the first

    def predict(self, samples: Samples) -> Layers:
        vectors, windows = samples
        count = len(vectors if windows is None else windows)
        labels, margin = np.empty(count, np.uint16), np.empty(count, np.float32)
        step = _GAINS_AT_ONCE // (self.classes.max() + 1)
        for start in range(0, count, step):
            part = slice(start, start + step)
            gains = self.gains(vectors[part]) if windows is None else self.gains(vectors, windows[part])
            labels[part] = gains.argmax(1)
            gains.sort(axis=1)
            margin[part] = gains[:, -1] - gains[:, -2]
        return {"labels": labels, "margin": margin}

    def gains(
        self, samples: np.ndarray, windows: np.ndarray | None = None, barred: np.ndarray | None = None
    ) -> np.ndarray:
        """How much of each sample each class explains. See `Pursuit.gains`."""
        pursuit = Pursuit(self.atoms, self.classes, self.sparsity, self.ridge, self.tolerance)
        return pursuit.gains(samples, windows, barred, self._embed)

    def _embed(self, samples: np.ndarray) -> np.ndarray:
        return (samples - self.centre) @ self.metric

    def moved_to_means(self, samples: np.ndarray, classes: np.ndarray) -> Self:
        """With each atom moved to the mean of its class's samples that are nearest to it, so that they all count."""
        samples, atoms = self._embed(samples), self.atoms.copy()
        for index in np.unique(classes):
            own, members = np.flatnonzero(self.classes == index), samples[classes == index]
            means, sizes = cluster_means(members, nearest(members, atoms[own]), len(own))
            atoms[own[sizes > 0]] = means[sizes > 0]
        return replace(self, atoms=atoms)
