"""K-means on the features as they are."""

import numpy as np

from hsiclust.mapping.clustering.anchors import Anchors
from hsiclust.mapping.clustering.settings import Settings


def embed(anchors: Anchors, count: int, settings: Settings, random: np.random.Generator) -> np.ndarray:
    return anchors.centres
