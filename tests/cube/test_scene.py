import numpy as np
import pytest

import hsiclust as hc
from hsiclust.cube import sampling
from hsiclust.cube.overview import overview
from hsiclust.cube.scene import Scene
from hsiclust.cube.windows import Window
from hsiclust.features.noise import regression_residuals
from hsiclust.scenes.opening import to_cube
from tests.scenes import braces, fields, write_envi, write_tiff

RANDOM = np.random.default_rng(0)


def scene_of(given):
    return Scene(to_cube(given))


def whole(scene):
    return scene.reader(Window(0, 0, *scene.shape))


@pytest.fixture
def flawed(tmp_path):
    stored, _ = fields()
    stored[1], stored[2] = -9999, 7
    stored[3] = RANDOM.integers(0, 30000, stored[3].shape)
    stored[4, ::2] = stored[5, :, 17] = stored[6, 30, 30] = stored[7, 20:, :] = -9999
    return write_envi(tmp_path / "a.hdr", stored, data_ignore_value=-9999, bbl=braces(1 - np.eye(24, dtype=int)[7]))


def test_bad_bands_are_left_out_and_cost_no_pixels(flawed):
    scene = scene_of(hc.open_scene(flawed))
    reasons = "empty", "constant", "only noise", "full of holes", "full of holes"
    assert scene.left_out == dict(zip([2, 3, 4, 5, 6], reasons, strict=True)) | {8: "flagged as bad"}
    assert np.argwhere(~whole(scene).valid).tolist() == [[30, 30]]


def test_a_band_named_by_number_is_kept_if_it_holds_data(flawed):
    assert scene_of(hc.open_scene(flawed, bands="1-4,8")).bands.numbers.tolist() == [1, 3, 4, 8]
    assert scene_of(hc.open_scene(flawed, bands="400-1800nm")).bands.numbers.tolist() == [1, 7, *range(9, 18)]


def test_a_dead_column_is_found_outside_the_sample(tmp_path):
    stored, _ = fields(80, 6000, bands=10, size=(20, 90))
    stored[4, :, 3001], stored[7, :, 77] = -1, 0
    scene = scene_of(hc.open_scene(write_envi(tmp_path / "a.hdr", stored, data_ignore_value=-1)))
    assert scene.left_out == dict.fromkeys([5, 8], "has a dead column")


@pytest.mark.parametrize("fill", [0, -9999, 4321])
@pytest.mark.parametrize("bands", [None, "3,4", "3"])
@pytest.mark.parametrize("gains", [None, braces(np.linspace(0.01, 0.03, 24))])
def test_an_undeclared_fill_is_no_data_whichever_bands_are_kept(tmp_path, fill, bands, gains):
    stored, _ = fields()
    stored[:, :9], stored[3, 20] = fill, stored[2, 20]
    scene = scene_of(hc.open_scene(write_envi(tmp_path / "a.hdr", stored, data_gain_values=gains), bands=bands))
    assert not scene.left_out and np.array_equal(whole(scene).valid, np.indices((40, 48))[0] >= 9)


def test_with_few_bands_only_the_usual_fills_count():
    stored, _ = fields(bands=4)
    stored[:, 0], stored[:, 1] = 0, 900
    assert whole(scene_of(stored.transpose(1, 2, 0))).valid.all(1).tolist() == [False] + [True] * 39


def test_outliers_are_damped_in_the_sample_alone():
    clean = fields()[0].astype("f4")
    clean[5:8, 3, 3] *= 2
    stored = clean.copy()
    stored[9, ::10, ::8], stored[:, 7, 7] = 65535, stored[:, 7, 7] * 1e6
    stored[2, 9, 9], stored[4, 9, 11] = np.inf, -3e38
    scene = scene_of(stored.transpose(1, 2, 0))
    (sample,), block = scene.sample, whole(scene)
    assert np.argwhere(~block.valid).tolist() == [[9, 9], [9, 11]]
    assert np.array_equal(block.values[:, block.valid], stored[:, block.valid])
    assert sample.values.max() < 4 * clean.max()
    assert np.array_equal(sample.values[9, ::10, ::8], clean[8, ::10, ::8])
    assert np.corrcoef(sample.values[:, 7, 7], clean[:, 7, 7])[0, 1] > 0.99
    untouched = (stored == clean).all(0)
    assert np.array_equal(sample.values[:, untouched], clean[:, untouched])


@pytest.mark.parametrize(("nodata", "flip"), [(0, False), (65535, True)])
@pytest.mark.parametrize("bands", [5, 24])
def test_readings_clipped_to_the_nodata_value_are_data_and_holes_are_not(tmp_path, nodata, flip, bands):
    stored = fields(bands=bands)[0].astype("u2") + 1000
    stored[:, 10:30, 10:30] = np.maximum(np.linspace(600, -300, bands), 0)[:, None, None]
    stored[:, :4] = stored[2, 35, 35] = 0
    stored = 65535 - stored if flip else stored
    scene = scene_of(write_tiff(tmp_path / "a.tif", stored, nodata=nodata))
    block = whole(scene)
    assert not scene.left_out and (~block.valid).sum() == 4 * 48 + 1 and not block.valid[35, 35]
    assert np.array_equal(block.values[:, 10:30, 10:30], stored[:, 10:30, 10:30])


@pytest.mark.parametrize(("dtype", "fill"), [("u2", 65535), ("i2", 32767), ("i2", -50), ("u1", 255), ("f4", 65535)])
def test_the_usual_borders_of_a_mosaic_with_few_bands(tmp_path, dtype, fill):
    stored = (fields(bands=5)[0] // 25).astype(dtype)
    stored[:, :6] = fill
    assert hc.cluster(write_tiff(tmp_path / "a.tif", stored), 4).masked == {"fill": 6 * 48}


def test_pixels_that_are_left_out_are_counted_by_reason(tmp_path):
    stored, _ = fields()
    stored[:, 0], stored[:, 1:3], stored[5, 20, 20] = -9999, 77, -9999
    inside = np.indices((40, 48))[0] < 37
    cube = hc.open_scene(write_tiff(tmp_path / "a.tif", stored, nodata=-9999), valid_mask=inside)
    counts = {"valid_mask": 3 * 48, "no_data": 48, "fill": 2 * 48, "missing_bands": 1}
    assert hc.cluster(cube, 4).masked == hc.cluster(cube.compute(), 4).masked == counts


def test_a_verdict_travels_with_a_subset(flawed):
    cube = hc.open_scene(flawed).load()
    cube[:, :3] = 4321
    pair = hc.screen(cube).sel(band=[1, 4, 9])
    assert scene_of(pair).left_out == {4: "only noise"} and not whole(scene_of(pair)).valid[:3].any()
    assert not scene_of(cube.sel(band=[1, 4, 9])).left_out


def test_a_valid_mask(tmp_path):
    stored, truth = fields()
    path, mask = write_envi(tmp_path / "a.hdr", stored), write_tiff(tmp_path / "m.tif", (truth == 1) * np.uint8(255))
    for given in mask, truth == 1:
        cube = hc.open_scene(path, valid_mask=given)
        assert np.array_equal(np.isfinite(cube[0]), truth == 1)
        assert np.array_equal(whole(scene_of(cube[:, 10:, 5:])).valid, truth[10:, 5:] == 1)


def test_a_changed_cube_is_read_as_it_is_and_not_from_its_file(tmp_path):
    stored, _ = fields()
    cube = hc.open_scene(write_envi(tmp_path / "a.hdr", stored))
    assert np.array_equal(whole(scene_of(cube * 2)).values, stored * 2.0)
    assert np.array_equal(whole(scene_of(cube[:, ::2, ::3])).values, stored[:, ::2, ::3])
    assert np.array_equal(whole(scene_of(cube.chunk(y=7) + 1)).values, stored + 1)
    assert np.array_equal(whole(scene_of(cube.sel(band=5))).values, stored[4:5])
    cube[:, 0, 0] = np.nan
    assert (~whole(scene_of(cube)).valid).sum() == 1


@pytest.mark.parametrize("value", [np.nan, 0])
def test_a_scene_without_data_is_refused(value):
    with pytest.raises(hc.HsiclustError, match="no usable band"):
        scene_of(np.full((9, 9, 12), value))


def test_the_sample_is_bounded_and_follows_the_data(monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE_VALUES", 1)
    stored, _ = fields(1500, 1500, bands=8, size=(50, 50))
    rows, columns = np.indices(stored.shape[1:])
    stored[:, abs(rows - columns) > 40] = 0
    scene = scene_of(stored.transpose(1, 2, 0))
    tops = [block.window.top for block in scene.sample]
    assert 24 <= len(tops) <= 32 and min(tops) < 300 and max(tops) > 1200
    before = sampling.draw_spectra(scene.sample, 500, np.random.default_rng(1))
    scene.release_sample()
    assert before.min() > 0 and np.array_equal(
        sampling.draw_spectra(scene.sample, 500, np.random.default_rng(1)), before
    )


def test_an_overview_is_every_nth_pixel():
    stored, _ = fields(100, 700, bands=8)
    scene = scene_of(stored.transpose(1, 2, 0))
    assert np.array_equal(overview(scene, [5, 2], 240), stored[[4, 1], ::3, ::3])
    assert np.array_equal(overview(scene, [1], 100, Window(7, 200, 90, 300)), stored[:1, 7:97:3, 200:500:3])


@pytest.mark.parametrize("reach", [0, 1])
def test_regression_finds_planted_noise(reach):
    deviation = np.linspace(1, 3, 80)
    spectra = RANDOM.normal(0, 50, (9000, 3)) @ RANDOM.normal(size=(3, 80)) + RANDOM.normal(0, deviation, (9000, 80))
    assert np.allclose(regression_residuals(np.cov(spectra.T), reach), deviation, rtol=0.35)
