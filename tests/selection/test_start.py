import numpy as np

from hsiclust.selection.start import Criterion, informative_start
from tests.selection.cubes import grouped, request


def test_gains_are_differences_of_the_criterion():
    criterion = Criterion(request(grouped(), 3).statistics, 3)
    covariance = criterion.swept.copy()

    def value(bands):
        pairs = np.ix_(bands, bands)
        volume = np.linalg.slogdet(covariance[pairs])[1]
        return volume + criterion.alone[bands].sum() - np.triu(criterion.together[pairs], 1).sum()

    others = np.setdiff1d(range(24), [2, 11])
    expected = [-np.inf if band not in others else value([2, 11, band]) - value([2, 11]) for band in range(24)]
    for band in 2, 20, 11:
        criterion.toggle(band)
    np.testing.assert_allclose(criterion.gains(without=20), expected)
    criterion.toggle(20)
    np.testing.assert_allclose(criterion.gains(), expected)


def test_the_start_is_the_quiet_band_of_each_group():
    noise = np.full(24, 0.3)
    noise[[1, 14, 19]] = 0.02
    start = informative_start(request(grouped(noise=noise), 3))
    assert sorted(start.bands) == [1, 14, 19]
    assert start.merits[range(3), start.bands].tolist() == [1, 1, 1]
    assert np.delete(start.weights, start.bands).max() < 0.1


def test_a_required_band_stands_for_its_group():
    start = informative_start(request(grouped(), 3, required=(8,)))
    assert start.bands[0] == 8
    assert sorted(start.bands // 8) == [0, 1, 2]


def test_a_narrow_run_that_varies_on_its_own_gets_no_place():
    images = grouped((1, 1, 1, 1), noise=0)
    ground = images[..., :3] @ np.cos(np.outer([1, 2, 3], np.linspace(0, 3, 72)))
    ground[..., 34:38] += 20 * images[..., 3:]
    values = ground + np.random.default_rng(0).normal(0, 0.02, ground.shape)
    assert not set(informative_start(request(values, 3)).bands) & {34, 35, 36, 37}


def test_among_few_bands_one_that_varies_on_its_own_is_kept():
    assert 3 in informative_start(request(grouped((3, 1), noise=0.02), 2)).bands
