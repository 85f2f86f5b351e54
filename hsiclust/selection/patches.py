"""The patches in which bands are clustered."""

import numpy as np

from hsiclust.cube.patches import sample_patches
from hsiclust.cube.sampling import draw_spectra
from hsiclust.selection.request import Request

_FEWEST = 16


def band_patches(request: Request, size: int, stride: int, count: int) -> np.ndarray:
    """Up to `count` patches `(patch, band, size, size)` of the standardised bands.

    A scene too small or too broken to hold whole patches gives ones made up of pixels drawn at random.
    """
    scene, random = request.scene, request.random
    patches = sample_patches(scene, size, stride, count, random).reshape(-1, request.band_count, size**2)
    if len(patches) < _FEWEST:
        pixels = draw_spectra(scene.sample, _FEWEST * size**2, random)
        patches = pixels[random.integers(len(pixels), size=(_FEWEST, size**2))].transpose(0, 2, 1)
    return np.ascontiguousarray(request.statistics.standardise(patches)).reshape(len(patches), -1, size, size)
