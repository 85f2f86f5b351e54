from importlib.util import find_spec
from itertools import permutations

import numpy as np
import pytest

import hsiclust as hc
from hsiclust.core.transform import DeepTransform
from hsiclust.selection import patches
from hsiclust.selection.criterion import BandSet, Criterion
from hsiclust.selection.methods import dtlk
from hsiclust.selection.vote import Ballot, assign, central_bands, look_up, patch_scores, standardised_codes
from tests.selection.cubes import grouped, request

VOTERS = ["dtlk", pytest.param("dctl-ssc", marks=pytest.mark.skipif(not find_spec("torch"), reason="needs torch"))]
NONE = np.zeros(0, int)
TABLE_3_1 = [
    [15, 29, 54, 11, 79],
    [32, 29, 42, 4, 77],
    [15, 45, 56, 7, 84],
    [15, 7, 46, 4, 77],
    [87, 16, 56, 16, 77],
    [6, 71, 15, 5, 69],
    [15, 33, 56, 4, 51],
    [54, 29, 55, 5, 26],
]


def test_the_lookup_gives_the_thesis_its_table():
    bands, shares = look_up(np.array(TABLE_3_1), np.zeros((5, 100)), NONE)
    assert bands.tolist() == [15, 29, 56, 4, 77]
    assert (8 * shares[range(5), bands]).tolist() == [4, 3, 3, 3, 3]
    assert shares.sum(1).tolist() == [1] * 5


def test_a_band_that_wins_two_clusters_goes_where_the_total_is_greatest():
    named = np.array([[7] * 6 + [3] * 4, [7] * 5 + [1, 1, 2, 4, 5]]).T
    assert look_up(named, np.zeros((2, 8)), NONE).bands.tolist() == [3, 7]


def test_a_required_band_keeps_its_cluster_without_a_vote():
    assert look_up(np.array([[5, 0], [5, 0], [5, 3]]), np.zeros((2, 6)), np.array([0])).bands.tolist() == [0, 3]


def test_a_patch_s_scores_agree_with_a_regression_for_each_place():
    random = np.random.default_rng(0)
    codes, start = standardised_codes(random.normal(size=(6, 9, 40))), np.array([7, 1, 4])
    noise = np.tile(random.uniform(0.01, 0.02, 9), (6, 1))
    criterion = Criterion(np.einsum("pbf,pcf->bc", codes, codes) / 6, noise[0])
    chosen = BandSet(criterion, 3)
    for band in start:
        chosen.toggle(band)
    scores = patch_scores(codes, noise, start)
    for place, band in enumerate(start):
        others = np.delete(start, place)
        coefficients = np.linalg.solve(criterion.covariance[np.ix_(others, others)], criterion.covariance[others])
        energies = np.square(codes - coefficients.T @ codes[:, others]).sum(-1)
        pooled = criterion.covariance.diagonal() - (coefficients * criterion.covariance[others]).sum(0)
        free = np.setdiff1d(range(9), others)
        own = np.log(1 + (energies - energies.mean(0))[:, free] / pooled[free])
        np.testing.assert_allclose(scores[:, place, free], chosen.gains(without=band)[free] + own, atol=1e-4)
        assert np.isneginf(scores[:, place, others]).all()


def two_regions():
    """Band 2 is the clean one in three quarters of the scene, but so noisy elsewhere that band 6 is best overall."""
    noise = np.full((64, 128, 16), 0.5)
    noise[..., 12] = 0.02
    noise[..., 5] = 0.2
    noise[:, :96, 1], noise[:, 96:, 1] = 0.02, 1.0
    return grouped((8, 8), noise=noise, shape=(64, 128))


@pytest.mark.parametrize("method", VOTERS)
def test_the_majority_overrules_the_whole_scene_and_a_share_is_an_area(method):
    assert hc.select_bands(two_regions(), 2, "logdet").bands == [6, 13]
    selection = hc.select_bands(two_regions(), 2, method)
    assert selection.bands == [2, 13]
    assert selection.votes == pytest.approx([0.72, 1], abs=0.12)
    assert selection.runners_up[0][0] == 6


@pytest.mark.parametrize("method", VOTERS)
def test_among_interchangeable_bands_none_has_a_majority(method):
    assert max(hc.select_bands(grouped((40,), noise=0.3, shape=(96, 96)), 3, method).votes) < 0.4


def test_with_noise_for_patches_the_winners_and_their_majority_are_gone(monkeypatch):
    random = np.random.default_rng(0)
    monkeypatch.setattr(patches, "_draw_patch", lambda block, _: random.normal(10, 1, (16, patches.SIZE**2)))
    selection = hc.select_bands(two_regions(), 2)
    assert selection.bands not in ([2, 13], [6, 13])
    assert max(selection.votes) < 0.5


def test_patches_judge_bands_through_the_transforms(monkeypatch):
    """Band 4 alone shows a second pattern. Transforms that are blind to the images cannot see that."""
    values = grouped((12,), shape=(64, 64))
    values[..., 3] += 0.5 * np.sin(np.arange(64) / 5)[:, None]
    seeing = hc.select_bands(values, 2)
    assert seeing.votes[seeing.bands.index(4)] > 0.9
    random = np.random.default_rng(0)
    monkeypatch.setattr(DeepTransform, "forward", lambda _, blocks: random.normal(size=(*blocks.shape[:-1], 16)))
    assert max(hc.select_bands(values, 2).votes) < 0.6


def test_learning_the_transforms_changes_the_votes():
    untrained, trained = (dtlk.choose(request(grouped(noise=0.3), 6), rounds=rounds).shares for rounds in (0, 2))
    assert not np.array_equal(untrained, trained)


def test_each_patch_clusters_the_bands_by_its_own_codes():
    asked = request(grouped((4, 4)), 2)
    ballot = Ballot(asked, patches.draw_patches(asked, 0))
    codes = np.tile(np.repeat([[0.0], [1.0]], 4, 0), (2, 1, 1))
    codes[1, 3] = 1
    labels = ballot.cluster(codes)
    assert labels[0, 3] == labels[0, 0] != labels[0, 7] == labels[1, 3]


def test_gaps_in_a_patch_are_filled_from_its_own_pixels():
    values = np.tile(np.repeat([1.0, 100.0], 40)[None, :, None], (20, 1, 3)) + np.arange(3)
    values[:, 24:56] = values[::3, ::2] = np.nan
    values += np.random.default_rng(0).normal(0, 0.01, values.shape)
    pixels = patches.draw_patches(request(values, 1), 0).pixels
    assert np.ptp(pixels, axis=(2, 3)).max() < 0.01 < np.ptp(pixels)


@pytest.mark.parametrize("seed", range(10))
def test_assignment_matches_exhaustive_search(seed):
    scores = np.random.default_rng(seed).random((3, 5))
    assert tuple(assign(scores)) == max(permutations(range(5), 3), key=lambda p: scores[range(3), p].sum())


def test_central_bands_lie_nearest_their_means():
    images = np.array([[0.0], [1], [5], [10], [12], [13]])
    assert central_bands(images, np.array([0, 0, 0, 1, 1, 1]), 2).tolist() == [1, 4]
