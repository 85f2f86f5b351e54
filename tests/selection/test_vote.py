from importlib.util import find_spec
from itertools import permutations

import numpy as np
import pytest

import hsiclust as hc
from hsiclust.core.transform import DeepTransform
from hsiclust.selection import patches
from hsiclust.selection.criterion import BandSet
from hsiclust.selection.methods import dtlk
from hsiclust.selection.vote import Ballot, PatchScores, assign, central_bands, majority
from tests.selection.cubes import grouped, request

VOTERS = ["dtlk", pytest.param("dctl-ssc", marks=pytest.mark.skipif(not find_spec("torch"), reason="needs torch"))]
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


def test_the_majority_gives_the_thesis_its_table():
    found = [majority(column, np.zeros(100)) for column in np.array(TABLE_3_1).T]
    assert [(winner, 8 * shares[winner]) for winner, shares in found] == [(15, 4), (29, 3), (56, 3), (4, 3), (77, 3)]


def test_the_mean_score_settles_a_tie():
    assert majority(np.array([0, 0, 2, 2, 1]), np.array([1.0, 9, 2]))[0] == 2


def test_patch_scores_average_to_the_criterion_s_gains_and_follow_each_patch_s_residuals():
    random = np.random.default_rng(0)
    codes = random.normal(size=(6, 9, 40))
    codes[0, 2] *= 3
    scores = PatchScores(codes, np.tile(random.uniform(0.01, 0.02, 9), (6, 1)), np.array([7, 1, 5]))
    scores.put(2, 4)
    chosen = BandSet(scores.criterion, 3)
    for band in 7, 1, 4:
        chosen.toggle(band)
    for place, band in enumerate([7, 1, 4]):
        found = scores.for_place(place)
        np.testing.assert_allclose(np.exp(found).mean(0), np.exp(chosen.gains(without=band)))
        assert found[0].argmax() == 2 != found[1].argmax()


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
