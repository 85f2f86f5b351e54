"""Neighbourhood means that stop at edges.

Each pass averages a pixel with the two that lie a step to either side, along rows and then along columns. A neighbour
counts for less the more the spectra change on the way to it. Steps halve from pass to pass, so a few passes reach far,
and no farther than the sum of their steps: tiles with that halo join without seams.
"""

import numpy as np

from hsiclust.core.compiled import compiled

HIGHEST_COST = 40  # weights under exp(-40) are dropped, before they sink into float32's slow subnormal range


def changes(features: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """`(2, y, x)` squared differences of `(y, x, f)` features: to the pixel below, and to the one on the right.

    They are infinite where either pixel is missing.
    """
    found = np.full((2, *valid.shape), np.inf, np.float32)
    for axis in (0, 1):
        lines, present = features.swapaxes(0, axis), valid.swapaxes(0, axis)
        difference = lines[1:] - lines[:-1]
        squares = np.einsum("yxf,yxf->yx", difference, difference)
        np.copyto(found[axis].swapaxes(0, axis)[:-1], squares, where=present[1:] & present[:-1])
    return found


def typical_change(found: np.ndarray) -> float:
    """The median of some `changes`. Equal neighbours do not count, as orthorectification repeats pixels."""
    real = found[(found > 0) & (found < np.inf)]
    return float(np.median(real)) if len(real) else 1.0


def smooth(features: np.ndarray, costs: np.ndarray, radius: int) -> np.ndarray:
    """Means of `(y, x, f)` features over at most `radius` pixels to each side, as a new float32 array.

    `costs` are laid out as `changes` are, and are infinite where those are. A neighbour weighs `exp(-cost)`, with the
    costs summed along the way to it.
    """
    current, spare = np.array(features, np.float32, order="C"), np.empty(features.shape, np.float32)
    flat, paths = (costs[0].size, features.shape[2]), [{1: costs[0]}, {1: costs[1]}]
    while radius:
        step, radius = radius - radius // 2, radius // 2
        for axis, offset in ((1, step), (0, step * features.shape[1])):
            cost = _path(paths[axis], step, axis)
            weights = np.exp(-np.minimum(cost, HIGHEST_COST), dtype=np.float32) * (cost < HIGHEST_COST)
            _average(current.reshape(flat), weights.ravel(), offset, spare.reshape(flat))
            current, spare = spare, current
    return current


def path_costs(costs: np.ndarray, distance: int) -> np.ndarray:
    """`costs`, laid out as `changes` are, summed on the way to the pixels this far below and to the right."""
    return np.array([_path({1: costs[axis]}, distance, axis) for axis in (0, 1)])


def _path(known: dict[int, np.ndarray], step: int, axis: int) -> np.ndarray:
    """The costs summed from each pixel to the one a step on. A path that leaves the image has an infinite part."""
    if step not in known:
        half = step // 2
        known[step] = _path(known, half, axis) + np.roll(_path(known, step - half, axis), -half, axis)
    return known[step]


@compiled
def _average(source: np.ndarray, weights: np.ndarray, offset: int, target: np.ndarray) -> None:
    """`weights[i]` joins pixel i with pixel i + offset."""
    for here in range(len(source)):
        before, after = max(here - offset, 0), min(here + offset, len(source) - 1)
        backward, forward = weights[before] * (here >= offset), weights[here]
        scale = np.float32(1) / (np.float32(1) + backward + forward)
        for i in range(source.shape[1]):
            target[here, i] = scale * (source[here, i] + backward * source[before, i] + forward * source[after, i])
