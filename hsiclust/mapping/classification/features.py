"""What the classifier sees of a pixel: a few noise-weighted components, and those of its neighbourhood."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hsiclust.core.axes import leading_axes, second_moments, unit_rows
from hsiclust.cube.scene import Scene
from hsiclust.features.noise import regression_noise
from hsiclust.features.projection import Projection, evened
from hsiclust.features.smoothing import changes, smooth, typical_change
from hsiclust.mapping.model import storable

COMPONENTS = 24
SPECTRA = 20_000  # that the components are fitted on
# Each stage smooths the one before: its reach, and the change (in typical changes) that cuts a weight to 1/e.
STAGES = ((7, 8), (15, 10), (31, 16))
# Spectra are compared as half-whitened components, or as standardised bands with brightness stretched by so much.
STRETCHES = {"bands": 1.0, "shape": 0.3, "brightness": 3.0}
VIEWS = ("whitened", *STRETCHES)
RADII = (0, 1, 2, 4)  # of the joint form's window, at each scale


@storable
@dataclass(frozen=True)
class PixelFeatures:
    """Fitted without labels."""

    projection: Projection  # to components, in units of noise
    deviations: np.ndarray  # (f,) of the components
    views: np.ndarray  # (view, f, f): matrices after which the distances between spectra are those of `VIEWS`
    typical_change: float  # between neighbours

    @classmethod
    def fit(cls, scene: Scene, random: np.random.Generator, bands: np.ndarray | slice = slice(None)) -> Self:
        """`bands` are positions among the scene's."""
        spectra = evened(scene.pixels(SPECTRA, random)[:, bands].astype(np.float64))
        mean = spectra.mean(0)
        covariance = second_moments(spectra - mean)
        covariance += np.diag(1e-10 * (mean**2 + covariance.diagonal()) + 1e-30)  # for constant or repeated bands
        noise = regression_noise(covariance, reach=2)
        variances, axes = leading_axes(covariance / np.outer(noise, noise), COMPONENTS)
        views = [np.diag(variances**-0.25)]
        views += [_standardising(axes.T * noise, mean, covariance, stretch) for stretch in STRETCHES.values()]
        axes = (axes / noise[:, None]).astype(np.float32)
        projection = Projection(axes, (mean @ axes).astype(np.float32))
        found = [changes(projection(block.values[bands]), block.valid).ravel() for block in scene.sample]
        return cls(projection, np.sqrt(variances), np.array(views), typical_change(np.concatenate(found)))

    def around(
        self, image: np.ndarray, valid: np.ndarray, rows: np.ndarray, columns: np.ndarray, joint: bool, scale: int
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Samples for some pixels of a projected image, and their windows, as `Pursuit.gains` takes them.

        In the joint form a sample is a pixel's components. Otherwise its means after each stage follow them.
        """
        if joint and scale:
            return image.reshape(valid.size, -1), _windows(valid, rows, columns, RADII[scale])
        places = rows * valid.shape[1] + columns
        samples = np.empty((len(places), scale + 1, image.shape[2]), np.float32)
        samples[:, 0] = image.reshape(valid.size, -1).take(places, 0)
        if scale:
            costs = changes(image, valid) / np.float32(self.typical_change)
            for stage, (distance, tolerance) in enumerate(STAGES[:scale], 1):
                image = smooth(image, costs / tolerance, distance)
                samples[:, stage] = image.reshape(valid.size, -1).take(places, 0)
        return samples.reshape(len(places), -1), None


def reach(joint: bool, scale: int) -> int:
    """How many pixels away a pixel's features look."""
    return RADII[scale] if joint else sum(distance for distance, _ in STAGES[:scale])


def _standardising(to_bands: np.ndarray, mean: np.ndarray, covariance: np.ndarray, stretch: float) -> np.ndarray:
    """From components to standardised bands, in as many dimensions. Stretching brightness by 2 undoes `evened`."""
    along = unit_rows(mean)
    stretching = np.eye(len(mean)) + (stretch - 1) * np.outer(along, along)
    deviations = np.sqrt((stretching @ covariance @ stretching).diagonal())
    return np.linalg.qr((to_bands @ stretching / deviations).T).R.T


def _windows(valid: np.ndarray, rows: np.ndarray, columns: np.ndarray, radius: int) -> np.ndarray:
    """The flat places of each window's pixels, or -1. Inner rings come first, so a smaller window is a prefix."""
    places = np.where(valid, np.arange(valid.size, dtype=np.int32).reshape(valid.shape), -1)
    down, right = np.indices((2 * radius + 1,) * 2).reshape(2, -1)
    rings = np.argsort(np.maximum(abs(down - radius), abs(right - radius)), kind="stable")
    squares = np.lib.stride_tricks.sliding_window_view(
        np.pad(places, radius, constant_values=-1), (2 * radius + 1,) * 2
    )
    return squares[rows, columns].reshape(len(rows), len(rings))[:, rings]
