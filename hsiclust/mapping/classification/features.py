"""What the classifier sees of a pixel: a few noise-adjusted components, and those of its neighbourhood."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hsiclust.core.axes import unit_rows
from hsiclust.cube.blocks import Block
from hsiclust.features.components import Components, noise_adjusted_components
from hsiclust.features.extractors import MultiscaleMeans, WindowPixels
from hsiclust.features.projection import Projection
from hsiclust.features.smoothing import changes, typical_change

STAGES = ((7, 8), (15, 10), (31, 16))  # of the composite form: see `MultiscaleMeans`
RADII = (0, 1, 2, 4)  # of the joint form's window, at each scale
# Spectra are compared as half-whitened components, or as standardised bands with brightness stretched by so much.
STRETCHES = {"bands": 1.0, "shape": 0.3, "brightness": 3.0}
VIEWS = ("whitened", *STRETCHES)


@dataclass(frozen=True)
class FeatureSpace:
    """The features that the settings choose among. It is fitted without labels."""

    projection: Projection
    deviations: np.ndarray  # of the components
    views: np.ndarray  # (view, component, component): after each matrix, distances are those of that view
    typical_change: float  # between neighbours

    @classmethod
    def fit(cls, sample: list[Block], bands: np.ndarray | slice = slice(None)) -> Self:
        """`bands` are positions among the sample's."""
        components = noise_adjusted_components(sample, bands)
        projection, variances = components.projection, components.variances
        views = [np.diag(variances**-0.25), *(_standardising(components, own) for own in STRETCHES.values())]
        found = [changes(projection(block.values[bands]), block.valid).ravel() for block in sample]
        return cls(projection, np.sqrt(variances), np.array(views), typical_change(np.concatenate(found)))

    def at(self, joint: bool, scale: int) -> MultiscaleMeans | WindowPixels:
        """The features of one spatial form at one of its scales, which count from 0."""
        if joint and scale:
            return WindowPixels(self.projection, RADII[scale])
        return MultiscaleMeans(self.projection, self.typical_change, STAGES[:scale])


def halo_of(joint: bool, scale: int) -> int:
    """How many pixels away a pixel's features look."""
    return RADII[scale] if joint else sum(radius for radius, _ in STAGES[:scale])


def _standardising(components: Components, stretch: float) -> np.ndarray:
    """From components to standardised bands, in as many dimensions. A stretch of 2 undoes the damping of brightness."""
    brightness = unit_rows(components.mean)
    stretching = np.eye(len(brightness)) + (stretch - 1) * np.outer(brightness, brightness)
    deviations = np.sqrt((stretching @ components.covariance @ stretching).diagonal())
    return np.linalg.qr((components.to_bands @ stretching / deviations).T).R.T
