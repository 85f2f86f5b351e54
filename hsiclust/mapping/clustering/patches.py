"""The thesis's features (2.4.2): a square patch around each pixel, reduced by PCA to a tenth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hsiclust.core.axes import principal_axes
from hsiclust.cube.masks import Block
from hsiclust.features.projection import Projection
from hsiclust.mapping.clustering.sample import Mosaic, draw, draw_spectra, mosaic
from hsiclust.mapping.model import storable

PIXELS = 8000
COMPONENTS = 32  # spectra are reduced first, so that tiles stay small
MOST_FEATURES = 256
AT_ONCE = 4096


@storable
@dataclass(frozen=True)
class PatchFeatures:
    projection: Projection
    axes: np.ndarray  # (patch value, f)
    halo: int

    def combine(self, image: np.ndarray, valid: np.ndarray, inner: tuple[slice, slice]) -> np.ndarray:
        """The `(y, x, f)` features in `inner` of a projected image."""
        places = np.arange(valid.size).reshape(valid.shape)[inner]
        members = _members(valid, self.halo)[inner].reshape(places.size, -1)
        parts = np.array_split(members, -(-len(members) // AT_ONCE))
        return np.concatenate([_patches(image, part) @ self.axes for part in parts]).reshape(*places.shape, -1)


def patch_features(blocks: Sequence[Block], size: int) -> tuple[PatchFeatures, Mosaic]:
    """The features for patches of this size, and the sample in them."""
    random = np.random.default_rng(0)
    spectra = draw_spectra(blocks, PIXELS, random)
    mean = spectra.mean(0)
    variances, axes = principal_axes(spectra - mean, COMPONENTS)
    axes /= np.sqrt(variances.sum()) * size
    projection = Projection(axes.astype(np.float32), (mean @ axes).astype(np.float32), even=False)
    image, valid = mosaic(blocks, projection)
    members = _members(valid, size // 2)[valid]
    patches = _patches(image, members[draw(len(members), PIXELS, random)])
    count = min(max(size**2 * len(mean) // 10, 2), MOST_FEATURES)
    features = PatchFeatures(
        projection, principal_axes(patches - patches.mean(0), count)[1].astype(np.float32), size // 2
    )
    return features, Mosaic(features.combine(image, valid, (slice(None), slice(None))), valid)


def _members(valid: np.ndarray, halo: int) -> np.ndarray:
    """`(y, x, member)` flat places of each patch's pixels. The centre stands in for missing ones: no rim is left."""
    places = np.arange(valid.size, dtype=np.int32).reshape(valid.shape)
    windows = sliding_window_view(np.pad(np.where(valid, places, -1), halo, constant_values=-1), (2 * halo + 1,) * 2)
    return np.where(windows < 0, places[..., None, None], windows).reshape(*valid.shape, -1)


def _patches(image: np.ndarray, members: np.ndarray) -> np.ndarray:
    return image.reshape(-1, image.shape[2])[members].reshape(len(members), -1)
