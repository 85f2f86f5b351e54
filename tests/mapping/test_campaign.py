"""One legend in other light, from another sensor and across lines; and Unknown."""

import json
from pathlib import Path

import numpy as np
import pytest
import rasterio
from rasterio.transform import Affine

import hsiclust as hc
from tests.scenes import CRS, SAMPLE, TRANSFORM, fields, read_map, wavelengths, write_tiff

STORED, TRUTH = fields(48, 96, 60, materials=5, size=(12, 12))
NEXT, NEXT_TRUTH = fields(48, 96, 60, materials=5, size=(16, 8), seed=1)
HAZY = 0.6 * NEXT + 900 * np.exp(-4 * np.linspace(0, 1, 60))[:, None, None]
FEW = np.uint8(TRUTH * (np.random.default_rng(0).random(TRUTH.shape) < 0.05))
FORMAT_1 = Path(__file__).parents[1] / "stored" / "format1"


def cube_of(values):
    return hc.as_cube(np.float32(values).transpose(1, 2, 0), wavelengths=wavelengths(len(values)))


def line(name, values, column):
    return write_tiff(name, np.float32(values), wavelengths(60), transform=TRANSFORM @ Affine.translation(column, 0))


@pytest.fixture(scope="module", params=["cluster", "classify"])
def model(request):
    return (hc.cluster(cube_of(STORED), 5) if request.param == "cluster" else hc.classify(cube_of(STORED), FEW)).model


def test_other_light_and_units_give_the_same_labels_and_keep_their_own_spectra(model, caplog):
    plain = model.apply(cube_of(NEXT))
    assert plain.light is None and not plain.unknown
    for values in HAZY, NEXT / 10_000:
        with caplog.at_level("INFO"):
            result = model.apply(cube_of(values))
        assert np.array_equal(result.labels, plain.labels) and "values were multiplied by" in caplog.messages[-1]
        assert np.allclose(result.spectra()[0], values[:, result.labels.values == 1].mean(1), rtol=1e-4)
        assert json.loads(result.labels.attrs["HSICLUST"])["light"] == result.light


def test_a_crop_of_one_cover_is_left_alone(model):
    assert model.apply(cube_of(NEXT[:, :16, :8])).light is None


def test_the_way_back(model):
    with pytest.raises(hc.HsiclustError, match=r"unlike anything.*--light keep"):
        model.apply(cube_of(HAZY), light="keep")
    kept = model.apply(cube_of(HAZY), light="keep", unknown="nearest")
    assert kept.light is None and not kept.unknown and sum(kept.sizes.values()) == TRUTH.size


def test_a_cloud_is_unknown_and_noise_is_refused(model, tmp_path):
    random, cloudy = np.random.default_rng(0), NEXT.astype(float)
    cloudy[:, 10:20, 30:50] = random.normal(7000, 50, (60, 10, 20))
    result = model.apply(cube_of(cloudy))
    assert result.unknown == 200 and (result.labels[10:20, 30:50] == 255).all() and result.light is None
    assert np.array_equal(result.novelty > 1, result.labels == 255) and len(result.spectra()) == 5
    result.write(tmp_path / "a.tif")
    assert "<Category>Unknown</Category>" in (tmp_path / "a.tif.aux.xml").read_text()
    accuracy = hc.evaluate(tmp_path / "a.tif", NEXT_TRUTH)
    assert accuracy.unknown > 190 and accuracy.oa == pytest.approx(1 - accuracy.unknown / accuracy.n)
    assert "Unknown" in result.plot().legends[0].get_texts()[-1].get_text()
    with pytest.raises(hc.HsiclustError, match="100% of it is unlike anything"):
        model.apply(cube_of(random.uniform(800, 4800, NEXT.shape)))


def test_beside_the_class_255_unknown_is_65535():
    model, cloudy = hc.classify(cube_of(STORED), np.where(FEW == 5, 255, FEW)).model, NEXT.copy()
    cloudy[:20, :4, :4] = 9000
    assert model.apply(cube_of(NEXT)).labels.dtype == "uint8"
    assert np.unique(model.apply(cube_of(cloudy)).labels).tolist() == [1, 2, 3, 4, 255, 65535]


def test_a_rare_class_is_known_and_a_rare_stranger_is_not():
    values, labels = STORED.copy(), FEW.copy()
    values[:20, 2:4, 2:5] += 4000
    values[40:, 30:32, 2:5] += 4000
    labels[30:32, 2:5], labels[2:4, 2:5], labels[2, 2:5] = 0, 0, 6
    found = hc.classify(cube_of(values), labels, spatial="none").labels.values
    assert (found[2:4, 2:5] == 6).all() and (found[30:32, 2:5] == 255).all() and (found == 255).sum() == 6


@pytest.mark.parametrize("bands", ["wider", "sentinel-2a", "some missing", "narrower"])
def test_another_sensor(model, bands):
    scene = cube_of(0.8 * NEXT)
    if bands == "some missing":
        scene = scene.drop_sel(band=[1, 20, 21, 22])
    elif bands == "narrower":
        scene = cube_of(0.8 * fields(48, 96, 150, materials=5, size=(16, 8), seed=1)[0])
    else:
        scene = hc.resample(scene, [(own, 90) for own in range(480, 2350, 80)] if bands == "wider" else bands)
    assert np.mean(model.apply(scene).labels.values == model.apply(cube_of(NEXT)).labels.values) > 0.99


def test_half_of_the_range_is_too_little(model):
    with pytest.raises(hc.HsiclustError, match="lacks too much of the model's range"):
        model.apply(cube_of(NEXT)[:28])


@pytest.mark.parametrize("name", ["fields", "spectra", "patches", "composite", "joint"])
def test_a_model_of_format_1_matches_brightness_and_knows_a_cloud(name, caplog):
    model, cube = hc.load_model(FORMAT_1 / f"{name}.npz"), hc.open_scene(SAMPLE)[:, 10:70, 10:80].load()
    plain = model.apply(cube).labels.values
    for gain in 1e-4, 0.8:
        assert np.mean(model.apply(cube * gain).labels.values == plain) > 0.85
    assert "holds no spectra" in caplog.text
    cube[:, :10, :10] = np.linspace(9000, 7000, 200)[:, None, None]
    assert (model.apply(cube).labels[:10, :10] == 255).all()


@pytest.fixture
def lines(run):
    hazy = 0.8 * STORED + 500 * np.exp(-4 * np.linspace(0, 1, 60))[:, None, None]
    return (
        line("a.tif", STORED[..., :40], 0),
        line("c.tif", STORED[..., 62:] / 100, 62),
        line("b.tif", hazy[..., 24:80], 24),
    )


def test_lines_are_clustered_as_one_by_their_overlaps(run, lines):
    found = run("cluster", *lines, "-k", 5, "-o", "maps", "--mosaic", "all.tif", "--novelty", "new.tif", "--json").json
    assert [scene["light"] and scene["light"]["from_overlap"] for scene in found["scenes"]] == [None, True, True]
    assert [(own["pixels"], own["agreement"]) for own in found["overlaps"]] == [(16 * 48, 1), (18 * 48, 1)]
    assert hc.evaluate("all.tif", write_tiff("truth.tif", TRUTH)).oa == 1 and Path("b_new.tif").exists()
    with rasterio.open("all.tif") as mosaic:
        assert (mosaic.shape, mosaic.transform, mosaic.crs) == (TRUTH.shape, TRANSFORM, CRS)


def test_labels_in_any_line_train_one_model(run, lines):
    labels = FEW.copy()
    labels[:, :80][labels[:, :80] == 5] = 0  # one class is labelled in the last line alone
    printed = run("classify", *lines, "--train", write_tiff("train.tif", labels), "-o", "maps", "--mosaic", "all.tif")
    assert np.array_equal(read_map("all.tif"), TRUTH) and "same label" in printed.stdout
    assert hc.evaluate("maps/b_map.tif", "train.tif").is_training
    with pytest.raises(hc.HsiclustError, match="no map grid"):
        hc.classify([cube_of(STORED), cube_of(NEXT)], FEW)


def test_in_a_mosaic_the_surer_line_wins_and_any_class_beats_unknown(model, run):
    mixed = 0.6 * STORED + 0.4 * np.roll(STORED, 12, 2)
    doubtful = np.where(np.arange(96) < 12, np.roll(mixed, 12, 1), STORED)
    scenes = line("a.tif", doubtful, 0), line("b.tif", STORED, 0)
    for unknown in "mark", "nearest":
        maps = model.apply(scenes, unknown=unknown)
        assert not np.array_equal(maps[0].labels, maps[1].labels)
        assert np.array_equal(hc.Mosaic(maps).labels, maps[1].labels)
    other = hc.open_scene(scenes[1]).rio.reproject("EPSG:32632")
    assert hc.overlaps(model.apply([scenes[1], other]))[0]["agreement"] > 0.9


def test_apply_prints_shares_and_finishes_what_is_missing(model, run, lines):
    model.save("model.npz")
    printed = run("apply", "model.npz", *lines, "-o", "maps", "--margin", "margin.tif").stdout
    assert model.names[1] in printed and "Unknown" in printed and Path("c_margin.tif").exists()
    again = hc.apply("model.npz", lines, "maps", mosaic="all.tif", margin="margin.tif", plot="map.png")
    assert [scene["status"] for scene in again["scenes"]] == ["kept"] * 3 and len(again["overlaps"]) == 2
    assert np.array_equal(read_map("all.tif"), model.apply(cube_of(STORED)).labels) and Path("a_map.png").exists()
    assert "exists" in hc.apply(model, lines[:1], "maps", unknown="nearest")["scenes"][0]["error"]


def test_convert_resamples(run, lines):
    run("convert", lines[0], "--resample", "landsat-9", "-o", "oli.hdr")
    assert np.array_equal(hc.open_scene("oli.hdr"), hc.resample(lines[0], "landsat-9"))
