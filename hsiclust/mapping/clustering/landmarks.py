"""Landmarks: a random grouping of the anchors, coarse enough for dense matrices."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hsiclust.core.kmeans import cluster_means, lloyd
from hsiclust.cube.sampling import draw
from hsiclust.mapping.clustering.anchors import Anchors

LANDMARKS = 224
ANCHORS_EACH = 6


def landmark_count(clusters: int) -> int:
    return max(LANDMARKS, 2 * clusters)


def anchor_count(clusters: int) -> int:
    return ANCHORS_EACH * landmark_count(clusters)


@dataclass(frozen=True)
class Landmarks:
    owners: np.ndarray  # (anchor,): its landmark
    rows: np.ndarray  # (landmark, feature), standardised
    weights: np.ndarray  # (landmark,): its share of the pixels
    links: np.ndarray  # (landmark, landmark): the summed weights of their pixels' links, half on each side
    trust: float  # in the links

    @classmethod
    def draw(cls, anchors: Anchors, count: int, random: np.random.Generator) -> Self:
        starts = anchors.centres[draw(len(anchors.sizes), count, random)]
        used, owners = np.unique(lloyd(anchors.centres, starts, anchors.sizes, 2).labels, return_inverse=True)
        means, sizes = cluster_means(anchors.centres, owners, len(used), anchors.sizes)
        weights = sizes.astype(np.float64) / sizes.sum()
        first, second = owners[anchors.links.pairs]
        links = np.bincount(first * len(used) + second, anchors.links.weights, len(used) ** 2).reshape(len(used), -1)
        return cls(owners, standardised(means, weights), weights, (links + links.T) / 2, anchors.links.trust)


def standardised(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Rows that are centred, with a total variance of 1."""
    centred = rows - np.average(rows, 0, weights)
    return centred / np.sqrt(np.average(np.square(centred).sum(1), weights=weights) + 1e-30)
