import os
import signal
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import cloudpickle
import numpy as np
import pytest
from distributed import LocalCluster

import hsiclust as hc
from tests.scenes import fields, read_map, write_envi, write_tiff


def test_a_campaign_carries_on_past_a_bad_scene_and_can_be_finished_later(run, tmp_path):
    scenes = [write_envi(tmp_path / f"{name}.hdr", fields(seed=n)[0]).name for n, name in enumerate("abc")]
    run("cluster", "a.hdr", "-k", 4, "-o", "first.tif", "--save-model", "model.npz")
    Path("b.img").write_bytes(b"cut")

    def apply(status, model="model.npz"):
        done = run("apply", model, *scenes, "-o", "maps", "--json", status=status)
        return [row["status"] for row in done.json["scenes"]], done.stderr

    statuses, message = apply(1)
    assert statuses == ["written", "failed", "written"] and "b.img has 3 bytes" in message
    write_envi(tmp_path / "b.hdr", fields(seed=1)[0])
    assert apply(0)[0] == ["kept", "written", "kept"]
    assert all(np.array_equal(read_map(f"maps/{name}_map.tif"), read_map("first.tif")) for name in "abc")

    run("cluster", "a.hdr", "-k", 3, "-o", "other.tif", "--save-model", "other.npz")
    statuses, message = apply(1, "other.npz")
    assert statuses == ["failed"] * 3 and "--overwrite" in message


def test_a_map_is_kept_only_for_the_same_file_read_in_the_same_way(run, tmp_path):
    for day, stored in ("monday", fields()[0]), ("tuesday", fields()[0][:, ::-1]):
        (tmp_path / day).mkdir()
        write_envi(tmp_path / day / "line.hdr", stored)
    write_tiff(tmp_path / "mask.tif", fields()[1] - 1)
    run("cluster", "tuesday/line.hdr", "-k", 4, "-o", "maps", "--save-model", "model.npz")
    apply = "apply", "model.npz", "-o", "maps"
    assert "kept" in run(*apply, "tuesday/line.img").stdout
    for other in ["monday/line.hdr"], ["tuesday/line.hdr", "--valid-mask=mask.tif"], ["tuesday/line.hdr", "--nodata=0"]:
        assert "--overwrite" in run(*apply, *other, status=1).stderr


def test_scenes_of_one_name_are_refused(run):
    assert "share a map's name" in run("apply", "m.npz", "x/a.hdr", "y/a.hdr", "-o", "maps", status=1).stderr


@dataclass
class KillsOneWorker:
    estimator: object
    mark: Path

    def predict(self, samples):
        try:
            self.mark.touch(exist_ok=False)
        except FileExistsError:
            return self.estimator.predict(samples)
        os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_dask_cluster_gives_the_same_map_even_if_a_worker_dies(run, tmp_path):
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    path = write_envi(tmp_path / "a.hdr", fields(600, 560, bands=12, noise=400, size=(45, 70))[0], "bil")
    run("cluster", path, "-k", 4, "-o", "threads.tif", "--save-model", "model.npz", "--workers", 1)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        run("apply", "model.npz", path, "-o", "cluster.tif", "--scheduler", cluster.scheduler_address)
        model = hc.load_model("model.npz")
        doomed = replace(model, estimator=KillsOneWorker(model.estimator, tmp_path / "killed"))
        with hc.parallel(scheduler=cluster.scheduler_address):
            survived = doomed.apply(hc.open_scene(path))
            assert sum(survived.sizes.values()) == 600 * 560
    assert (tmp_path / "killed").exists()
    survived.model = model
    assert np.array_equal(read_map("cluster.tif"), read_map("threads.tif"))
    assert np.array_equal(survived.labels, read_map("threads.tif"))


@pytest.mark.parametrize("change", [lambda cube: cube[:, :12], lambda cube: cube.copy(data=cube.values[:, ::-1])])
def test_the_map_of_a_changed_cube_does_not_pass_for_the_scene_s(run, change):
    scene = write_tiff("scene.tif", fields()[0])
    model = hc.cluster(scene, 4).model
    model.save("own.npz")
    Path("done").mkdir()
    model.apply(change(hc.open_scene(scene))).write("done/scene_map.tif")
    assert "exists" in run("apply", "own.npz", scene, "-o", "done", status=1).stderr
