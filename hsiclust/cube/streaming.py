"""Running a fitted model over a whole scene in bounded memory.

There are two stages. Each pixel's spectrum is projected to a few components as it is read, in the pieces that suit the
file. Tiles of components, with their halos, are then put together from those pieces, so no halo is read twice. Both
stages see windows that are fixed in pixel coordinates, whatever the file's layout.
"""

import uuid
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hsiclust.cube.blocks import Block, BlockReader
from hsiclust.cube.parallel import compute, current_client, one_blas_thread, worker_count
from hsiclust.cube.windows import CELL, Window, assemble, tiles

TILE = (256, 256)
PANEL = 4096  # wider scenes are taken in panels, so that memory does not grow with their width

Layers = dict[str, np.ndarray]
Project = Callable[[np.ndarray], np.ndarray]
Finish = Callable[[np.ndarray, np.ndarray, tuple[slice, slice]], Layers]


class Piece(NamedTuple):
    """A block after projection. Its (y, x, component) image is None if it has no valid pixel."""

    window: Window
    image: np.ndarray | None
    mask: np.ndarray

    @classmethod
    def of(cls, block: Block, project: Project) -> "Piece":
        return cls(block.window, project(block.values) if block.valid.any() else None, block.mask)


def put_together(window: Window, pieces: Sequence[Piece]) -> tuple[np.ndarray, np.ndarray]:
    """The image of a window and its valid pixels, from pieces of which at least one has an image."""
    images = [(piece.window, piece.image) for piece in pieces if piece.image is not None]
    image = assemble(window, images, np.zeros((*window.shape, images[0][1].shape[2]), np.float32))
    valid = assemble(window, ((piece.window, piece.mask == 0) for piece in pieces), np.zeros(window.shape, bool))
    return image, valid


class _Job(NamedTuple):
    reader: BlockReader
    project: Project
    finish: Finish
    halo: int


def stream(
    reader: BlockReader, project: Project, finish: Finish, halo: int
) -> Iterator[tuple[Window, np.ndarray, Layers]]:
    """Each tile with its mask and its layers. A tile without a valid pixel has no layers.

    Parameters
    ----------
    reader
        The scene's.
    project
        Takes (band, y, x) values, and gives (y, x, component) from each pixel alone.
    finish
        Takes a tile's components and valid pixels with their halo, and the slices of the tile itself.
    halo
        In pixels. It is cut at the scene's edges.
    """
    job, shape = _Job(reader, project, finish, halo), reader.shape
    on_cluster = current_client() is not None
    run = uuid.uuid4().hex  # a scheduler takes tasks of one name for the same task, even those of different users

    def key(stage: str, window: Window) -> tuple[Any, ...]:
        return f"{stage}-{run}", window.top, window.left

    batches = _batches(shape, worker_count() * (16 if on_cluster else 3))
    needs = [{tile: tiles(shape, reader.region, tile.grown(halo, shape)) for tile in batch} for batch in batches]
    held: dict[Any, Any] = {}
    for now, later in zip(needs, [*needs[1:], {}], strict=True):
        graph: dict[Any, Any] = {f"job-{run}": (partial(_given, job),)}
        for tile, regions in now.items():
            graph |= {key("read", region): (partial(_read, region), f"job-{run}") for region in regions}
            graph[key("tile", tile)] = (partial(_finish, tile), f"job-{run}", [key("read", own) for own in regions])
        graph |= {name: (partial(_given, pieces),) for name, pieces in held.items()}
        # Threads keep the rows between two batches. A cluster reads them again, which beats sending them to and fro.
        next_reads = {key("read", region) for regions in later.values() for region in regions}
        kept = [] if on_cluster else sorted(next_reads & graph.keys())
        results = compute(graph, [key("tile", tile) for tile in now] + kept)
        held = dict(zip(kept, results[len(now) :], strict=True))
        for tile, (mask, layers) in zip(now, results[: len(now)], strict=True):
            yield tile, mask, layers


def _batches(shape: tuple[int, int], least: int) -> Iterator[list[Window]]:
    """Whole rows of a panel's tiles, enough to keep the workers busy."""
    for panel in tiles(shape, (shape[0], PANEL)):
        every = tiles(shape, TILE, panel)
        across = -(-panel.width // TILE[1])
        size = -(-least // across) * across
        yield from (every[start : start + size] for start in range(0, len(every), size))


def _given(value: Any) -> Any:
    return value


def _read(region: Window, job: _Job) -> list[Piece]:
    with one_blas_thread():
        return [Piece.of(job.reader(cell), job.project) for cell in tiles(job.reader.shape, CELL, region)]


def _finish(tile: Window, job: _Job, regions: list[list[Piece]]) -> tuple[np.ndarray, Layers]:
    outer = tile.grown(job.halo, job.reader.shape)
    pieces = [piece for region in regions for piece in region if piece.window.touches(outer)]
    mask = assemble(tile, ((piece.window, piece.mask) for piece in pieces), np.empty(tile.shape, np.uint8))
    if mask.all():
        return mask, {}
    with one_blas_thread():
        return mask, job.finish(*put_together(outer, pieces), tile.within(outer))
