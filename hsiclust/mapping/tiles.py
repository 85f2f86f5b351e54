"""Mapping a scene: a model turns each tile into named layers, and they are gathered in stores."""

from dataclasses import dataclass

import numpy as np

from hsiclust.cube.scene import Scene
from hsiclust.cube.streaming import Layers, stream
from hsiclust.features.extractors import Features
from hsiclust.features.novelty import Novelty
from hsiclust.mapping.estimators import Estimator
from hsiclust.mapping.store import LayerStore, blank
from hsiclust.progress import task


@dataclass(frozen=True)
class MappedScene:
    layers: dict[str, LayerStore]  # "labels" holds the estimator's indexes, but from 1, and then Unknown
    counts: np.ndarray  # of the pixels with each index
    unknown: int
    masked: dict[str, int]  # the pixels that were left out, by reason


@dataclass(frozen=True)
class Mapper:
    """All that a worker needs of a model."""

    features: Features
    estimator: Estimator
    novelty: Novelty
    label_count: int
    marks_unknown: bool

    def __call__(self, image: np.ndarray, valid: np.ndarray, inner: tuple[slice, slice]) -> Layers:
        """The layers of the part `inner` of a projected image. The rest of the image is the halo."""
        wanted = valid[inner]
        places = np.arange(valid.size).reshape(valid.shape)[inner][wanted]
        found = self.estimator.predict(self.features.extract(image, valid, places))
        found["labels"] += 1
        found["novelty"] = self.novelty(image.reshape(valid.size, -1).take(places, 0))
        if self.marks_unknown:
            found["labels"][found["novelty"] > 1] = self.label_count + 1
        layers = {name: blank((*wanted.shape, *values.shape[1:]), values.dtype) for name, values in found.items()}
        for name, values in found.items():
            layers[name][wanted] = values
        return layers


def map_scene(scene: Scene, mapper: Mapper) -> MappedScene:
    reasons, stores = scene.reader.reasons, dict[str, LayerStore]()
    counts, masked = np.zeros(mapper.label_count + 2, np.int64), np.zeros(len(reasons) + 1, np.int64)
    scene.release_sample()
    tiles = stream(scene.reader, mapper.features.projection, mapper, mapper.features.halo)
    with task("Mapping", scene.shape[0] * scene.shape[1]) as advance:
        for tile, mask, layers in tiles:
            for name, values in layers.items():
                if name not in stores:
                    stores[name] = LayerStore((*scene.shape, *values.shape[2:]), values.dtype)
                stores[name].put(tile, values)
            if layers:
                counts += np.bincount(layers["labels"].ravel(), minlength=len(counts))
            masked += np.bincount(mask[mask > 0], minlength=len(masked))
            advance(tile.height * tile.width)
    left_out = {reason: count for reason, count in zip(reasons, masked[1:].tolist(), strict=True) if count}
    return MappedScene(stores, counts[1:-1], int(counts[-1]), left_out)
