"""The labelled pixels that lie on the data of one scene or of several."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import xarray as xr

from hsiclust.cube.grid import Grid
from hsiclust.features.extractors import Features
from hsiclust.labels.pixels import LabelledPixels, labelled_pixels
from hsiclust.mapping.adapting import in_light
from hsiclust.mapping.classification.examples import pick, read_windows
from hsiclust.mapping.footprints import look_up
from hsiclust.mapping.joint import JointScenes


@dataclass(frozen=True)
class Training:
    """Each labelled pixel is read once, from the first scene that has data there."""

    joined: JointScenes
    pixels: LabelledPixels  # on the grid of the labels
    owners: np.ndarray  # each one's scene
    in_scene: LabelledPixels  # on that scene's grid

    @classmethod
    def of(cls, joined: JointScenes, layer: xr.DataArray, grid: Grid) -> Self:
        pixels = labelled_pixels(layer)
        if len(joined.scenes) == 1:
            pixels = pixels.take(pick(joined.scenes[0], pixels, lambda block: block.valid))
            return cls(joined, pixels, np.zeros(len(pixels), np.int8), pixels)
        owners, rows, columns = np.full((3, len(pixels)), -1, np.int32)
        for number, scene in enumerate(joined.scenes):
            free = np.flatnonzero(owners < 0)
            found = look_up(pixels.rows[free], pixels.columns[free], grid, scene.grid)
            if found.inside.any():
                free = free[found.inside]
                rows[free], columns[free] = found.rows, found.columns
                here = replace(pixels.take(free), rows=found.rows, columns=found.columns)
                owners[free[pick(scene, here, lambda block: block.valid)]] = number
        kept = owners >= 0
        return cls(joined, pixels.take(kept), owners[kept], replace(pixels, rows=rows, columns=columns).take(kept))

    def read_windows(self, features: Features, places: np.ndarray) -> np.ndarray:
        """`Examples.windows` for the pixels at these places, all in the first scene's light."""
        owners, parts = self.owners[places], []
        for number in np.unique(owners):
            scene, light = self.joined.scenes[number], self.joined.lights[number]
            parts.append(read_windows(scene, in_light(features, light), self.in_scene.take(places[owners == number])))
        return np.concatenate(parts)[np.argsort(np.argsort(owners, kind="stable"))]
