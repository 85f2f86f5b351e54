"""Deep dictionary learning with sparse subspace clustering (the thesis's 2.3.4), on draws of landmarks."""

from functools import partial

import numpy as np

from hsiclust.core.dictionary import DeepDictionary
from hsiclust.core.expression import local_expression
from hsiclust.mapping.clustering import spectral
from hsiclust.mapping.clustering.anchors import Anchors
from hsiclust.mapping.clustering.landmarks import Landmarks, standardised
from hsiclust.mapping.clustering.settings import Settings

ROUNDS = 2


def embed(anchors: Anchors, count: int, settings: Settings, random: np.random.Generator) -> np.ndarray:
    return spectral.joined_embedding(anchors, count, partial(express, settings=settings), random)


def express(landmarks: Landmarks, settings: Settings) -> spectral.Expressed:
    model = dictionaries(landmarks.rows, landmarks.weights, settings)
    term = local_expression(model.codes, spectral.CANDIDATES, mu=spectral.MU, weights=model.weights)
    for _ in range(ROUNDS):
        model.update(term if settings.joint else None)
        term = term.refit(model.codes)
    return spectral.Expressed(landmarks, term.dense(), model.codes)


def dictionaries(rows: np.ndarray, weights: np.ndarray, settings: Settings) -> DeepDictionary:
    """Patch features are redundant, and halve at each layer as in the thesis. The default ones narrow gently."""
    narrowing = 0.5 if settings.patch else 0.9
    widths = [
        max(round(rows.shape[1] * narrowing**layer), min(rows.shape[1], 4)) for layer in range(1, settings.layers + 1)
    ]
    return DeepDictionary(standardised(rows, weights).astype(np.float32), widths, weights / weights.mean())
