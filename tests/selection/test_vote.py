from itertools import permutations

import numpy as np
import pytest

from hsiclust.selection.start import Start
from hsiclust.selection.vote import assign, central_bands, look_up, vote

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


def impartial(clusters, bands, fixed=0):
    return Start(np.arange(clusters), np.ones((clusters, bands)), fixed)


def test_the_lookup_gives_the_thesis_its_table():
    bands, shares = look_up(np.array(TABLE_3_1), impartial(5, 100))
    assert bands.tolist() == [15, 29, 56, 4, 77]
    assert (8 * shares[range(5), bands]).tolist() == [4, 3, 3, 3, 3]
    assert shares.sum(1).tolist() == [1] * 5


def test_a_band_that_wins_two_clusters_goes_where_the_total_is_greatest():
    named = np.array([[7] * 6 + [3] * 4, [7] * 5 + [1, 1, 2, 4, 5]]).T
    assert look_up(named, impartial(2, 8)).bands.tolist() == [3, 7]


def test_a_required_band_keeps_its_cluster_without_a_vote():
    assert look_up(np.array([[5, 0], [5, 0], [5, 3]]), impartial(2, 6, fixed=1)).bands.tolist() == [0, 3]


def test_patches_name_the_nearest_band_after_merit():
    codes, centres = np.array([[[0.0], [3.0], [9.0]]]), np.array([[[1.0]]])
    assert vote(codes, centres, impartial(1, 3)).bands.tolist() == [0]
    assert vote(codes, centres, Start(np.array([1]), np.array([[0.26, 1, 1]]))).bands.tolist() == [0]
    assert vote(codes, centres, Start(np.array([1]), np.array([[0.24, 1, 1]]))).bands.tolist() == [1]


def test_a_flat_patch_names_the_band_of_most_merit():
    start = Start(np.array([2]), np.array([[0.5, 0.1, 1]]))
    assert vote(np.zeros((1, 3, 4), np.float32), np.zeros((1, 1, 4), np.float32), start).bands.tolist() == [2]


@pytest.mark.parametrize("seed", range(10))
def test_assignment_matches_exhaustive_search(seed):
    scores = np.random.default_rng(seed).random((3, 5))
    assert tuple(assign(scores)) == max(permutations(range(5), 3), key=lambda p: scores[range(3), p].sum())


def test_central_bands_lie_nearest_their_means():
    images = np.array([[0.0], [1], [5], [10], [12], [13]])
    assert central_bands(images, np.array([0, 0, 0, 1, 1, 1]), 2).tolist() == [1, 4]
