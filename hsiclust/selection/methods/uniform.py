"""Even spacing: the middle band of each of n equal runs of the usable bands."""

import numpy as np

from hsiclust.selection.request import Choice, Request


def choose(request: Request) -> Choice:
    return Choice((2 * np.arange(request.count) + 1) * request.band_count // (2 * request.count))
