"""A sample summed up as anchors: small groups of like pixels, and the links between them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hsiclust.core.kmeans import nearest
from hsiclust.cube.parallel import run_all
from hsiclust.cube.sampling import draw
from hsiclust.mapping.clustering.links import Links

PIXELS = 50_000  # that the anchors are made of
AT_ONCE = 256  # pixels, so that their distances to the anchors stay in the cache


@dataclass(frozen=True)
class Anchors:
    centres: np.ndarray  # (anchor, feature)
    sizes: np.ndarray  # (anchor,) in pixels
    links: Links  # between anchors

    @classmethod
    def of(cls, vectors: np.ndarray, links: Links, count: int, kept: np.ndarray) -> Self:
        """The `kept` pixels grouped around `count` of them, or fewer if fewer differ. The seed plays no part."""
        random, places = np.random.default_rng(0), np.flatnonzero(kept)
        rows = vectors[places[draw(len(places), PIXELS, random)]]
        distinct = _distinct(rows)
        starts = rows[distinct[draw(len(distinct), count, random)]]
        _, owners, sizes = np.unique(_owners(rows, starts), return_inverse=True, return_counts=True)
        centres = np.column_stack([np.bincount(owners, column) / sizes for column in rows.T]).astype(np.float32)

        both_kept = kept[links.pairs].all(0)
        ends, pairs = np.unique(links.pairs[:, both_kept], return_inverse=True)
        pairs = _owners(vectors[ends], centres)[pairs.reshape(2, -1)]
        return cls(centres, sizes.astype(np.float32), Links(pairs, links.weights[both_kept], links.trust))


def _distinct(rows: np.ndarray) -> np.ndarray:
    """The place of one from each set of rows that differ by no more than rounding."""
    keys = np.round(rows * 1e3).astype(np.float64) @ np.random.default_rng(0).integers(1, 2**30, rows.shape[1])
    return np.sort(np.unique(keys, return_index=True)[1])


def _owners(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    def find(part: np.ndarray) -> np.ndarray:
        return np.concatenate([nearest(few, centres) for few in np.array_split(part, len(part) // AT_ONCE + 1)])

    return np.concatenate(run_all(find, np.array_split(rows, len(rows) // 8192 + 1)))
