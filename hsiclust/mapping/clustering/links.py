"""Links: pairs of pixels that lie far apart, with no sudden step in the features on the way between them.

Such pixels lie on one surface. What differs between them is a gradient, of light or moisture say, and not a material.
"""

from typing import NamedTuple

import numpy as np

from hsiclust.cube.sampling import draw
from hsiclust.features.smoothing import changes, path_costs

LENGTHS = (16, 32)  # pixels
STEP = 0.14  # the step between neighbours, on the unit sphere, that cuts a link's weight to 1/e
STARTS = 16_000  # the pixels from which links are tried, downward and to the right
FAINTEST = 0.02


class Links(NamedTuple):
    pairs: np.ndarray  # (2, link): places among the valid pixels
    weights: np.ndarray  # (link,): they sum to 1 if the whole scene is one surface
    trust: float  # from 0 to 1: how far the features keep the borders that a link must stop at


NO_LINKS = Links(np.zeros((2, 0), int), np.zeros(0), 0.0)


def find_links(vectors: np.ndarray, valid: np.ndarray, trust: float = 1.0) -> Links:
    """The links among the (pixel, feature) vectors of a (y, x) mask."""
    if not trust:
        return NO_LINKS
    image = np.zeros((*valid.shape, vectors.shape[1]), np.float32)
    image[valid] = vectors
    # The fourth power of the step lets many small steps pass, and stops at one large step.
    costs = np.square(changes(image, valid) / STEP**2)
    places = np.flatnonzero(valid)
    starts = places[draw(len(places), STARTS, np.random.default_rng(0))]
    pairs, weights = [], []
    for length in LENGTHS:
        down, right = path_costs(costs, length)
        for path, offset in (down, length * valid.shape[1]), (right, length):
            weight = np.exp(-path.ravel()[starts])
            linked = weight > FAINTEST
            pairs.append([starts[linked], starts[linked] + offset])
            weights.append(weight[linked])
    tried = len(weights) * len(starts)
    return Links(np.searchsorted(places, np.hstack(pairs)), np.hstack(weights) / tried, trust)
