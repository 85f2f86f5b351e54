"""The thesis's features (2.4.2): a square patch around each pixel, reduced by PCA to a tenth."""

from collections.abc import Sequence

import numpy as np

from hsiclust.core.axes import principal_axes
from hsiclust.cube.blocks import Block
from hsiclust.cube.sampling import draw, draw_spectra
from hsiclust.features.extractors import PatchComponents, patch_values
from hsiclust.features.projection import Projection
from hsiclust.mapping.clustering.links import NO_LINKS
from hsiclust.mapping.clustering.sample import DescribedSample, project_sample

PIXELS = 8000
COMPONENTS = 32  # spectra are reduced first, so that tiles stay small
MOST_FEATURES = 256


def patch_features(blocks: Sequence[Block], size: int) -> DescribedSample:
    """The features for patches of this size, and the sample in them."""
    random, radius = np.random.default_rng(0), size // 2
    spectra = draw_spectra(blocks, PIXELS, random).astype(np.float64)
    mean = spectra.mean(0)
    variances, axes = principal_axes(spectra - mean, COMPONENTS)
    axes /= np.sqrt(variances.sum()) * size
    projection = Projection(axes.astype(np.float32), (mean @ axes).astype(np.float32), brightness_power=0.0)

    image, valid = project_sample(blocks, projection)
    places = np.flatnonzero(valid)
    patches = patch_values(image, valid, places[draw(len(places), PIXELS, random)], radius)
    count = min(max(size**2 * len(mean) // 10, 2), MOST_FEATURES)
    _, patch_axes = principal_axes(patches - patches.mean(0), count)
    features = PatchComponents(projection, patch_axes.astype(np.float32), radius)
    vectors = features.extract(image, valid, places).vectors
    return DescribedSample(features, vectors, vectors, valid, NO_LINKS)
