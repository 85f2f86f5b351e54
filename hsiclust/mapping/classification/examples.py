"""Choosing a bounded number of labelled pixels, and reading their features from a scene of any size."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from hsiclust.cube.blocks import Block, BlockReader
from hsiclust.cube.parallel import run_all
from hsiclust.cube.scene import Scene
from hsiclust.cube.streaming import TILE, Piece, put_together
from hsiclust.cube.windows import CELL, Window, tiles
from hsiclust.features.extractors import Features
from hsiclust.labels.pixels import LabelledPixels, labelled_pixels

FIRST_PIXELS = 10  # of each class, which are taken before any class gets more
TILES_AT_ONCE = 8
READING = "Reading the labelled pixels"


@dataclass(frozen=True)
class Examples:
    """Labelled pixels with their features at every scale."""

    windows: np.ndarray  # (n, members, features), the pixel itself first; NaN for a member without data
    classes: np.ndarray  # (n,) from 0
    groups: np.ndarray  # (n,): validation leaves out a pixel's whole group

    def __len__(self) -> int:
        return len(self.classes)

    def take(self, which: Any) -> "Examples":
        return Examples(self.windows[which], self.classes[which], self.groups[which])


def ranks(keys: np.ndarray) -> np.ndarray:
    """How many earlier items have the same key as each."""
    order = np.argsort(keys, kind="stable")
    found = np.empty(len(keys), np.intp)
    found[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return found


def fair_order(classes: np.ndarray, groups: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """An order of the pixels of which any beginning is a fair sample.

    Every class's first few pixels come before all others. From there on, classes share in proportion to the root of
    their size, and so do the groups within a class: large ones vary more, but must not crowd out the small.
    """
    order = random.permutation(len(classes))
    for keys, first in (groups, 1), (classes, FIRST_PIXELS):
        turn = ranks(keys[order]) - first
        sizes = np.bincount(keys)[keys[order]]
        priority = np.where(turn < 0, turn, turn / np.sqrt(sizes))
        order = order[np.argsort(priority, kind="stable")]
    return order


def labelled_data(scene: Scene, layer: xr.DataArray) -> LabelledPixels:
    """The pixels of a label layer at which the scene has data."""
    pixels = labelled_pixels(layer)
    return pixels.take(pick(scene, pixels, lambda block: block.valid))


def pick(scene: Scene, pixels: LabelledPixels, take: Callable[[Block], np.ndarray]) -> np.ndarray:
    """For each pixel, its entry in the (y, x, ...) array that `take` makes of a block."""
    boxes = _boxes(pixels, CELL)

    def visit(block: Block) -> np.ndarray:
        return take(block)[_places(pixels, boxes[block.window], block.window)]

    return _in_order(scene.each(visit, list(boxes), READING), boxes)


def read_windows(
    scene: Scene, features: Features, pixels: LabelledPixels, reader: BlockReader | None = None
) -> np.ndarray:
    """`Examples.windows` for pixels with data: just what a map's tiles give them. `reader` is for fewer bands."""
    boxes, halo = _boxes(pixels, TILE), features.halo

    def describe(pieces: list[Piece], box: Window) -> np.ndarray:
        outer = box.grown(halo, scene.shape)
        image, valid = put_together(outer, pieces)
        places = np.ravel_multi_index(_places(pixels, boxes[box], outer), outer.shape)
        vectors, windows = features.extract(image, valid, places)
        return vectors[:, None] if windows is None else np.where(windows[..., None] < 0, np.nan, vectors[windows])

    project = partial(Piece.of, project=features.projection)
    found = []
    for start in range(0, len(boxes), TILES_AT_ONCE):
        batch, needed = list(boxes)[start : start + TILES_AT_ONCE], defaultdict(list)
        for outer in (box.grown(halo, scene.shape) for box in batch):
            for cell in tiles(scene.shape, CELL, outer):
                needed[cell].append(cell.overlap(outer))
        pieces = scene.each(project, [Window.around(parts) for parts in needed.values()], READING, reader)
        found += run_all(partial(describe, pieces), batch)
    return _in_order(found, boxes)


def _boxes(pixels: LabelledPixels, size: tuple[int, int]) -> dict[Window, np.ndarray]:
    """The pixels in each tile of this size, by the box around them."""
    keys = (pixels.rows.astype(np.int64) // size[0] << 32) + pixels.columns // size[1]
    order, boxes = np.argsort(keys, kind="stable"), {}
    for members in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
        rows, columns = pixels.rows[members], pixels.columns[members]
        box = Window.between(int(rows.min()), int(columns.min()), int(rows.max()) + 1, int(columns.max()) + 1)
        boxes[box] = members
    return boxes


def _places(pixels: LabelledPixels, members: np.ndarray, window: Window) -> tuple[np.ndarray, np.ndarray]:
    return pixels.rows[members] - window.top, pixels.columns[members] - window.left


def _in_order(results: list[np.ndarray], boxes: dict[Window, np.ndarray]) -> np.ndarray:
    return np.concatenate(results)[np.argsort(np.concatenate(list(boxes.values())))]
