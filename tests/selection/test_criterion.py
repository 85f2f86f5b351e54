import numpy as np

import hsiclust as hc
from hsiclust.selection.criterion import BandSet, Criterion
from tests.selection.cubes import grouped, request


def best(values, count, required=()):
    statistics = request(values, count).statistics
    return Criterion(statistics.correlation, statistics.noise).best_bands(count, required)


def test_gains_are_differences_of_the_criterion():
    statistics = request(grouped(), 3).statistics
    criterion = Criterion(statistics.correlation, statistics.noise)

    def value(bands):
        pairs = np.ix_(bands, bands)
        volume = np.linalg.slogdet(criterion.covariance[pairs])[1]
        alone = criterion.band_scores(statistics.noise)[bands].sum()
        return volume + alone - np.triu(criterion.pair_costs(3)[pairs], 1).sum()

    expected = [-np.inf if band in (2, 11) else value([2, 11, band]) - value([2, 11]) for band in range(24)]
    chosen = BandSet(criterion, 3)
    for band in 2, 20, 11:
        chosen.toggle(band)
    np.testing.assert_allclose(chosen.gains(without=20), expected)
    chosen.toggle(20)
    np.testing.assert_allclose(chosen.gains(), expected)


def test_logdet_takes_the_quiet_band_of_each_group_and_has_no_votes():
    noise = np.full(24, 0.3)
    noise[[1, 14, 19]] = 0.02
    selection = hc.select_bands(grouped(noise=noise), 3, "logdet")
    assert (selection.bands, selection.votes) == ([2, 15, 20], None)


def test_a_required_band_stands_for_its_group():
    bands = best(grouped(), 3, required=(8,))
    assert bands[0] == 8
    assert sorted(bands // 8) == [0, 1, 2]


def test_a_narrow_run_that_varies_on_its_own_gets_no_place():
    images = grouped((1, 1, 1, 1), noise=0)
    ground = images[..., :3] @ np.cos(np.outer([1, 2, 3], np.linspace(0, 3, 72)))
    ground[..., 34:38] += 20 * images[..., 3:]
    values = ground + np.random.default_rng(0).normal(0, 0.02, ground.shape)
    assert not set(best(values, 3)) & {34, 35, 36, 37}


def test_among_few_bands_one_that_varies_on_its_own_is_kept():
    assert 3 in best(grouped((3, 1), noise=0.02), 2)
