"""DCTL-SSC: convolutional transforms with sparse self-expression, patch by patch, and a vote (the thesis's 4.18).

One network is learned over the patches of all bands. Within each patch the bands' codes express one another, and a
normalised cut groups them. The cuts all start from the same bands, so cluster j means the same in each patch.
"""

import logging

import numpy as np

from hsiclust.core.cut import spectrum
from hsiclust.core.kmeans import cluster_means, lloyd
from hsiclust.errors import require
from hsiclust.selection.patches import band_patches
from hsiclust.selection.request import Choice, Request
from hsiclust.selection.start import Start, informative_start
from hsiclust.selection.vote import vote

PATCH_SIZE, STRIDE = 16, 1
_ROWS = 12_800  # patches times bands
log = logging.getLogger(__name__)


def choose(request: Request, start: Start | None = None, depth: int = 3, rounds: int = 3) -> Choice:
    """The last three arguments are for ablations. With `rounds=0` the filters stay on the principal axes."""
    require("torch", "torch", "DCTL-SSC")
    from hsiclust.core.conv.groups import express_groups

    start = start or informative_start(request)
    patches = band_patches(request, PATCH_SIZE, STRIDE, max(_ROWS // max(request.band_count, 50), 24))
    log.info("Learning convolutional transforms on %d patches", len(patches))
    learned = express_groups(patches, request.random, depth=depth, rounds=rounds, device=request.device)
    links = np.abs(learned.term.dense())
    embedding = spectrum(links + links.mT, request.count).embedding
    labels = lloyd(embedding, embedding[:, start.bands], start.weights).labels
    means, sizes = cluster_means(learned.codes, labels, request.count, start.weights)
    centres = np.where(sizes[..., None] > 0, means, learned.codes[:, start.bands])
    return vote(learned.codes, centres, start)
