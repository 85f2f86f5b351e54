"""Running a fitted model over a whole scene in bounded memory.

There are two stages. Each pixel's spectrum is reduced to a few features as it is read, in the pieces that suit the
file. Tiles of features, with their halos, are then put together from those pieces, so no halo is read or decoded twice.
Both stages see windows that are fixed in pixel coordinates, whatever the file's layout.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hsiclust.cube.grid import Window, paste, tiles
from hsiclust.cube.masks import BlockReader
from hsiclust.cube.parallel import cluster_client, compute, one_blas_thread, thread_count
from hsiclust.cube.scene import CELL

TILE = (256, 256)
PANEL = 4096  # wider scenes are taken in panels, so that memory does not grow with their width

Project = Callable[[np.ndarray, np.ndarray], np.ndarray]
Finish = Callable[[np.ndarray, np.ndarray, tuple[slice, slice]], Any]


class Job(NamedTuple):
    reader: BlockReader
    project: Project
    finish: Finish
    halo: int


class Piece(NamedTuple):
    window: Window
    features: np.ndarray
    valid: np.ndarray


def stream(
    reader: BlockReader, project: Project, finish: Finish, halo: int
) -> Iterator[tuple[Window, tuple[np.ndarray, Any] | None]]:
    """Each tile, with its valid pixels and its result, or with None if it has no data.

    Args:
        reader: the scene's.
        project: takes (band, y, x) values and their mask, and gives (y, x, feature) from each pixel alone.
        finish: takes a tile's features and mask with their halo, and the slices of the tile itself.
        halo: in pixels, cut at the scene's edges.
    """
    job, shape, region = Job(reader, project, finish, halo), reader.view.area.shape, reader.view.region(CELL)
    client = cluster_client()
    workers = sum(client.nthreads().values()) if client else thread_count()
    batches = list(_batches(shape, 16 * workers if client else 3 * workers))
    needs = [{tile: tiles(shape, region, tile.grown(halo, shape)) for tile in batch} for batch in batches]
    held: dict[str, Any] = {}
    for now, later in zip(needs, [*needs[1:], {}], strict=True):
        graph: dict[str, Any] = {"job": (partial(_given, job),)}
        for tile, windows in now.items():
            graph |= {f"read {window}": (partial(_read, window), "job") for window in windows}
            graph[f"tile {tile}"] = (partial(_finish, tile), "job", [f"read {window}" for window in windows])
        graph |= {key: (partial(_given, pieces),) for key, pieces in held.items()}
        # A cluster reads the rows between two batches again, which beats sending them back and forth.
        again = [] if client else sorted({f"read {w}" for windows in later.values() for w in windows} & set(graph))
        results = compute(graph, [f"tile {tile}" for tile in now] + again)
        held = dict(zip(again, results[len(now) :], strict=True))
        yield from zip(now, results, strict=False)


def _batches(shape: tuple[int, int], least: int) -> Iterator[list[Window]]:
    """Whole rows of a panel's tiles, enough to keep the workers busy."""
    for panel in tiles(shape, (shape[0], PANEL)):
        every, across = tiles(shape, TILE, panel), -(-panel.width // TILE[1])
        size = -(-least // across) * across
        yield from (every[start : start + size] for start in range(0, len(every), size))


def _given(value: Any) -> Any:
    return value


def _read(region: Window, job: Job) -> list[Piece]:
    with one_blas_thread():
        blocks = job.reader.read_each(tiles(job.reader.view.area.shape, CELL, region))
        return [Piece(window, job.project(values, valid), valid) for window, values, valid in blocks if valid.any()]


def _finish(tile: Window, job: Job, regions: list[list[Piece]]) -> tuple[np.ndarray, Any] | None:
    outer = tile.grown(job.halo, job.reader.view.area.shape)
    pieces = [piece for pieces in regions for piece in pieces if min(piece.window.overlap(outer).shape)]
    valid, inner = np.zeros(outer.shape, bool), tile.within(outer)
    for piece in pieces:
        paste(valid, outer, piece.valid, piece.window)
    if not valid[inner].any():
        return None
    features = np.zeros((*outer.shape, *pieces[0].features.shape[2:]), pieces[0].features.dtype)
    for piece in pieces:
        paste(features, outer, piece.features, piece.window)
    with one_blas_thread():
        return valid[inner].copy(), job.finish(features, valid, inner)
