import numpy as np
import pytest

import hsiclust as hc
from hsiclust.cube import sampling
from hsiclust.cube.grid import Window
from hsiclust.cube.overview import overview
from hsiclust.cube.patches import patches, sample_patches
from hsiclust.cube.scene import Scene
from hsiclust.features.noise import regression_noise
from tests.scenes import braces, fields, write_envi, write_tiff

RANDOM = np.random.default_rng(0)


def whole(scene):
    return scene.read(Window(0, 0, *scene.shape))


@pytest.fixture
def flawed(tmp_path):
    stored, _ = fields()
    stored[1], stored[2] = -9999, 7
    stored[3] = RANDOM.integers(0, 30000, stored[3].shape)
    stored[4, ::2] = stored[5, :, 17] = stored[6, 30, 30] = stored[7, 20:, :] = -9999
    return write_envi(tmp_path / "a.hdr", stored, data_ignore_value=-9999, bbl=braces(1 - np.eye(24, dtype=int)[7]))


def test_bad_bands_are_left_out_and_cost_no_pixels(flawed):
    scene = Scene(hc.open_scene(flawed))
    reasons = "empty", "constant", "only noise", "full of holes", "full of holes"
    assert scene.left_out == dict(zip([2, 3, 4, 5, 6], reasons, strict=True)) | {8: "flagged as bad"}
    assert np.argwhere(~whole(scene).valid).tolist() == [[30, 30]]


def test_a_band_named_by_number_is_kept_if_it_holds_data(flawed):
    assert Scene(hc.open_scene(flawed, bands="1-4,8")).bands.numbers.tolist() == [1, 3, 4, 8]
    assert Scene(hc.open_scene(flawed, bands="400-700nm")).bands.numbers.tolist() == [1]
    assert Scene(hc.open_scene(flawed, exclude="7-24")).bands.numbers.tolist() == [1]


def test_a_dead_column_is_found_outside_the_sample(tmp_path):
    stored, _ = fields(80, 6000, bands=10, size=(20, 90))
    stored[4, :, 3001], stored[7, :, 77] = -1, 0
    scene = Scene(hc.open_scene(write_envi(tmp_path / "a.hdr", stored, data_ignore_value=-1)))
    assert scene.left_out == dict.fromkeys([5, 8], "has a dead column")


@pytest.mark.parametrize("fill", [0, -9999, 4321])
@pytest.mark.parametrize("bands", [None, "3,4", "3"])
@pytest.mark.parametrize("gains", [None, braces(np.linspace(0.01, 0.03, 24))])
def test_an_undeclared_fill_is_no_data_whichever_bands_are_kept(tmp_path, fill, bands, gains):
    stored, _ = fields()
    stored[:, :9], stored[3, 20] = fill, stored[2, 20]
    scene = Scene(hc.open_scene(write_envi(tmp_path / "a.hdr", stored, data_gain_values=gains), bands=bands))
    assert not scene.left_out and np.array_equal(whole(scene).valid, np.indices((40, 48))[0] >= 9)


def test_with_few_bands_only_the_usual_fills_count():
    stored, _ = fields(bands=4)
    stored[:, 0], stored[:, 1] = 0, 900
    assert whole(Scene(stored.transpose(1, 2, 0))).valid.all(1).tolist() == [False] + [True] * 39


def test_wild_values_are_tamed_and_rare_materials_are_not():
    clean = fields()[0].astype("f4")
    clean[5:8, 3, 3] *= 2
    stored = clean.copy()
    stored[9, ::10, ::8], stored[:, 7, 7], stored[2, 9, 9] = 65535, stored[:, 7, 7] * 1e30, np.inf
    block = whole(Scene(stored.transpose(1, 2, 0)))
    assert np.argwhere(~block.valid).tolist() == [[9, 9]] and block.values.max() < 4 * clean.max()
    assert np.array_equal(block.values[9, ::10, ::8], clean[8, ::10, ::8])
    assert np.corrcoef(block.values[:, 7, 7], clean[:, 7, 7])[0, 1] > 0.99
    untouched = (stored == clean).all(0)
    assert np.array_equal(block.values[:, untouched], clean[:, untouched])


def test_a_valid_mask(tmp_path):
    stored, truth = fields()
    path, mask = write_envi(tmp_path / "a.hdr", stored), write_tiff(tmp_path / "m.tif", (truth == 1) * np.uint8(255))
    for given in mask, truth == 1:
        cube = hc.open_scene(path, valid_mask=given)
        assert np.array_equal(np.isfinite(cube[0]), truth == 1)
        assert np.array_equal(whole(Scene(cube[:, 10:, 5:])).valid, truth[10:, 5:] == 1)


def test_a_changed_cube_is_read_as_it_is_and_not_from_its_file(tmp_path):
    stored, _ = fields()
    cube = hc.open_scene(write_envi(tmp_path / "a.hdr", stored))
    assert np.array_equal(whole(Scene(cube * 2)).values, stored * 2.0)
    assert np.array_equal(whole(Scene(cube[:, ::2, ::3])).values, stored[:, ::2, ::3])
    assert np.array_equal(whole(Scene(cube.chunk(y=7) + 1)).values, stored + 1)
    assert np.array_equal(whole(Scene(cube.sel(band=5))).values, stored[4:5])
    cube[:, 0, 0] = np.nan
    assert (~whole(Scene(cube)).valid).sum() == 1


@pytest.mark.parametrize("value", [np.nan, 0])
def test_a_scene_without_data_is_refused(value):
    with pytest.raises(hc.HsiclustError, match="no usable band"):
        Scene(np.full((9, 9, 12), value))


def test_the_sample_is_bounded_and_follows_the_data(monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE_VALUES", 1)
    stored, _ = fields(1500, 1500, bands=8, size=(50, 50))
    rows, columns = np.indices(stored.shape[1:])
    stored[:, abs(rows - columns) > 40] = 0
    scene = Scene(stored.transpose(1, 2, 0))
    tops = [block.window.top for block in scene.sample]
    assert 24 <= len(tops) <= 32 and min(tops) < 300 and max(tops) > 1200
    before = scene.pixels(500, np.random.default_rng(1))
    scene.release_sample()
    assert before.min() > 0 and np.array_equal(scene.pixels(500, np.random.default_rng(1)), before)


def test_patches_are_views_that_avoid_masked_pixels():
    stored, _ = fields()
    stored[:, 10, 10] = 0
    scene = Scene(stored.transpose(1, 2, 0))
    view, complete = patches(scene.sample[0], 8, 2)
    assert np.shares_memory(view, scene.sample[0].values) and np.array_equal(view[6, 3], stored[:, 12:20, 6:14])
    assert (~complete).sum() == 16 and sample_patches(scene, 8, 2, 10**6, RANDOM).shape == (17 * 21 - 16, 24, 8, 8)
    assert not len(sample_patches(scene, 41, 1, 5, RANDOM))


def test_an_overview_is_every_nth_pixel():
    stored, _ = fields(100, 700, bands=8)
    scene = Scene(stored.transpose(1, 2, 0))
    assert np.array_equal(overview(scene, [5, 2], 240), stored[[4, 1], ::3, ::3])
    assert np.array_equal(overview(scene, [1], 100, Window(7, 200, 90, 300)), stored[:1, 7:97:3, 200:500:3])


@pytest.mark.parametrize("reach", [0, 1])
def test_regression_finds_planted_noise(reach):
    deviation = np.linspace(1, 3, 80)
    spectra = RANDOM.normal(0, 50, (9000, 3)) @ RANDOM.normal(size=(3, 80)) + RANDOM.normal(0, deviation, (9000, 80))
    assert np.allclose(regression_noise(np.cov(spectra.T), reach), deviation, rtol=0.35)
