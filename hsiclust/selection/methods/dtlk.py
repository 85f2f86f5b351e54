"""DTLK: deep transform learning with k-means, patch by patch, and a vote (the thesis's 3.39).

One stack of transforms is learned over 8 x 8 blocks of all the bands. A band's code in a patch is that of the patch's
four blocks. Each patch clusters the bands by their codes, and names the best band of each cluster.
"""

from collections.abc import Sequence

import numpy as np

from hsiclust.core.kmeans import KMeansTerm
from hsiclust.core.transform import DeepTransform
from hsiclust.progress import task
from hsiclust.selection.patches import SIZE, draw_patches
from hsiclust.selection.request import Choice, Request
from hsiclust.selection.vote import Ballot

BLOCK = 8
_PENALTY = 0.01  # the thesis's 1, taken for each sample, would keep the transforms where they start
_BAND_PATCHES = 32_000
_TRAINING_SHARE = 5  # one patch in so many is trained on


def choose(request: Request, widths: Sequence[int] = (64, 32, 16), rounds: int = 2) -> Choice:
    """The last two arguments are for ablations. With `rounds=0` the transforms stay on the principal axes."""
    patches = draw_patches(request, _BAND_PATCHES)
    ballot = Ballot(request, patches)
    blocks = _blocks(patches.pixels)
    training = blocks[: len(blocks) // _TRAINING_SHARE]
    model = DeepTransform(training, widths, _PENALTY)
    with task("Learning transforms", rounds) as advance:
        for _ in range(rounds):
            labels = ballot.cluster(_codes(model, training))
            block_labels = np.broadcast_to(labels[:, None], training.shape[:-1])
            model.update(KMeansTerm(block_labels, request.count, weights=ballot.weights[: len(training), None]))
            advance(1)
    codes = _codes(model, blocks)
    return ballot.vote(codes, ballot.cluster(codes))


def _blocks(pixels: np.ndarray) -> np.ndarray:
    """`(patches, bands, SIZE, SIZE)` as `(patches, blocks, bands, pixels)`."""
    count, bands = pixels.shape[:2]
    side = SIZE // BLOCK
    split = pixels.reshape(count, bands, side, BLOCK, side, BLOCK)
    return split.transpose(0, 2, 4, 1, 3, 5).reshape(count, side**2, bands, BLOCK**2)


def _codes(model: DeepTransform, blocks: np.ndarray) -> np.ndarray:
    """`(patches, bands, features)`: the codes of each patch's blocks, side by side."""
    codes = model.forward(blocks.reshape(-1, BLOCK**2)).reshape(*blocks.shape[:-1], -1).swapaxes(1, 2)
    return codes.reshape(*codes.shape[:2], -1)
