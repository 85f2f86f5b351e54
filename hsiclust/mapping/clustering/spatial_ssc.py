"""Sparse subspace clustering with spatial links: the default method.

Each landmark x, of weight w, is expressed by a few of its nearest others, with coefficients C. The codes z minimise

    sum_i w_i |z_i - x_i|^2  +  t gamma sum_(i<j) L_ij |z_i - z_j|^2  +  (1 - t) mu sum_i w_i |z_i - (C Z)_i|^2

The second term, over the links L, shrinks a gradient within one surface, and leaves the gap between two surfaces as it
is. The third draws scatter onto each material's own shape. It takes over as the trust t in the links falls.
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
    rows, weights, trust = landmarks.rows, landmarks.weights, landmarks.trust
    # One cover can shade into a quite different one, so links between unlike landmarks count for little.
    links = landmarks.links * np.exp(-squared_distances(rows, rows) / LINK_RANGE)
    link_term = GAMMA * (np.diag(links.sum(1)) - links)
    coefficients = local_expression(rows, spectral.CANDIDATES).dense()
    residuals = np.eye(len(rows)) - coefficients
    expression_term = spectral.MU * (residuals.T * weights) @ residuals
    system = np.diag(weights) + trust * link_term + (1 - trust) * expression_term
    return spectral.Expressed(landmarks, coefficients, np.linalg.solve(system, weights[:, None] * rows))
