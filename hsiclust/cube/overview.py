"""Small pictures of a scene of any size."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from hsiclust.cube.blocks import Block
from hsiclust.cube.masks import MANY_BANDS
from hsiclust.cube.scene import Scene
from hsiclust.cube.windows import CELL, Window, tiles

SIZE = 1000  # pixels on the longer side, at most
TRUE_COLOUR = (640.0, 550.0, 460.0)


def step_for(shape: tuple[int, ...], size: int = SIZE) -> int:
    """An overview shows every pixel whose row and column are multiples of this."""
    return -(-max(shape[-2:]) // size)


def thinned(layer: xr.DataArray, size: int = SIZE) -> np.ndarray:
    """The overview of a (y, x) layer."""
    step = step_for(layer.shape, size)
    return layer.variable[::step, ::step].values


def overview(scene: Scene, bands: Sequence[int], size: int = SIZE, window: Window | None = None) -> np.ndarray:
    """The (band, y, x) overview of a window or the whole scene, in some bands given by number. No data is NaN."""
    area = window or Window(0, 0, *scene.shape)
    step = step_for(area.shape, size)
    # A fill shows only among many bands, so some more are read than are drawn.
    shown = scene.bands.positions(bands)
    read = np.union1d(shown, np.linspace(0, len(scene.bands) - 1, MANY_BANDS).astype(int))
    reader, shown = scene.reader.take(read), np.searchsorted(read, shown)
    out = np.full((len(bands), *(-(-length // step) for length in area.shape)), np.nan, np.float32)

    def take(block: Block) -> None:
        corner = block.window.moved(-area.top, -area.left)[:2]
        rows, columns = (slice(-start % step, None, step) for start in corner)
        part = np.where(block.valid[rows, columns], block.values[shown, rows, columns], np.nan)
        top, left = (-(-start // step) for start in corner)
        out[:, top : top + part.shape[1], left : left + part.shape[2]] = part

    scene.each(take, [cell.overlap(area) for cell in tiles(scene.shape, CELL, area)], "Drawing", reader)
    return out


def composite_bands(scene: Scene) -> list[int]:
    """The numbers of the bands to show as red, green and blue: true colour where the scene has it."""
    numbers, centres = scene.bands.numbers, scene.bands.wavelengths
    if centres is not None:
        distance = np.abs(centres - np.array(TRUE_COLOUR)[:, None])
        if distance.min(1).max() < 70 and len(set(distance.argmin(1))) == 3:
            return numbers[distance.argmin(1)].tolist()
    shares = np.array([0.7, 0.25, 0.1] if len(numbers) >= MANY_BANDS else [0.99, 0.5, 0])  # of the way along the bands
    return numbers[(shares * len(numbers)).astype(int)].tolist()


def stretch(values: np.ndarray) -> np.ndarray:
    """Three (band, y, x) bands as a (y, x, 4) picture, each from its 2nd to its 98th percentile; no data is clear."""
    valid = np.isfinite(values).all(0)
    low, high = np.quantile(values[:, valid], [0.02, 0.98], axis=1)[..., None, None] if valid.any() else (0, 1)
    shades = np.clip((np.nan_to_num(values) - low) / np.maximum(high - low, 1e-30), 0, 1)
    return (np.dstack([*shades, valid]) * 255).round().astype(np.uint8)


def composite(scene: Scene, size: int = SIZE) -> np.ndarray:
    """The scene's colour composite, as a (y, x, 4) uint8 overview."""
    return stretch(overview(scene, composite_bands(scene), size))
