import numpy as np
import pytest
from scipy.spatial import KDTree

from hsiclust.core import expression
from hsiclust.core.expression import local_expression, neighbours, subspace_expression


def slopes(term, samples):
    """The gradient of the smooth part of each sample's objective."""
    errors = term.dense() @ samples - samples
    return 2 * np.einsum("ncf,nf->nc", samples[term.index], errors) + 2 * term.ridge[:, None] * term.coefficients


def test_neighbours_found_in_chunks_agree_with_a_tree(monkeypatch):
    monkeypatch.setattr(expression, "_PAIRS_AT_ONCE", 500)
    samples = np.random.default_rng(0).normal(size=(60, 3))
    index, distances = neighbours(samples, 5)
    lengths, expected = KDTree(samples).query(samples, range(2, 7))
    assert np.array_equal(np.sort(index), np.sort(expected)) and np.allclose(np.sort(distances), lengths**2)


@pytest.mark.parametrize(("features", "shift", "ridge"), [(3, 0, 0), (10, 0, 0.01), (40, 30, 1e-6)])
def test_signed_coefficients_meet_the_optimality_conditions(features, shift, ridge):
    samples = np.random.default_rng(0).normal(size=(60, features)) + shift
    term = subspace_expression(samples, 30, l1=0.01, ridge=ridge)
    slope, used = slopes(term, samples), term.coefficients != 0
    assert used.any(1).all() and not used.all() and not term.dense().diagonal().any()
    assert np.allclose(slope[used], -(term.l1 * np.sign(term.coefficients))[used], atol=1e-5)
    assert np.all(abs(slope[~used]) <= term.l1[~used] + 1e-3)


@pytest.mark.parametrize("ridge", [0, 0.2])
def test_local_coefficients_meet_the_optimality_conditions(ridge):
    samples = np.random.default_rng(0).normal(size=(60, 4))
    term = local_expression(samples, ridge=ridge)
    slope = slopes(term, samples) + term.l1
    assert term.coefficients.min() == 0 and np.allclose(term.coefficients.sum(1), 1)
    assert np.all((slope - slope.min(1, keepdims=True))[term.coefficients > 0] < 1e-3)


@pytest.mark.parametrize("express", [local_expression, subspace_expression])
def test_a_batch_is_its_problems_one_by_one(express):
    samples = np.random.default_rng(0).normal(size=(2, 3, 25, 4))
    term, alone = express(samples), express(samples[1, 2])
    assert np.allclose(term.dense()[1, 2], alone.dense())
    assert np.allclose(term.sparse().toarray()[-25:, -25:], alone.dense())
    assert np.allclose(term.pull(samples)[1, 2], alone.pull(samples[1, 2]))


@pytest.mark.parametrize("express", [local_expression, subspace_expression])
def test_repeated_and_zero_samples_give_finite_coefficients(express):
    samples = np.repeat(np.array([[0, 0], [1, 2], [3, 1]], "f4"), 6, 0)
    term = express(samples, 4, ridge=0)
    assert np.allclose(term.dense() @ samples, samples, rtol=0.06)


@pytest.mark.parametrize("dense_up_to", [0, 500])
def test_pulled_codes_have_no_gradient(monkeypatch, dense_up_to):
    monkeypatch.setattr(expression, "_DENSE_SAMPLES", dense_up_to)
    random = np.random.default_rng(0)
    target, weights = random.normal(size=(40, 3)), random.random(40) + 0.1
    term = local_expression(target, mu=5, weights=weights)
    codes = term.pull(target)

    def cost(codes):
        return weights @ ((codes - target) ** 2).sum(1) + term.cost(codes)

    for step in 1e-4 * random.normal(size=(5, 40, 3)):
        assert abs(cost(codes + step) - cost(codes - step)) < 1e-7
