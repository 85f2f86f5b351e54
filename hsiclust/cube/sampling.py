"""The bounded sample of a scene on which everything is fitted, and draws of pixels from it."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TypeVar

import numpy as np

from hsiclust.cube.blocks import Block, BlockReader
from hsiclust.cube.parallel import run_all
from hsiclust.cube.windows import Window, tiles
from hsiclust.progress import task

Result = TypeVar("Result")
BLOCK = (32, 64)
SAMPLE_VALUES = 32_000_000
FEWEST_BLOCKS, MOST_BLOCKS = 32, 128
_PLASTIC_STEPS = (0.7548776662466927, 0.5698402909980532)  # steps that fill a square evenly at any length


def in_file_order(
    function: Callable[[Window], Result], windows: Sequence[Window], region: tuple[int, int], what: str
) -> list[Result]:
    """`function` of each window. The windows of one region go to one thread, so that its chunk is decoded once."""

    def region_of(window: Window) -> tuple[int, int]:
        return window.top // region[0], window.left // region[1]

    def run(group: list[Window]) -> dict[Window, Result]:
        results = {window: function(window) for window in group}
        advance(len(group))
        return results

    groups = [list(group) for _, group in groupby(sorted(windows, key=region_of), region_of)]
    found: dict[Window, Result] = {}
    with task(what, len(windows)) as advance:
        for results in run_all(run, groups):
            found |= results
    return [found[window] for window in windows]


def spread_blocks(shape: tuple[int, int], count: int) -> list[Window]:
    """`count` distinct blocks, in an order of which every beginning is spread evenly over the scene."""
    rows, columns = (-(-length // size) for length, size in zip(shape, BLOCK, strict=True))
    if 2 * count >= rows * columns:
        first = spread_blocks(shape, (rows * columns - 1) // 2) if rows * columns > 2 else []
        every = tiles(shape, BLOCK)
        blocks = first + [every[n] for n in np.random.default_rng(0).permutation(len(every))]
    else:
        shares = (0.5 + np.arange(4 * count)[:, None] * _PLASTIC_STEPS) % 1
        corners = (shares * [rows, columns]).astype(int) * BLOCK
        blocks = [Window(top, left, *BLOCK).overlap(Window(0, 0, *shape)) for top, left in corners.tolist()]
    return list(dict.fromkeys(blocks))[:count]


def read_sample(reader: BlockReader, band_count: int) -> list[tuple[Window, np.ndarray]]:
    """Windows and their values: the whole of a small scene, else blocks that hold data.

    They depend on pixel coordinates alone, and on the `band_count` of the file, so a subset has its scene's sample.
    """
    height, width = reader.shape
    block_pixels = BLOCK[0] * BLOCK[1]
    wanted = int(np.clip(SAMPLE_VALUES // (band_count * block_pixels), FEWEST_BLOCKS, MOST_BLOCKS))
    if height * width <= wanted * block_pixels:
        whole = Window(0, 0, height, width)
        return [(whole, reader.values(whole))]

    def read(window: Window) -> np.ndarray | None:
        if reader.given_mask(window).all():
            return None
        values = reader.values(window)
        return values if has_data(reader, window, values).any() else None

    sample: list[tuple[Window, np.ndarray]] = []
    tried: set[Window] = set()
    count = wanted
    while len(sample) < 0.75 * wanted:
        fresh = [window for window in spread_blocks(reader.shape, count) if window not in tried]
        if not fresh:
            break
        tried.update(fresh)
        found = zip(fresh, in_file_order(read, fresh, reader.region, "Sampling"), strict=True)
        sample += [(window, values) for window, values in found if values is not None]
        count = int(count * min(wanted / max(len(sample), 1), 6))
    return sample[:wanted]


def has_data(reader: BlockReader, window: Window, values: np.ndarray) -> np.ndarray:
    """Which pixels have a reading in some band, and are neither masked nor a fill."""
    present = np.isfinite(values[len(values) // 2])
    if not present.all():
        present = np.isfinite(values).any(0)
    return present & (reader.given_mask(window) == 0) & ~reader.fill(values)


def draw(total: int, count: int, random: np.random.Generator) -> np.ndarray:
    """Up to `count` distinct places among `total`, ascending."""
    return np.arange(total) if total <= count else np.sort(random.choice(total, count, replace=False))


def neighbour_pairs(valid: np.ndarray, distance: int = 1) -> np.ndarray:
    """The (2, pair) flat places of the valid pixels that lie this far apart in a column or in a row."""
    places = np.arange(valid.size, dtype=np.int32).reshape(valid.shape)
    down = places[:-distance][valid[:-distance] & valid[distance:]]
    across = places[:, :-distance][valid[:, :-distance] & valid[:, distance:]]
    return np.hstack([[down, down + distance * valid.shape[1]], [across, across + distance]])


def draw_spectra(blocks: Sequence[Block], count: int, random: np.random.Generator) -> np.ndarray:
    """Up to `count` valid (pixel, band) spectra, drawn without replacement and given in reading order."""
    return _draw_from(blocks, [np.flatnonzero(block.valid)[None] for block in blocks], count, random)[0]


def draw_neighbours(blocks: Sequence[Block], count: int, random: np.random.Generator) -> np.ndarray:
    """The (2, pair, band) spectra of up to `count` pairs of adjacent valid pixels."""
    return _draw_from(blocks, [neighbour_pairs(block.valid) for block in blocks], count, random)


def _draw_from(
    blocks: Sequence[Block], places: list[np.ndarray], count: int, random: np.random.Generator
) -> np.ndarray:
    """`places` holds each block's candidates, as (member, candidate) flat places."""
    starts = np.cumsum([0, *(own.shape[1] for own in places)])
    drawn = draw(starts[-1], count, random)
    parts = np.split(drawn, np.searchsorted(drawn, starts[1:-1]))
    spectra = [
        block.values.reshape(len(block.values), -1).take(own[:, part - start], axis=1)
        for block, own, part, start in zip(blocks, places, parts, starts[:-1], strict=True)
    ]
    return np.concatenate(spectra, axis=-1).transpose(1, 2, 0)
