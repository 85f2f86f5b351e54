"""The bounded sample of a scene on which everything is fitted. It depends on pixel coordinates alone."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TypeVar

import numpy as np

from hsiclust.cube.grid import Window, tiles
from hsiclust.cube.parallel import run_all
from hsiclust.cube.view import View
from hsiclust.progress import task

Result = TypeVar("Result")
BLOCK = (32, 64)
SAMPLE_VALUES = 32_000_000
FEWEST_BLOCKS, MOST_BLOCKS = 32, 128


def in_file_order(
    view: View,
    cell: tuple[int, int],
    windows: Sequence[Window],
    work: Callable[[list[Window]], list[Result]],
    what: str,
) -> list[Result]:
    """One result a window. `work` takes, on threads, the groups of windows that are best read together."""
    rows, columns = view.region(cell)

    def region(window: Window) -> tuple[int, int]:
        return window.top // rows, window.left // columns

    def run(group: list[Window]) -> list[tuple[Window, Result]]:
        results = list(zip(group, work(group), strict=True))
        advance(len(group))
        return results

    with task(what, len(windows)) as advance:
        groups = run_all(run, [list(group) for _, group in groupby(sorted(windows, key=region), region)])
    found = {window: result for group in groups for window, result in group}
    return [found[window] for window in windows]


def spread_blocks(shape: tuple[int, int], count: int) -> list[Window]:
    """`count` distinct blocks, in an order of which every beginning is spread evenly over the scene."""
    rows, columns = (-(-length // size) for length, size in zip(shape, BLOCK, strict=True))
    if 2 * count >= rows * columns:
        first = spread_blocks(shape, (rows * columns - 1) // 2) if rows * columns > 2 else []
        rest = tiles(shape, BLOCK)
        return list(dict.fromkeys(first + [rest[n] for n in np.random.default_rng(0).permutation(len(rest))]))[:count]
    steps = np.arange(4 * count)[:, None] * [0.7548776662466927, 0.5698402909980532]  # the plastic number's sequence
    places = ((0.5 + steps) % 1 * [rows, columns]).astype(int) * BLOCK
    whole = Window(0, 0, *shape)
    return list(dict.fromkeys(Window(top, left, *BLOCK).overlap(whole) for top, left in places.tolist()))[:count]


def draw_sample(view: View, has_data: Callable[[np.ndarray], np.ndarray]) -> list[tuple[Window, np.ndarray]]:
    """Windows with the values of all of the source's bands: the whole of a small scene, else blocks that hold data."""
    shape, bands = view.area.shape, np.arange(len(view.source.bands))
    wanted = int(np.clip(SAMPLE_VALUES // (len(bands) * BLOCK[0] * BLOCK[1]), FEWEST_BLOCKS, MOST_BLOCKS))
    if shape[0] * shape[1] <= wanted * BLOCK[0] * BLOCK[1]:
        return [(Window(0, 0, *shape), view(bands, Window(0, 0, *shape)))]

    def read(group: list[Window]) -> list[np.ndarray | None]:
        return [values if has_data(values).any() else None for values in view.read_each(bands, group)]

    sample: list[tuple[Window, np.ndarray]] = []
    tried: set[Window] = set()
    count = wanted
    while len(sample) < 0.75 * wanted and (fresh := [w for w in spread_blocks(shape, count) if w not in tried]):
        tried.update(fresh)
        found = zip(fresh, in_file_order(view, BLOCK, fresh, read, "Sampling"), strict=True)
        sample += [(window, values) for window, values in found if values is not None]
        count = int(count * min(wanted / max(len(sample), 1), 6))
    return sample[:wanted]
