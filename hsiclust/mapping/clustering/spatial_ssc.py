"""Sparse subspace clustering with spatial links: the default method.

Each landmark x is expressed by a few of its nearest others, which gives the graph. Its code z minimises

    sum_i w_i |z_i - x_i|^2  +  gamma sum_(i<j) L_ij |z_i - z_j|^2

where w holds the landmarks' weights and L their links. That shrinks a gradient within one surface, and leaves the gap
between two surfaces as it is.
"""

import numpy as np

from hsiclust.core.expression import local_expression
from hsiclust.core.kmeans import squared_distances
from hsiclust.mapping.clustering import spectral
from hsiclust.mapping.clustering.anchors import Anchors
from hsiclust.mapping.clustering.landmarks import Landmarks
from hsiclust.mapping.clustering.settings import Settings

GAMMA = 2000.0
LINK_RANGE = 0.33  # the squared distance between two landmarks, in variances, at which their links count 1/e


def embed(anchors: Anchors, count: int, settings: Settings, random: np.random.Generator) -> np.ndarray:
    return spectral.joined_embedding(anchors, count, express, random)


def express(landmarks: Landmarks) -> spectral.Expressed:
    rows, weights = landmarks.rows, landmarks.weights
    # One cover can shade into a quite different one, so links between unlike landmarks count for little.
    links = landmarks.links * np.exp(-squared_distances(rows, rows) / LINK_RANGE)
    laplacian = np.diag(links.sum(1)) - links
    codes = np.linalg.solve(np.diag(weights) + GAMMA * laplacian, weights[:, None] * rows)
    return spectral.Expressed(landmarks, local_expression(rows, spectral.CANDIDATES).dense(), codes)
