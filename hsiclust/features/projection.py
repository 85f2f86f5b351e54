"""From a spectrum to a few components, each pixel alone."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Projection:
    axes: np.ndarray  # (band, component) float32
    centre: np.ndarray  # (component,) float32
    brightness_power: float = 0.5  # see `brightness_weights`

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """(band, ...) values to (..., component)."""
        spectra = values.reshape(len(values), -1)
        components = spectra.T @ self.axes
        if self.brightness_power:
            components *= brightness_weights(spectra, self.brightness_power)[:, None]
        components -= self.centre
        return components.reshape(*values.shape[1:], len(self.centre))

    def then(self, matrix: np.ndarray, centre: np.ndarray | float = 0.0) -> Self:
        """The projection that gives `(components - centre) @ matrix`."""
        axes, centre = self.axes @ matrix, (self.centre + centre) @ matrix
        return replace(self, axes=axes.astype(np.float32), centre=np.asarray(centre, np.float32))


def brightness_weights(spectra: np.ndarray, power: float = 0.5) -> np.ndarray:
    """One over this power of each (band, pixel) spectrum's length.

    A power of 1 removes brightness. A lower one damps shade, yet keeps dark materials apart from bright ones.
    """
    squares = np.einsum("bn,bn->n", spectra, spectra)
    return np.where(squares > 0, squares, 1) ** (-power / 2)
