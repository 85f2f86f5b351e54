"""Where work runs: on threads by default, or on a Dask cluster."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any, TypeVar

import dask.config
import dask.system
import dask.threaded
from threadpoolctl import threadpool_limits

from hsiclust.cube import dask_cluster
from hsiclust.errors import HsiclustError

Item = TypeVar("Item")
Result = TypeVar("Result")
DEFAULT_THREADS = 8  # each holds a piece of the scene, so more are used only on request

_blas_limited = threading.Lock()


@contextmanager
def parallel(workers: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Choose where the work inside a `with` block runs. The results stay the same.

    Parameters
    ----------
    workers : int, optional
        The number of threads. By default one a core, up to 8.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then map the tiles.

    Returns
    -------
    context manager
        A map is computed when it is first used, so use it inside the block.

    Examples
    --------
    >>> with hc.parallel(workers=1):
    ...     len(hc.cluster(SAMPLE, 4).sizes)
    4
    """
    if workers is not None and workers < 1:
        raise HsiclustError(f"The number of workers must be at least 1, not {workers}.")
    with ExitStack() as stack:
        if workers:
            stack.enter_context(dask.config.set(num_workers=workers))
        if scheduler:
            stack.enter_context(dask_cluster.connected(scheduler))
        yield


def thread_count() -> int:
    return dask.config.get("num_workers", None) or min(dask.system.CPU_COUNT, DEFAULT_THREADS)


def worker_count() -> int:
    """How many tiles can be mapped at once."""
    client = current_client()
    return thread_count() if client is None else dask_cluster.thread_count(client)


def current_client() -> Any | None:
    """The current Dask client, if there is one."""
    if "distributed" not in sys.modules:
        return None
    try:
        return sys.modules["distributed"].default_client()
    except ValueError:
        return None


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Rounding depends on how BLAS splits a product, so work is split above it. Blocks may nest and overlap.

    The thread that sets the limit also lifts it: threadpoolctl lets no other thread do so.
    """
    if not _blas_limited.acquire(blocking=False):
        yield
        return
    try:
        if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
            import_module("scipy.linalg")  # has a BLAS of its own, which must be loaded to be limited
        with threadpool_limits(1, "blas"):
            yield
    finally:
        _blas_limited.release()


def run_all(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`function` of each item, in order, on threads."""
    with one_blas_thread(), ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(function, items))


def compute(graph: dict[Any, Any], keys: Sequence[Any]) -> Sequence[Any]:
    """Run a Dask graph on the current cluster, or else on threads."""
    if client := current_client():
        return dask_cluster.compute(client, graph, keys)
    with one_blas_thread(), ThreadPoolExecutor(thread_count()) as pool:
        return dask.threaded.get(graph, list(keys), pool=pool)
