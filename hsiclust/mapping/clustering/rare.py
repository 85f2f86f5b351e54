"""Rare materials: small groups of like pixels that lie together, and far from everything common.

A cut of the whole sample would swallow them, as it does strays. So they are looked for first, and set aside.

A spectrum's radius is the distance within which it finds a twentieth of the sample. Its isolation is that radius over
the median pixel's.
"""

from typing import NamedTuple

import numpy as np

from hsiclust.core.kmeans import kmeans, squared_distances
from hsiclust.cube.sampling import draw, neighbour_pairs

COMMON = 0.05  # the share of the sample from which a material needs no help
ISOLATED = 5.0  # the least isolation of a rare material
FAVOUR = 2.0  # how many times a rare material's variance counts, in the contest for a cluster
FEWEST_PIXELS = 4
MOST_GROUPS = 32  # that are examined
REFERENCES = 300  # the pixels that radii are measured against
AT_ONCE = 2048


class Material(NamedTuple):
    pixels: np.ndarray  # places in the sample's rows
    gain: float  # the variance that a cluster of their own takes from the sample


def rare_materials(rows: np.ndarray, valid: np.ndarray, count: int) -> list[np.ndarray]:
    """The places of each rare material that earns one of `count` clusters, among the rows of a (y, x) mask.

    Each contends with the variance that one cluster of the common pixels would hold if it won.
    """
    candidates = sorted(_candidates(rows, valid), key=lambda material: -material.gain)[: count - 1]
    if not candidates:
        return []
    random = np.random.default_rng(0)
    common = np.delete(np.arange(len(rows)), np.hstack([material.pixels for material in candidates]))
    some = rows[common[draw(len(common), 3 * REFERENCES, random)]]
    winners: list[np.ndarray] = []
    for material in candidates:
        left = count - len(winners) - 1
        rival = kmeans(some, left, random, starts=2, rounds=10).inertia / len(some) / left
        if FAVOUR * material.gain <= rival:
            break
        winners.append(material.pixels)
    return winners


def _candidates(rows: np.ndarray, valid: np.ndarray) -> list[Material]:
    random = np.random.default_rng(0)
    references = rows[draw(len(rows), REFERENCES, random)]
    rank = int(COMMON * len(references))
    if not rank:
        return []

    def radii(spectra: np.ndarray) -> np.ndarray:
        return np.sqrt(np.partition(squared_distances(spectra, references), rank)[:, rank])

    usual = max(float(np.median(radii(references))), 1e-3)
    isolated = np.flatnonzero(_counts_within(rows, references, ISOLATED * usual) <= rank)
    found = []
    for _ in range(MOST_GROUPS):
        if len(isolated) < FEWEST_PIXELS:
            break
        some = rows[isolated[draw(len(isolated), REFERENCES, random)]]
        centre = _heaviest_group(some, radii(some))
        (radius,) = radii(centre)
        distances = np.sqrt(squared_distances(rows, centre)[:, 0]) / radius
        members = distances[isolated] <= max(0.5, distances[isolated].min())
        pixels, isolated = isolated[members], isolated[~members]
        # The tail of a common material grows denser toward it, where a distinct one has a gap around it.
        distinct = np.count_nonzero(distances < 0.7) < 2 * len(pixels)
        if distinct and _lie_together(pixels, valid):
            found.append(Material(pixels, radius**2 * len(pixels) / len(rows)))
    return found


def _counts_within(rows: np.ndarray, references: np.ndarray, radius: float) -> np.ndarray:
    parts = np.array_split(rows, len(rows) // AT_ONCE + 1)
    return np.concatenate([(squared_distances(references, part) < radius**2).sum(0, np.int16) for part in parts])


def _heaviest_group(rows: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """The (1, feature) mean of the rows around one of them. A far group outweighs a near one of the same size."""
    around = squared_distances(rows, rows) <= np.square(radii[:, None] / 2)
    return rows[around[np.argmax(around @ radii)]].mean(0, keepdims=True)


def _lie_together(pixels: np.ndarray, valid: np.ndarray) -> bool:
    """Whether the pixels have a neighbour each among them, on average. Those of an object do, and faulty ones not."""
    mask = np.zeros(valid.shape, bool)
    mask.flat[np.flatnonzero(valid)[pixels]] = True
    return len(pixels) >= FEWEST_PIXELS and 2 * neighbour_pairs(mask).shape[1] >= len(pixels)
