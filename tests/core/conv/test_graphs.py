import numpy as np
import pytest
from scipy.sparse import csr_array

from hsiclust.core.axes import unit_rows
from hsiclust.core.conv.links import strongest_links
from hsiclust.core.conv.ridge import cut_expression, ridge_coefficients
from hsiclust.core.cut import diffusion_cut, modularity
from hsiclust.core.metrics import contingency, matched_accuracy


def test_ridge_coefficients_match_a_regression_on_the_other_samples():
    codes = np.random.default_rng(0).normal(size=(7, 4))
    coefficients = ridge_coefficients(codes, 0.5)
    for row in range(7):
        others = np.delete(codes, row, 0)
        expected = np.linalg.solve(others @ others.T + 0.5 * np.eye(6), others @ codes[row])
        np.testing.assert_allclose(coefficients[row], np.insert(expected, row, 0), atol=1e-6)


def test_strongest_links_by_hand():
    index, values = np.array([[1, 2], [0, 2], [0, 1]]), np.array([[4, 2], [-1, 3], [-1, -2]])
    expected = [[0, 1, 0.25], [1, 0, 1], [0.25, 1, 0]]
    np.testing.assert_allclose(strongest_links(index, values, 2, power=2).toarray(), expected)


def test_modularity_of_two_separate_pairs():
    pairs = csr_array(np.kron(np.eye(2), [[0, 1], [1, 0]]))
    scores = [modularity(pairs, np.array(labels)) for labels in ([0, 0, 1, 1], [0, 0, 0, 0], [0, 1, 0, 1])]
    assert scores == [0.5, 0, -0.5]


@pytest.mark.parametrize("sizes", [(40, 40, 40), (90, 40, 20)])
def test_cut_finds_a_union_of_subspaces(sizes):
    random = np.random.default_rng(0)
    codes = np.vstack([random.normal(size=(size, 5)) @ random.normal(size=(5, 40)) for size in sizes])
    codes = unit_rows(codes + random.normal(0, 0.2, codes.shape))
    labels, _ = cut_expression(codes, ridge_coefficients(codes, 4), 3, random)
    assert matched_accuracy(contingency(np.repeat(range(3), sizes), labels)) == 1


def test_cut_tells_apart_curves_that_run_side_by_side():
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    ring, classes = unit_rows(np.exp(8 * np.cos(angles[:, None] - angles))), np.repeat([0, 1], 40)
    codes = unit_rows(np.hstack([np.tile(ring, (2, 1)), 0.4 * np.kron(np.eye(2), ring)]))
    coefficients, random = ridge_coefficients(codes, 4), np.random.default_rng(0)
    broad = strongest_links(np.tile(np.arange(80), (80, 1)), coefficients, 7)
    assert matched_accuracy(contingency(classes, diffusion_cut(broad, 2, random))) < 0.7
    assert matched_accuracy(contingency(classes, cut_expression(codes, coefficients, 2, random)[0])) == 1
