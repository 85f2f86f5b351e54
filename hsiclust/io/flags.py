"""A product's own flags for cloud, cirrus and shadow."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hsiclust.cube.lazy import ChunkCache
from hsiclust.cube.windows import Window
from hsiclust.errors import HsiclustError
from hsiclust.io.source import CLOUD_REASONS, Source


class Flag(NamedTuple):
    """Where a band of a quality layer has one of some values, or else one of some bits."""

    reason: str  # one of CLOUD_REASONS
    band: int = 0  # from 0
    values: Sequence[int] = (1,)
    bits: int = 0


@dataclass(eq=False)
class CloudFlags:
    """Gives a window's pixels 0, or the place from 1 of their first reason in `CLOUD_REASONS`."""

    layers: Sequence[tuple[Source, Sequence[Flag]]]
    chunk: tuple[int, int]  # the scene's, in whose order the windows are asked for

    def __call__(self, window: Window) -> np.ndarray:
        return self._chunks(np.zeros(1, int), window)[0]

    @cached_property
    def _chunks(self) -> ChunkCache:
        return ChunkCache(self._read, self.layers[0][0].grid.shape, self.chunk)

    def _read(self, _: np.ndarray, window: Window) -> np.ndarray:
        flagged = np.zeros((len(CLOUD_REASONS), *window.shape), bool)
        for layer, flags in self.layers:
            bands = sorted({flag.band for flag in flags})
            stored = dict(zip(bands, layer.read(bands, window), strict=True))
            for flag in flags:
                values = stored[flag.band]
                found = values.astype(np.int64) & flag.bits != 0 if flag.bits else np.isin(values, flag.values)
                flagged[CLOUD_REASONS.index(flag.reason)] |= found
        return np.select(list(flagged), range(1, len(flagged) + 1)).astype(np.uint8)[None]


def add_flags(scene: Source, layers: Sequence[tuple[Source, Sequence[Flag]]]) -> None:
    """Give a scene the flags of these quality layers, which must be on its grid."""
    layers = [(layer, flags) for layer, flags in layers if flags]
    for layer, flags in layers:
        moved = layer.grid.georeferenced and not (~scene.grid.transform @ layer.grid.transform).almost_equals(
            ~scene.grid.transform @ scene.grid.transform, 0.01
        )
        if moved or layer.grid.shape != scene.grid.shape or max(flag.band for flag in flags) >= len(layer.bands):
            raise HsiclustError(
                f"The cloud flags in {layer.name} do not fit the scene. Download both again, or give --keep-clouds."
            )
        scene.files += tuple(file for file in layer.files if file not in scene.files)
    scene.clouds = CloudFlags(layers, scene.chunk) if layers else None
