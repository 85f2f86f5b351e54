"""From a spectrum to a few components, each pixel alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hsiclust.mapping.model import storable


@storable
@dataclass(frozen=True)
class Projection:
    axes: np.ndarray  # (band, f) float32
    centre: np.ndarray  # (f,) float32
    even: bool = True  # whether spectra are `evened` first

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """`(band, ...)` values to `(..., f)` components."""
        spectra = values.reshape(len(values), -1)
        components = spectra.T @ self.axes
        if self.even:
            components *= _evening(spectra)[:, None]
        components -= self.centre
        return components.reshape(*values.shape[1:], len(self.centre))

    def then(self, matrix: np.ndarray, centre: np.ndarray | float = 0.0) -> Self:
        """The projection that gives `(components - centre) @ matrix`."""
        return type(self)(
            (self.axes @ matrix).astype(np.float32), ((self.centre + centre) @ matrix).astype(np.float32), self.even
        )


def evened(spectra: np.ndarray) -> np.ndarray:
    """Rows over the root of their length. That halves the effect of shade, yet keeps dark apart from bright."""
    return spectra * _evening(spectra.T)[:, None]


def _evening(values: np.ndarray) -> np.ndarray:
    squares = np.einsum("bn,bn->n", values, values)
    return 1 / np.sqrt(np.sqrt(np.where(squares > 0, squares, 1)))
