"""Square patches of a scene, as strided views."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hsiclust.cube.blocks import Block
from hsiclust.cube.sampling import draw
from hsiclust.cube.scene import Scene


def patches(block: Block, size: int, stride: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """A (row, column, band, size, size) view of a block's patches, and a mask of those that have no masked pixel."""
    if min(block.window.shape) < size:
        return np.empty((0, 0, len(block.values), size, size), np.float32), np.empty((0, 0), bool)
    view = sliding_window_view(block.values, (size, size), axis=(1, 2))[:, ::stride, ::stride]
    rows = sliding_window_view(block.valid, size, axis=0)[::stride].all(-1)
    return view.transpose(1, 2, 0, 3, 4), np.asarray(sliding_window_view(rows, size, axis=1)[:, ::stride].all(-1))


def sample_patches(scene: Scene, size: int, stride: int, count: int, random: np.random.Generator) -> np.ndarray:
    """Up to `count` whole (patch, band, size, size) patches from the scene's sample. There may be none."""
    views = [patches(block, size, stride) for block in scene.sample]
    places = np.vstack([np.insert(np.argwhere(whole), 0, n, axis=1) for n, (_, whole) in enumerate(views)])
    drawn = places[draw(len(places), count, random)]
    out = np.empty((len(drawn), len(scene.bands), size, size), np.float32)
    for patch, (n, row, column) in zip(out, drawn, strict=True):
        patch[...] = views[n][0][row, column]
    return out
