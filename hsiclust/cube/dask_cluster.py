"""Running tasks on a Dask cluster, and ending with a clear error when the cluster fails."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from typing import Any

from hsiclust.errors import HsiclustError, require
from hsiclust.version import __version__

CONNECT_SECONDS = 10
WORKER_SECONDS = 45  # that a cluster may be without workers, as while it restarts them
_SAME_VERSION = f"Install hsiclust {__version__} on the scheduler and on every worker."


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Within the block, the current Dask client is one for this scheduler."""
    require("distributed", "distributed", "A Dask cluster")
    try:
        client = import_module("distributed").Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise HsiclustError(f"Cannot use the Dask scheduler at {address}: {error}") from error

    def without_traceback(record: logging.LogRecord) -> bool:
        """The client logs a lost connection with a traceback. `compute` reports it instead."""
        return not record.exc_info

    log = logging.getLogger("distributed.client")
    log.addFilter(without_traceback)
    try:
        with client:
            with _failures_explained():
                _wait_for_workers(client)
            yield
    finally:
        log.removeFilter(without_traceback)


def thread_count(client: Any) -> int:
    with _failures_explained():
        return max(sum(client.nthreads().values()), 1)


def compute(client: Any, graph: dict[Any, Any], keys: Sequence[Any]) -> Sequence[Any]:
    """The results of some tasks. Each task is a tuple of a function and its arguments."""
    distributed = import_module("distributed")
    checked = {key: (partial(_on_version, __version__, function), *rest) for key, (function, *rest) in graph.items()}
    with _failures_explained():
        _check_versions(client)
        futures = client.get(checked, list(keys), sync=False)
        while True:
            try:
                distributed.wait(futures, timeout=2)
            except TimeoutError:
                _wait_for_workers(client)
            else:
                return client.gather(futures)


def _wait_for_workers(client: Any) -> None:
    deadline = time.monotonic() + WORKER_SECONDS
    while client.status == "running" and not client.sync(client.scheduler.ncores, callback_timeout=WORKER_SECONDS):
        if time.monotonic() > deadline:
            raise HsiclustError(f"The Dask cluster has had no worker for {WORKER_SECONDS} s. Start some workers.")
        time.sleep(0.25)
    if client.status != "running":
        raise ConnectionError("the connection is closed")


def _check_versions(client: Any) -> None:
    def installed() -> str:  # a local function travels whole, so it runs where hsiclust is missing too
        try:
            return import_module("hsiclust.version").__version__
        except ImportError:
            return "none"

    for worker, version in client.run(installed, on_error="ignore").items():
        if version != __version__:
            raise HsiclustError(f"The Dask worker {worker} has another hsiclust version: {version}. {_SAME_VERSION}")


def _on_version(version: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Guards against a worker that joined after the check of all workers."""
    if version != __version__:
        raise HsiclustError(f"A Dask worker has hsiclust version {__version__}. Install {version} on every worker.")
    return function(*arguments)


@contextmanager
def _failures_explained() -> Iterator[None]:
    try:
        yield
    except import_module("distributed").KilledWorker as error:
        raise HsiclustError(f"Dask workers died on the same tile repeatedly. Give them more memory: {error}") from error
    except (OSError, CancelledError) as error:
        raise HsiclustError("Lost the connection to the Dask scheduler. Check that it runs, and try again.") from error
    except RuntimeError as error:
        if "deserialization" not in str(error):
            raise
        raise HsiclustError(f"The Dask scheduler could not read the tasks. {_SAME_VERSION}") from error
