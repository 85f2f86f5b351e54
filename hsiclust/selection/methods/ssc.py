"""Sparse subspace clustering of the standardised band images, and the band nearest each cluster's mean."""

import numpy as np

from hsiclust.core.cut import normalised_cut
from hsiclust.core.expression import subspace_expression
from hsiclust.selection.request import Choice, Request
from hsiclust.selection.vote import central_bands


def choose(request: Request) -> Choice:
    images = request.statistics.band_images()
    links = np.abs(subspace_expression(images).dense())
    return Choice(central_bands(images, normalised_cut(links + links.T, request.count, request.random), request.count))
