import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hsiclust.features.smoothing import changes, smooth, typical_change


def test_one_pass_worked_by_hand():
    features, costs = np.float32([[0, 3, 9]])[..., None], np.full((2, 1, 3), np.inf, np.float32)
    costs[1, 0, :2] = 0, np.log(2)
    np.testing.assert_allclose(smooth(features, costs, 1).ravel(), [1.5, 7.5 / 2.5, 10.5 / 1.5], rtol=1e-6)


@given(st.integers(1, 12), st.integers(1, 30), st.integers(1, 30), st.integers(0, 99))
def test_a_pixel_reaches_so_far_and_no_farther(reach, height, width, seed):
    row, column = np.random.default_rng(seed).integers([height, width])
    spike = np.zeros((height, width, 1), np.float32)
    spike[row, column] = 1
    spread = smooth(spike, changes(0 * spike, np.ones((height, width), bool)), reach)[..., 0]
    rows, columns = np.indices(spread.shape)
    assert not spread[np.maximum(abs(rows - row), abs(columns - column)) > reach].any()
    assert spread[row, column] > 0


def test_nothing_crosses_an_edge_or_comes_from_masked_pixels():
    features, valid = np.ones((20, 20, 2), np.float32), np.ones((20, 20), bool)
    features[:, 10:], features[5], valid[5] = 8, 1000, False
    np.testing.assert_allclose(smooth(features, changes(features, valid), 15)[valid], features[valid], rtol=1e-6)


def test_repeated_and_missing_pixels_are_not_typical():
    assert typical_change(np.array([0, 0, 0, 2, 4, np.inf, np.inf, np.inf])) == 3
