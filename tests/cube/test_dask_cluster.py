import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client, LocalCluster

import hsiclust as hc
from hsiclust.cube import dask_cluster
from tests.scenes import fields

STORED, TRUTH = fields()
GATE = threading.Event()


@pytest.fixture
def client():
    """Its one worker is busy until the gate opens, so that runs are sure to be under way together."""
    GATE.clear()
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp", "silence_logs": 50}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **local) as cluster,
        Client(cluster) as connected,
    ):
        busy = connected.submit(wait_at_gate)
        yield connected
        GATE.set()
        del busy


def wait_at_gate():
    GATE.wait(30)


@pytest.fixture(scope="module")
def model():
    return hc.cluster(STORED.transpose(1, 2, 0), 4).model


def start(pool, client, model, stored):
    before = len(client.cluster.scheduler.tasks)
    run = pool.submit(lambda: model.apply(stored.transpose(1, 2, 0)).labels.values)
    deadline = time.monotonic() + 20
    while len(client.cluster.scheduler.tasks) < max(before, 1) + 3 and time.monotonic() < deadline:
        time.sleep(0.02)
    return run


def test_two_runs_each_get_their_own_map(model, client):
    with ThreadPoolExecutor(2) as pool:
        runs = [start(pool, client, model, stored) for stored in (STORED, STORED[:, ::-1])]
        GATE.set()
        first, second = (run.result() for run in runs)
    assert np.array_equal(first, second[::-1]) and not np.array_equal(first, second)


@pytest.mark.parametrize("lost", ["worker", "scheduler"])
def test_a_lost_part_of_the_cluster_ends_the_run(model, client, monkeypatch, lost):
    monkeypatch.setattr(dask_cluster, "WORKER_SECONDS", 1)
    with ThreadPoolExecutor(1) as pool, pytest.raises(hc.HsiclustError, match=lost):
        run, cluster = start(pool, client, model, STORED), client.cluster
        if lost == "worker":
            cluster.sync(cluster.workers[0].close, executor_wait=False)
        else:
            cluster.sync(cluster.scheduler.close)
        run.result(60)


def test_a_worker_with_another_version_is_refused(model, client, monkeypatch):
    monkeypatch.setattr(dask_cluster, "__version__", "99")
    with pytest.raises(hc.HsiclustError, match="another hsiclust version"):
        model.apply(STORED.transpose(1, 2, 0)).labels.load()
    with pytest.raises(hc.HsiclustError, match="has hsiclust version 99"):
        dask_cluster._on_version("1", print)
