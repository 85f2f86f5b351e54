"""DCTL-SSC: convolutional transforms with sparse self-expression, patch by patch, and a vote (the thesis's 4.18).

One network is learned over the patches of all the bands. Within each patch the bands' codes express one another, a
normalised cut groups them, and the patch names the best band of each group.
"""

import logging

import numpy as np

from hsiclust.core.cut import spectrum
from hsiclust.errors import require
from hsiclust.selection.patches import draw_patches
from hsiclust.selection.request import Choice, Request
from hsiclust.selection.vote import Ballot

_BAND_PATCHES = 12_800
log = logging.getLogger(__name__)


def choose(request: Request, depth: int = 3, rounds: int = 3) -> Choice:
    """The last two arguments are for ablations. With `rounds=0` the filters stay on the principal axes."""
    require("torch", "torch", "DCTL-SSC")
    from hsiclust.core.conv.groups import express_groups

    patches = draw_patches(request, _BAND_PATCHES)
    ballot = Ballot(request, patches)
    log.info("Learning convolutional transforms on %d patches", len(patches.pixels))
    learned = express_groups(
        patches.pixels, request.random, depth=depth, activation="selu", rounds=rounds, device=request.device
    )
    links = np.abs(learned.term.dense())
    labels = ballot.cluster(spectrum(links + links.mT, request.count).embedding)
    return ballot.vote(learned.features - learned.features.mean(0), labels)
