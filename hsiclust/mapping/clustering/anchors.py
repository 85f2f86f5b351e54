"""A sample summed up as anchors: small groups of like pixels, and how often they touch in the scene."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hsiclust.core.kmeans import lloyd, nearest
from hsiclust.cube.parallel import run_all
from hsiclust.mapping.clustering.sample import Mosaic, draw

PIXELS_EACH = 8  # that the anchors are placed by
DISTANCES = (1, 2, 4)  # at which pixels count as touching
AT_ONCE = 512


@dataclass(frozen=True)
class Anchors:
    centres: np.ndarray  # (anchor, f)
    sizes: np.ndarray  # (anchor,) in pixels
    contacts: np.ndarray  # (anchor, anchor), symmetric: the number of pairs of their pixels that touch

    @classmethod
    def of(cls, sample: Mosaic, count: int, random: np.random.Generator) -> Self:
        """Up to `count` anchors: fewer if the sample has fewer distinct pixels."""
        rows = sample.rows
        some = rows[draw(len(rows), PIXELS_EACH * count, random)]
        starts = _distinct(some)
        if len(starts) < count:
            starts = _distinct(rows)
        centres = lloyd(some, starts[draw(len(starts), count, random)], rounds=1).centres
        owners = _owners(rows, centres)
        used, owners, sizes = np.unique(owners, return_inverse=True, return_counts=True)
        contacts = np.zeros(len(used) ** 2, np.float32)
        for first, second in map(sample.pairs, DISTANCES):
            contacts += np.bincount(owners[first] * len(used) + owners[second], minlength=contacts.size)
        contacts = contacts.reshape(len(used), -1)
        return cls(centres[used], np.float32(sizes), contacts + contacts.T)


def _distinct(rows: np.ndarray) -> np.ndarray:
    """One of each set of rows that differ by no more than rounding."""
    keys = np.round(rows * 1e3).astype(np.float64) @ np.random.default_rng(0).integers(1, 2**30, rows.shape[1])
    return rows[np.unique(keys, return_index=True)[1]]


def _owners(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    def part(start: int) -> list[np.ndarray]:
        return [nearest(rows[at : at + AT_ONCE], centres) for at in range(start, min(start + step, len(rows)), AT_ONCE)]

    step = 16 * AT_ONCE
    return np.concatenate([owners for group in run_all(part, range(0, len(rows), step)) for owners in group])
