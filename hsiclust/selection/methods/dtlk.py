"""DTLK: deep transform learning with k-means, patch by patch, and a vote (the thesis's 3.39).

One stack of transforms is learned over the patches of all bands. Within each patch k-means clusters the bands' codes,
and names the band nearest each centre. All patches start from the same bands, so cluster j means the same in each.
"""

from collections.abc import Sequence

from hsiclust.core.kmeans import KMeansTerm, lloyd
from hsiclust.core.transform import DeepTransform
from hsiclust.progress import task
from hsiclust.selection.patches import band_patches
from hsiclust.selection.request import Choice, Request
from hsiclust.selection.start import Start, informative_start
from hsiclust.selection.vote import vote

PATCH_SIZE, STRIDE = 8, 2
_ROWS = 32_000  # patches times bands
_LLOYD_ROUNDS = 4


def choose(
    request: Request, start: Start | None = None, widths: Sequence[int] = (64, 32, 16), rounds: int = 2
) -> Choice:
    """The last three arguments are for ablations. With `rounds=0` the transforms stay on the principal axes."""
    start = start or informative_start(request)
    patches = band_patches(request, PATCH_SIZE, STRIDE, max(_ROWS // request.band_count, 64))
    patches = patches.reshape(*patches.shape[:2], -1)
    patches -= patches.mean(-1, keepdims=True)
    model = DeepTransform(patches, widths)
    codes = model.forward(patches)
    clusters = lloyd(codes, codes[:, start.bands], start.weights, _LLOYD_ROUNDS)
    with task("Learning transforms", rounds) as advance:
        for _ in range(rounds):
            model.update(KMeansTerm(clusters.labels, request.count, weights=start.weights))
            codes = model.forward(patches)
            clusters = lloyd(codes, codes[:, start.bands], start.weights, _LLOYD_ROUNDS)
            advance(1)
    return vote(codes, clusters.centres, start)
