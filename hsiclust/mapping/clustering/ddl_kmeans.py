"""Deep dictionary learning under the k-means term (DDLK), on the anchors."""

import numpy as np

from hsiclust.core.kmeans import KMeansTerm, kmeans
from hsiclust.mapping.clustering.anchors import Anchors
from hsiclust.mapping.clustering.ddl_ssc import ROUNDS, dictionaries
from hsiclust.mapping.clustering.settings import Settings


def embed(anchors: Anchors, count: int, settings: Settings, random: np.random.Generator) -> np.ndarray:
    """The anchors' codes."""
    weights = anchors.sizes / anchors.sizes.mean()
    model = dictionaries(anchors.centres, weights, settings)
    term = KMeansTerm(kmeans(model.codes, count, random, weights, 3).labels, count, 1.0, weights)
    for _ in range(ROUNDS):
        model.update(term if settings.joint else None)
        term = term.refit(model.forward(model.samples))
    return model.forward(model.samples)
