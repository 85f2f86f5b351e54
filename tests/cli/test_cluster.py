import csv
import subprocess
import sys

import numpy as np
import pytest

from tests.scenes import fields, read_map, write_envi


@pytest.fixture
def truth(tmp_path):
    values, materials = fields()
    write_envi(tmp_path / "scene.hdr", values)
    write_envi(tmp_path / "south.hdr", values[:, 20:])
    return materials


def test_every_output(run, truth, tmp_path):
    extras = "--plot", "map.png", "--spectra", "spectra.csv", "--margin", "margin.tif", "--save-model", "model.npz"
    result = run("cluster", "scene.hdr", "-k", 4, "-o", "map.tif", "--json", *extras)
    sizes = sorted(np.bincount(truth.ravel())[1:].tolist(), reverse=True)
    assert (result.json["k"], result.json["sizes"], result.json["output"]) == (4, sizes, "map.tif")
    assert result.json["spatial_scale"] == 1
    assert "from spectra alone" in result.stderr
    assert np.bincount(read_map("map.tif").ravel()).tolist() == [0, *sizes]
    assert 0.5 < read_map("margin.tif").min() <= read_map("margin.tif").max() <= 1
    assert [int(row["pixels"]) for row in csv.DictReader((tmp_path / "spectra.csv").read_text().splitlines())] == sizes
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")
    run("apply", "model.npz", "scene.hdr", "-o", "again.tif")
    np.testing.assert_array_equal(read_map("again.tif"), read_map("map.tif"))


def test_auto_shows_its_evidence(run, truth):
    lines = run("cluster", "scene.hdr", "-k", "auto", "-o", "map.tif").stdout.splitlines()
    assert [line.split()[:2] for line in lines if "proposed" in line] == [["4", "1.00"]]


def test_several_scenes_go_into_a_folder(run, truth, tmp_path):
    (tmp_path / "maps").mkdir()
    words = "cluster", "scene.hdr", "south.hdr", "-k", 4, "-o", "maps", "--spectra", "maps/spectra.csv"
    (tmp_path / "maps/south_spectra.csv").write_text("mine")
    assert "south_spectra.csv exists" in run(*words, status=1).stderr
    assert not (tmp_path / "maps/scene_map.tif").exists()
    result = run(*words, "--overwrite", "--json").json
    np.testing.assert_array_equal(read_map("maps/south_map.tif"), read_map("maps/scene_map.tif")[20:])
    assert sum(result["sizes"]) == truth.size + truth[20:].size
    assert (tmp_path / "maps/scene_spectra.csv").exists()


@pytest.mark.parametrize(
    "words", [("-k", "few"), ("-k", 1), ("-k", 501), ("-k", 4, "--patch", 3, "--spatial-scale", 3)]
)
def test_bad_usage(run, truth, tmp_path, words):
    run("cluster", "scene.hdr", "-o", "map.tif", *words, status=2)
    assert not (tmp_path / "map.tif").exists()


def test_slow_imports_are_avoided(truth, tmp_path):
    script = (
        "import sys; from hsiclust.cli.main import hsiclust;"
        "hsiclust('cluster scene.hdr -k 4 -o map.tif'.split(), standalone_mode=False);"
        "sys.exit(' '.join({'sklearn', 'matplotlib', 'rioxarray', 'torch'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
