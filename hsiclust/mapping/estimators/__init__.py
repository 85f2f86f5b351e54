"""The fitted estimators that a saved model can hold. Their fields are part of the model format."""

from typing import Protocol

from hsiclust.cube.streaming import Layers
from hsiclust.features.extractors import Samples


class Estimator(Protocol):
    def predict(self, samples: Samples) -> Layers:
        """By name, an entry for each sample: its "labels" as an index from 0, and the "margin" by which that won."""
