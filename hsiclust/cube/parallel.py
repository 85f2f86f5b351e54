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

from hsiclust.errors import HsiclustError, require

Item = TypeVar("Item")
Result = TypeVar("Result")
DEFAULT_THREADS = 8  # each holds a piece of the scene, so more are used only on request

_limit, _limit_lock, _limit_users = ExitStack(), threading.Lock(), 0


@contextmanager
def parallel(workers: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Within the block, use this many threads, or map tiles on the Dask cluster at the `scheduler` address."""
    if workers is not None and workers < 1:
        raise HsiclustError(f"The number of workers must be at least 1, not {workers}.")
    with ExitStack() as stack:
        if workers:
            stack.enter_context(dask.config.set(num_workers=workers))
        if scheduler:
            require("distributed", "distributed", "A Dask cluster")
            try:
                client = stack.enter_context(import_module("distributed").Client(scheduler, timeout=10))
                client.wait_for_workers(1, timeout=60)
            except (OSError, ValueError) as error:
                raise HsiclustError(f"Cannot use the Dask scheduler at {scheduler}: {error}") from error
        yield


def thread_count() -> int:
    return dask.config.get("num_workers", None) or min(dask.system.CPU_COUNT, DEFAULT_THREADS)


def cluster_client() -> Any | None:
    """The current Dask client, if there is one."""
    if "distributed" not in sys.modules:
        return None
    try:
        return sys.modules["distributed"].default_client()
    except ValueError:
        return None


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Rounding depends on how BLAS splits a product, so work is split above it. Blocks may nest and overlap."""
    global _limit_users
    with _limit_lock:
        if not _limit_users:
            if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
                import_module("scipy.linalg")  # has a BLAS of its own, which must be loaded to be limited
            _limit.enter_context(threadpool_limits(1, "blas"))
        _limit_users += 1
    try:
        yield
    finally:
        with _limit_lock:
            _limit_users -= 1
            if not _limit_users:
                _limit.close()


def run_all(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`function` of each item, in order, on threads."""
    with one_blas_thread(), ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(function, items))


def compute(graph: dict[Any, Any], keys: Sequence[Any]) -> Sequence[Any]:
    """Run a Dask graph on the current cluster, or else on threads."""
    if client := cluster_client():
        try:
            return client.get(graph, list(keys))
        except sys.modules["distributed"].KilledWorker as error:
            raise HsiclustError(
                f"Dask workers died on the same tile repeatedly. Give them more memory: {error}"
            ) from error
    with one_blas_thread(), ThreadPoolExecutor(thread_count()) as pool:
        return dask.threaded.get(graph, list(keys), pool=pool)
