"""The choice of spatial scale, without labels.

Averaging over fields helps where clusters are finer than the variation within a field, and ruins a map of fine
patterns. So several signs must agree on it. Each gives full support at one value, and none a factor of two away.
"""

from typing import NamedTuple

import numpy as np

from hsiclust.core.kmeans import kmeans, nearest
from hsiclust.mapping.clustering.sample import Mosaic, draw
from hsiclust.mapping.smoothing import typical_change

WIDEST, DENOISING = 63, 7  # pixels: the scale for fields, and for noise that hides them
SPECKLE, GRAIN, OUTLINES, TEXTURE = 0.18, 0.04, 0.08, 2.0  # where each sign gives its full support
RUN = 6  # pixels: how far an edge must go on to count as an outline
PAIRS = 20_000


class Evidence(NamedTuple):
    speckle: float  # the share of neighbours with no edge between them that a clustering of spectra alone separates
    grain: float  # the median change between neighbours, over that between any two pixels
    outlines: float  # the correlation of edges' directions, RUN pixels apart
    texture: float | None  # the change between neighbours over what noise explains, given enough bands to tell

    @property
    def reach(self) -> int:
        """How many pixels to each side to average over. The weakest sign decides."""
        need = self.speckle / SPECKLE
        fields = WIDEST ** _support(need, GRAIN / max(self.grain, 1e-9), self.outlines / OUTLINES)
        noise = DENOISING ** _support(need, TEXTURE / self.texture) if self.texture else 1
        return round((max(fields, noise) - 1) / 2)


def _support(*ratios: float) -> float:
    return float(1 + np.log2(np.clip(min(ratios), 0.5, 1)))


def weigh(sample: Mosaic, guides: np.ndarray, steps: np.ndarray, count: int) -> Evidence:
    """The signs for `count` clusters.

    Args:
        sample: in features that are not yet averaged.
        guides: its `(y, x, guide)` image, in units of the tolerance.
        steps: `(pair, component)` differences between its neighbours, in units of noise.
    """
    random, rows, guides, pairs = np.random.default_rng(0), sample.rows, guides[sample.valid], sample.pairs(1)
    if not pairs.size:
        return Evidence(0.0, 0.0, 0.0, None)
    first, second = pairs[:, draw(pairs.shape[1], PAIRS, random)]
    near, far = (np.square(guides[first] - guides[other]).sum(1) for other in (second, random.permutation(second)))
    centres = kmeans(rows[draw(len(rows), 3000, random)], count, random, starts=3, rounds=20).centres
    apart = nearest(rows[first], centres) != nearest(rows[second], centres)
    speckle = np.average(apart, weights=np.exp(-np.square(np.minimum(near, 6))))
    grain = np.median(near) / max(np.median(far), 1e-9)
    return Evidence(float(speckle), float(grain), _outlines(sample), _texture(steps, guides.shape[1]))


def _texture(steps: np.ndarray, count: int) -> float | None:
    """Noise moves all components alike, and real patterns mostly the leading ones."""
    if steps.shape[1] < 2 * count:
        return None
    leading, trailing = (typical_change(np.square(part).sum(1)) for part in (steps[:, :count], steps[:, -count:]))
    return leading / trailing


def _outlines(sample: Mosaic) -> float:
    image, valid = sample
    whole = valid[1:, 1:] & valid[:-1, :-1] & valid[1:, :-1] & valid[:-1, 1:]
    falling, rising = image[1:, 1:] - image[:-1, :-1], image[1:, :-1] - image[:-1, 1:]
    one, other, both = (
        np.einsum("yxf,yxf->yx", *pair) * whole for pair in ((falling,) * 2, (rising,) * 2, (falling, rising))
    )
    strength = one + other
    if not strength.any():
        return 0.0
    # The structure tensor's direction at twice its angle, with length 1 on a clear edge and near 0 on a faint one.
    directions = (one - other + 2j * both) / (strength + np.median(strength[strength > 0]))
    along = np.vdot(directions[RUN:], directions[:-RUN]) + np.vdot(directions[:, RUN:], directions[:, :-RUN])
    squares = np.abs(directions) ** 2
    possible = (squares[RUN:] * whole[:-RUN]).sum() + (squares[:, RUN:] * whole[:, :-RUN]).sum()
    return float(along.real / possible) if possible else 0.0
