"""A camera designer's questions: how many bands, how wide, and for which classes."""

import numpy as np
import pytest

import hsiclust as hc
from hsiclust.selection.statistics import Statistics
from hsiclust.selection.supervised import GaussianClasses, Training
from tests.selection.cubes import grouped, request

WAVELENGTHS = 400 + 10 * np.arange(24)


def cube_of(values):
    return hc.as_cube(values, wavelengths=WAVELENGTHS)


@pytest.mark.parametrize("sizes", [(12, 12), (6, 6, 6, 6), (4,) * 6])
def test_auto_counts_the_independent_images(sizes):
    selection = hc.select_bands(grouped(sizes, noise=0.005), "auto")
    curve = selection.to_dict()["curve"]
    assert len(selection.bands) == len(sizes)
    assert curve["counts"] == list(range(1, 25))
    assert curve["unexplained"][len(sizes) - 2] > 0.1 > 1e-4 > curve["unexplained"][len(sizes) - 1]
    (drawn,) = (axes for axes in selection.plot().axes if axes.get_xlabel() == "Number of bands")
    assert drawn.lines[0].get_xdata().tolist() == curve["counts"]


def test_auto_keeps_all_the_required_bands():
    assert hc.select_bands(grouped((12, 12), noise=0.005), "auto", require_bands="1-3,20").bands == [1, 2, 3, 20]


def test_the_statistics_through_filters_are_those_of_the_filtered_scene():
    values, response = grouped(noise=0.3), np.kron(np.eye(6), np.full(4, 0.25))
    through = request(values, 1).statistics.through(response)
    direct = Statistics.of(request(values @ response.T, 1).scene)
    np.testing.assert_allclose(through.correlation, direct.correlation, atol=1e-3)
    np.testing.assert_allclose(through.noise, 0.3**2 / 4 / direct.deviation**2, rtol=0.2)


@pytest.mark.parametrize("width", [30, "30nm", "0.03 um", "30"])
def test_filters_sit_inside_their_groups_and_the_subset_holds_what_they_measure(tmp_path, width):
    cube = cube_of(grouped())
    selection = hc.select_bands(cube, 3, width=width)
    assert selection.fwhm == pytest.approx([30] * 3)
    assert [(band - 1) // 8 for band in selection.bands] == [0, 1, 2]
    assert not {8, 9, 16, 17} & set(selection.bands)
    selection.write(tmp_path / "filters.tif")
    subset = hc.open_scene(tmp_path / "filters.tif")
    assert subset["wavelength"].values.tolist() == selection.wavelengths
    assert subset["fwhm"].values == pytest.approx(30)
    np.testing.assert_allclose(subset, hc.resample(cube, [(centre, 30) for centre in selection.wavelengths]), rtol=1e-6)


def test_a_wide_filter_avoids_the_clean_band_that_has_noisy_neighbours():
    noise = np.full(24, 0.2)
    noise[5:8] = 1.5, 0.01, 1.5
    cube = cube_of(grouped((24,), noise=noise))
    assert hc.select_bands(cube, 1).bands == [7]
    assert hc.select_bands(cube, 1, width=40).bands[0] not in range(5, 10)


def test_a_required_band_is_a_filter_s_centre():
    assert 490 in hc.select_bands(cube_of(grouped()), 3, width=40, require_bands="490nm").wavelengths


@pytest.fixture(scope="module")
def planted():
    """Class 2 differs faintly from class 1 in band 13 alone, and class 3 is just like class 1."""
    truth = 1 + np.arange(32 * 32).reshape(32, 32) % 3
    values = grouped()
    values[truth == 2, 12] += 0.4
    return values, truth


def test_labels_find_the_band_that_tells_their_classes_apart_and_name_the_pair_that_none_does(planted):
    values, truth = planted
    assert 13 not in hc.select_bands(values, 2).bands
    selection = hc.select_bands(values, 2, train=truth)
    assert 13 in selection.bands
    assert (selection.method, selection.votes) == ("supervised", None)
    assert selection.to_dict()["confusions"] == [
        {"first": "Class 1", "second": "Class 3", "share": pytest.approx(0.5, abs=0.08)}
    ]


def test_labels_keep_the_required_bands(planted):
    values, truth = planted
    assert {1, 13} < set(hc.select_bands(values, 3, train=truth, require_bands=[1]).bands)


def test_the_gaussian_error_is_that_of_the_mahalanobis_distance():
    from scipy.stats import norm

    spectra, classes = np.random.default_rng(0).normal(size=(80, 5)).cumsum(1), np.arange(80) % 2
    first, second = spectra[::2, [0, 3, 4]], spectra[1::2, [0, 3, 4]]
    covariance = (np.cov(first.T) + np.cov(second.T)) / 2 + 0.1 * np.eye(3)
    difference = first.mean(0) - second.mean(0)
    expected = 80 * norm.cdf(-np.sqrt(difference @ np.linalg.solve(covariance, difference)) / 2)
    assert GaussianClasses(Training(spectra, classes, ["a", "b"])).errors([0, 3], 0.1)[4] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"n": "many"}, '"auto"'),
        ({"width": "wide"}, "as in 20nm"),
        ({"width": -5}, "above 0"),
        ({"width": "20 kg"}, "as in 20nm"),
        ({"width": 4}, "narrowest band is 10 nm"),
        ({"width": 900}, "span no filter"),
        ({"width": 100, "n": 22}, "22 filters"),
        ({"width": 60, "require_bands": [1]}, "required band 1"),
        ({"train": np.ones((32, 32), int)}, "1 class"),
        ({"train": np.pad([[2]], (0, 31), constant_values=1)}, "Class 2 has one labelled pixel"),
        ({"train_field": "name"}, "--train"),
    ],
)
def test_a_bad_request_names_its_cause(settings, cause):
    with pytest.raises(hc.HsiclustError, match=cause):
        hc.select_bands(cube_of(grouped()), **{"n": 3} | settings)


def test_a_width_needs_wavelengths():
    with pytest.raises(hc.HsiclustError, match="--wavelengths"):
        hc.select_bands(grouped(), 3, width=20)
