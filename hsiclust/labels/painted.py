"""Labels painted in flat colours."""

import logging

import numpy as np
from numpy.typing import NDArray

from hsiclust.errors import HsiclustError
from hsiclust.io.maps import Colour

log = logging.getLogger(__name__)
MOST_COLOURS = 255
_WHITE = 0xFFFFFF


def painted_classes(picture: np.ma.MaskedArray, name: str) -> tuple[NDArray[np.uint8], dict[int, Colour]]:
    """The class of each pixel of a (3, y, x) picture, and each class's colour. Black and transparent are unlabelled.

    Shades of grey alone are class numbers, as in a one-band raster.
    """
    red, green, blue = picture.filled(0)
    if np.array_equal(red, green) and np.array_equal(red, blue):
        return red, {}
    codes = red.astype(np.uint32) << 16 | green.astype(np.uint32) << 8 | blue
    found, counts = np.unique(codes, return_counts=True)
    if found[0] != 0 and found[counts.argmax()] == _WHITE:
        log.info("%s has no black, and is mostly white, which is taken to mean unlabelled.", name)
        codes[codes == _WHITE] = 0
        found = found[:-1]
    found = found[found != 0]
    # Smoothing leaves many colours that occur only along edges, and never fill a block of 2 x 2 pixels.
    corner = codes[:-1, :-1]
    in_block = (corner == codes[1:, :-1]) & (corner == codes[:-1, 1:]) & (corner == codes[1:, 1:]) & (corner != 0)
    solid = len(np.unique(corner[in_block]))
    if len(found) > MOST_COLOURS or 0 < 2 * solid < len(found):
        raise HsiclustError(
            f"{name} has {len(found):,} colours, most of them blends. Labels need one flat colour for each class: "
            "paint without smoothing (anti-aliasing), and save as PNG. Check also that this is not the scene."
        )
    values = np.searchsorted(np.append(0, found), codes).astype(np.uint8)
    return values, {value: (code >> 16, code >> 8 & 255, code & 255) for value, code in enumerate(found.tolist(), 1)}
