from pathlib import Path

import numpy as np
import pytest

from tests.scenes import fields, read_map, write_envi, write_tiff


@pytest.fixture
def truth(tmp_path):
    stored, truth = fields()
    write_envi(tmp_path / "scene.hdr", stored)
    write_tiff(tmp_path / "truth.tif", truth)
    write_tiff(tmp_path / "train.tif", truth * (np.indices(truth.shape) % 8 == 0).all(0))
    return truth


def test_writes_every_output_and_scores_what_it_did_not_train_on(run, truth):
    outputs = ("-o", "map.tif", "--margin", "margin.tif", "--save-model", "model.npz", "--report", "report.html")
    result = run("classify", "scene.hdr", "--train", "train.tif", "--reference", "truth.tif", *outputs, "--json").json
    assert np.array_equal(read_map("map.tif"), truth)
    assert (result["output"], result["accuracy"]["oa"], result["accuracy"]["n"]) == ("map.tif", 1, truth.size - 30)
    assert result["accuracy"]["validation"] == "reference labels less training pixels"
    assert sum(count["used"] for count in result["training"]) == 30
    assert read_map("margin.tif").min() > 0.5 and "1,890 pixels" in Path("report.html").read_text()
    assert run("evaluate", "map.tif", "--reference", "train.tif", "--json").json["validation"] == "training data"
    run("apply", "model.npz", "scene.hdr", "-o", "again.tif")
    assert np.array_equal(read_map("again.tif"), truth)


def test_says_how_it_validated_and_keeps_given_settings(run, truth):
    settings = ("--spatial", "joint", "--spatial-scale", 4, "--gamma", 2)
    printed = run(
        "classify", "scene.hdr", "--train", "train.tif", "-o", "map.tif", *settings, "--plot", "map.png"
    ).stdout
    assert "30 pixels; cross-validation leaving out whole patches" in printed and "95% interval" in printed
    assert "spatial scale of 5 pixels" in printed
    assert Path("map.png").read_bytes().startswith(b"\x89PNG")


def test_never_replaces_the_reference(run, truth):
    words = ("classify", "scene.hdr", "--train", "train.tif", "--reference", "truth.tif", "-o", "map.tif")
    assert "truth.tif" in run(*words, "--margin", "truth.tif", "--overwrite", status=1).stderr
    assert np.array_equal(read_map("truth.tif"), truth) and not Path("map.tif").exists()
