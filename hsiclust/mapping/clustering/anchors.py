"""A sample summed up as anchors: small groups of like pixels, and how often they touch in the scene."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hsiclust.core.kmeans import nearest
from hsiclust.cube.parallel import run_all
from hsiclust.cube.sampling import draw
from hsiclust.mapping.clustering.sample import SampleImage

DISTANCES = (1, 2, 4)  # at which pixels count as touching
MOST_CONTACTS = 200_000
AT_ONCE = 256  # pixels, so that their distances to the anchors stay in the cache


@dataclass(frozen=True)
class Anchors:
    centres: np.ndarray  # (anchor, f)
    sizes: np.ndarray  # (anchor,) in pixels
    contacts: np.ndarray  # (2, pair): the anchors of pixels that touch

    @classmethod
    def of(cls, sample: SampleImage, count: int, random: np.random.Generator) -> Self:
        """The pixels grouped around `count` random ones, or fewer if the sample has fewer distinct pixels."""
        rows = sample.rows
        starts = _distinct(rows)
        seeds = rows[starts[draw(len(starts), count, random)]]
        _, owners, sizes = np.unique(_owners(rows, seeds), return_inverse=True, return_counts=True)
        centres = np.column_stack([np.bincount(owners, column) / sizes for column in rows.T])
        pairs = np.hstack([sample.pairs(distance) for distance in DISTANCES])
        return cls(
            centres.astype(np.float32),
            sizes.astype(np.float32),
            owners[pairs[:, draw(pairs.shape[1], MOST_CONTACTS, random)]],
        )


def _distinct(rows: np.ndarray) -> np.ndarray:
    """The place of one from each set of rows that differ by no more than rounding."""
    keys = np.round(rows * 1e3).astype(np.float64) @ np.random.default_rng(0).integers(1, 2**30, rows.shape[1])
    return np.sort(np.unique(keys, return_index=True)[1])


def _owners(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    def find(part: np.ndarray) -> np.ndarray:
        return np.concatenate([nearest(part[at : at + AT_ONCE], centres) for at in range(0, len(part), AT_ONCE)])

    return np.concatenate(run_all(find, np.array_split(rows, len(rows) // 8192 + 1)))
