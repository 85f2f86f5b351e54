"""Local contrast normalisation, which removes uneven lighting from images, and a test of whether it is needed."""

import numpy as np
from torch import Tensor

from hsiclust.core.axes import unit_rows
from hsiclust.core.conv.layers import local_mean
from hsiclust.core.conv.links import link_count, strongest_links
from hsiclust.core.conv.training import draw
from hsiclust.core.cut import spectrum
from hsiclust.core.expression import neighbours

_LEAST_CONTRAST = 0.1  # of an image's mean contrast: flatter areas are not raised to the rest
_TEST_IMAGES = 2500
_CLEAR_GAIN = 2.0


def normalise_local_contrast(maps: Tensor) -> Tensor:
    """Each pixel less the mean of the 3 x 3 window around it, over the deviation in that window."""
    details = maps - local_mean(maps)
    contrast = local_mean(details**2).sqrt()
    return details / (contrast + _LEAST_CONTRAST * contrast.mean((2, 3), keepdim=True) + 1e-6)


def needs_local_contrast(maps: Tensor, count: int, random: np.random.Generator) -> bool:
    """Whether normalising makes the images' neighbour graph clearly cheaper to cut in `count` pieces."""
    if min(maps.shape[2:]) < 3:
        return False
    (maps,) = draw([maps], random, _TEST_IMAGES)
    return _cut_cost(maps, count) > _CLEAR_GAIN * _cut_cost(normalise_local_contrast(maps), count)


def _cut_cost(maps: Tensor, count: int) -> float:
    pixels = maps.flatten(1).numpy()
    index, _ = neighbours(unit_rows(pixels - pixels.mean(0)), link_count(len(pixels), count))
    graph = strongest_links(index, np.ones(index.shape), index.shape[1])
    return float(spectrum(graph, count).costs.mean()) + 1e-6
