"""The bounded sample that a clustering is fitted on, as one image."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hsiclust.cube.blocks import Block
from hsiclust.cube.parallel import run_all
from hsiclust.cube.sampling import neighbour_pairs
from hsiclust.features.extractors import Features
from hsiclust.mapping.clustering.links import Links

GUTTER = 8  # masked rows between the blocks: more than any statistic looks across


class SampleImage(NamedTuple):
    """The sample's blocks as one `(y, x, f)` image, one below the other."""

    image: np.ndarray
    valid: np.ndarray

    @property
    def rows(self) -> np.ndarray:
        """The valid pixels, as `(pixel, f)`."""
        return self.image[self.valid]

    def pairs(self, distance: int) -> np.ndarray:
        """`(2, pair)` places in `rows` of the valid pixels that lie this far apart in a column or in a row."""
        row_of_place = self.valid.cumsum(dtype=np.int32) - 1
        return row_of_place[neighbour_pairs(self.valid, distance)]


class DescribedSample(NamedTuple):
    """A model's features, and the sample in them."""

    features: Features
    vectors: np.ndarray  # (pixel, feature), as the model labels them
    unbounded: np.ndarray  # the same before they were put on a sphere, which hides how far out a pixel lies
    valid: np.ndarray  # (y, x): where those pixels lie
    links: Links


def project_sample(blocks: Sequence[Block], project: Callable[[np.ndarray], np.ndarray]) -> SampleImage:
    """`project` takes a block's `(band, y, x)` values to `(y, x, f)`."""
    images = run_all(lambda block: project(block.values), blocks)
    tops = np.cumsum([0, *(len(image) + GUTTER for image in images)])
    valid = np.zeros((tops[-1] - GUTTER, max(image.shape[1] for image in images)), bool)
    whole = np.zeros((*valid.shape, images[0].shape[2]), np.float32)
    for top, image, block in zip(tops, images, blocks, strict=False):
        place = slice(top, top + len(image)), slice(image.shape[1])
        whole[place], valid[place] = image, block.valid
    return SampleImage(whole, valid)
