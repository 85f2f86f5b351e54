"""The choice of spatial scale, without labels.

Averaging over fields helps where clusters are finer than the variation within a field, and ruins a map of fine
patterns. So several signs must agree on it. Each gives full support at one value, and none a factor of two away.
"""

from typing import NamedTuple

import numpy as np

from hsiclust.core.kmeans import kmeans, nearest
from hsiclust.cube.sampling import draw
from hsiclust.mapping.clustering.sample import SampleImage

WIDEST, DENOISING = 63, 7  # pixels: the scale for fields, and for noise that hides them
SPECKLE, GRAIN, OUTLINES, TEXTURE = 0.18, 0.05, 0.08, 2.0  # where each sign gives its full support
RUN = 6  # pixels: how far an edge must go on to count as an outline
PIXELS = 3000  # that the trial clustering is fitted on


class Evidence(NamedTuple):
    speckle: float  # the share of neighbours with no edge between them that a clustering of spectra alone separates
    grain: float  # the median change between neighbours, over that between any two pixels
    outlines: float  # the correlation of edges' directions, RUN pixels apart
    texture: float  # the change between neighbours over what noise explains; infinite with too few bands to tell

    @property
    def radius(self) -> int:
        """How many pixels to each side to average over. The weakest sign decides."""
        need = self.speckle / SPECKLE
        pattern = self.grain * max(1 - 1 / self.texture, 0.1)  # the grain that noise does not explain
        fields = WIDEST ** _support(need, GRAIN / pattern, self.outlines / OUTLINES)
        return round((max(fields, DENOISING ** _support(need, TEXTURE / self.texture)) - 1) / 2)


def _support(*ratios: float) -> float:
    return float(1 + np.log2(np.clip(min(ratios), 0.5, 1)))


def speckle(sample: SampleImage, pairs: np.ndarray, links: np.ndarray, count: int) -> float:
    """The share of `pairs`, weighted by their `links`, that k-means puts in different clusters."""
    random, rows = np.random.default_rng(0), sample.rows
    centres = kmeans(rows[draw(len(rows), PIXELS, random)], count, random, starts=3, rounds=20).centres
    first, second = (nearest(rows[places], centres) for places in pairs)
    return float(links @ (first != second) / max(links.sum(), 1))


def outlines(sample: SampleImage) -> float:
    """Near 0 for specks and blobs, and higher the more that edges run on."""
    image, valid = sample
    whole = valid[1:, 1:] & valid[:-1, :-1] & valid[1:, :-1] & valid[:-1, 1:]
    falling, rising = image[1:, 1:] - image[:-1, :-1], image[1:, :-1] - image[:-1, 1:]
    products = (falling, falling), (rising, rising), (falling, rising)
    one, other, both = (np.einsum("yxf,yxf->yx", *pair) * whole for pair in products)
    strength = one + other
    if not strength.any():
        return 0.0
    # The structure tensor's direction at twice its angle, with length 1 on a clear edge and near 0 on a faint one.
    directions = (one - other + 2j * both) / (strength + np.median(strength[strength > 0]))
    along = np.vdot(directions[RUN:], directions[:-RUN]) + np.vdot(directions[:, RUN:], directions[:, :-RUN])
    squares = np.abs(directions) ** 2
    possible = (squares[RUN:] * whole[:-RUN]).sum() + (squares[:, RUN:] * whole[:, :-RUN]).sum()
    return float(along.real / possible) if possible else 0.0
