"""The bounded sample that a clustering is fitted on, from one scene or several."""

import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

from hsiclust.cube.bands import Bands, ranges
from hsiclust.cube.blocks import Block
from hsiclust.cube.parallel import run_all
from hsiclust.cube.sampling import neighbour_pairs
from hsiclust.cube.scene import Scene
from hsiclust.cube.windows import tiles
from hsiclust.errors import HsiclustError
from hsiclust.features.extractors import Features
from hsiclust.mapping.clustering.links import Links
from hsiclust.mapping.model import check_scale

SHARED_PIECES, PIECE = 40, (64, 64)  # what several scenes share between them
GUTTER = 8  # masked rows between the blocks: more than any statistic looks across
log = logging.getLogger(__name__)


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


def gather(cubes: Sequence[xr.DataArray]) -> tuple[list[Scene], list[Block]]:
    """The scenes, on the bands that all of them can use, and a sample to which each gives a like share."""
    if len(cubes) == 1:
        scene = Scene(cubes[0])
        return [scene], scene.sample
    bands, scenes, blocks = _shared_bands(cubes), [], []
    for cube in cubes:
        scenes.append(Scene(cube, bands))
        check_scale(scenes[-1], scenes[0].value_range, f"of {scenes[0].name}")
        blocks += _share(scenes[-1].sample, max(SHARED_PIECES // len(cubes), 1))
        scenes[-1].release_sample()
    return scenes, blocks


def _share(blocks: Sequence[Block], count: int) -> list[Block]:
    """Pieces from all over a scene's sample, with about as many valid pixels as `count` whole ones."""
    pieces = [(block, tile) for block in blocks for tile in tiles(block.valid.shape, PIECE)]
    sizes = np.array([block.valid[tile.slices].sum() for block, tile in pieces])
    order = np.random.default_rng(0).permutation(np.flatnonzero(sizes))
    kept = order[: min(np.searchsorted(sizes[order].cumsum(), count * PIECE[0] * PIECE[1]) + 1, 4 * count)]
    return [
        Block(tile.moved(*block.window[:2]), block.values[:, *tile.slices].copy(), block.mask[tile.slices])
        for block, tile in (pieces[place] for place in sorted(kept))
    ]


def _shared_bands(cubes: Sequence[xr.DataArray]) -> Bands:
    first = shared = Scene(cubes[0]).bands
    for cube in cubes[1:]:
        scene = Scene(cube)
        kept = [place for place in range(len(shared)) if _holds(scene.bands, shared.take([place]))]
        if 2 * len(kept) < len(first):
            raise HsiclustError(
                f"{scene.name} shares only {len(kept)} usable bands with the scenes before it, of {len(first)}. "
                "Cluster scenes of one sensor together, with the same bands and wavelengths."
            )
        shared = shared.take(kept)
    if lost := sorted({*first.numbers} - {*shared.numbers}):
        log.info("Left out bands %s, which not every scene can use", ranges(lost))
    return shared


def _holds(offered: Bands, band: Bands) -> bool:
    try:
        offered.find(band)
    except HsiclustError:
        return False
    return True
