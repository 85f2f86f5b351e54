"""What a model keeps of the scenes that it was fitted on, to judge other scenes by."""

from collections.abc import Sequence

import numpy as np

from hsiclust.cube.blocks import Block
from hsiclust.cube.sampling import draw, draw_spectra
from hsiclust.features.extractors import Features
from hsiclust.features.novelty import Novelty
from hsiclust.mapping.estimators import Estimator

REFERENCE_SPECTRA = 2000
NOVELTY_PIXELS = 6000


def reference_spectra(sample: Sequence[Block]) -> np.ndarray:
    return np.ascontiguousarray(draw_spectra(sample, REFERENCE_SPECTRA, np.random.default_rng(0)))


def novelty_of_classes(spectra: np.ndarray, features: Features, taught: np.ndarray, classes: np.ndarray) -> Novelty:
    """Known are the common materials among some (pixel, band) spectra, and the components of each training class."""
    novelty = Novelty.of_common(features.projection(spectra.T))
    for index in np.unique(classes):
        novelty = novelty.knowing(taught[classes == index])
    return novelty


def novelty_of_clusters(sample: Sequence[Block], features: Features, estimator: Estimator) -> Novelty:
    """Known are the sample's common materials, and any rare one that has a cluster to itself."""
    random = np.random.default_rng(0)
    rows = np.concatenate([features.projection(block.values)[block.valid] for block in sample])
    usual = rows[draw(len(rows), NOVELTY_PIXELS, random)]
    novelty = Novelty.of_common(usual)
    is_strange = novelty(rows) > 1 / 2
    if not is_strange.any():
        return novelty
    strange = rows[is_strange][draw(int(is_strange.sum()), NOVELTY_PIXELS, random)]
    usual = usual[novelty(usual) <= 1 / 2]
    labels = labels_without_context(np.vstack([strange, usual]), features, estimator)
    strange_labels, usual_labels = np.split(labels, [len(strange)])
    for label in np.unique(strange_labels):
        strange_pixels = np.mean(strange_labels == label) * is_strange.sum()
        if strange_pixels > np.mean(usual_labels == label) * len(rows):
            novelty = novelty.knowing(strange[strange_labels == label])
    return novelty


def labels_without_context(rows: np.ndarray, features: Features, estimator: Estimator) -> np.ndarray:
    """The estimator's index for each (pixel, component) row, as if the pixel had no neighbours."""
    spacing = 2 if features.halo > 4 else features.halo + 1  # a gap stops a mean, but a window looks across it
    image = np.zeros((1, spacing * len(rows), rows.shape[1]), np.float32)
    valid = np.zeros(image.shape[:2], bool)
    image[0, ::spacing], valid[0, ::spacing] = rows, True
    return estimator.predict(features.extract(image, valid, np.flatnonzero(valid)))["labels"]
