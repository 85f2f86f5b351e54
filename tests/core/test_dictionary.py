import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes, solve_sylvester

from hsiclust.core.axes import principal_axes
from hsiclust.core.dictionary import DeepDictionary, update_atoms
from hsiclust.core.expression import local_expression
from hsiclust.core.kmeans import KMeansTerm


def test_weights_act_as_repeats():
    samples, codes = np.random.default_rng(0).normal(size=(2, 20, 4))
    repeats = np.arange(20) % 3 + 1
    many, their_codes = samples.repeat(repeats, 0), codes.repeat(repeats, 0)
    assert np.allclose(update_atoms(samples, codes, repeats), orthogonal_procrustes(their_codes, many)[0])
    variances, axes = principal_axes(samples, 2, repeats)
    _, values, right = np.linalg.svd(many)
    assert np.allclose(variances, values[:2] ** 2 / len(many)) and np.allclose(abs(right[:2] @ axes), np.eye(2))


def test_codes_solve_the_sylvester_equation():
    samples, labels = np.random.default_rng(0).normal(size=(30, 6)), np.arange(30) % 3
    model = DeepDictionary(samples, [4])
    atoms, rest = model.layers[0], np.eye(30) - (labels[:, None] == labels) / 10
    model.update(KMeansTerm(labels, 3, mu=2))
    assert np.allclose(model.codes, solve_sylvester(2 * rest, atoms @ atoms.T, samples @ atoms.T))


@pytest.mark.parametrize("widths", [(4,), (8, 6, 4)])
@pytest.mark.parametrize("kind", ["k-means", "self-expression"])
def test_rounds_lower_the_objective_and_keep_the_scale(widths, kind):
    random = np.random.default_rng(0)
    labels, weights = np.arange(90) % 3, random.random(90) + 0.5
    samples = 5 * np.eye(8)[labels] + random.normal(size=(90, 8))
    model = DeepDictionary(samples, widths, weights)
    start = np.linalg.norm(model.codes)
    term = KMeansTerm(labels, 3, 1, weights) if kind == "k-means" else local_expression(model.codes, weights=weights)
    history = [model.objective(term)]
    for _ in range(10):
        model.update(term)
        term = term.refit(model.codes)
        history.append(model.objective(term))
    assert np.all(np.diff(history) < 1e-6) and history[-1] < history[0]
    assert np.linalg.norm(model.codes) > 0.9 * start


def test_without_a_margin_codes_are_non_negative():
    samples = np.random.default_rng(0).normal(size=(40, 6))
    model = DeepDictionary(samples, (6, 4), margin=0)
    model.update()
    assert model.codes.min() == model.forward(samples).min() == 0 < model.codes.max()


@pytest.mark.parametrize("kind", ["k-means", "self-expression"])
def test_learned_lengths_reach_a_minimum_of_the_objective(kind):
    random = np.random.default_rng(0)
    labels, weights = np.arange(60) % 2, random.random(60) + 0.5
    samples = np.c_[4.0 * labels - 2, np.zeros((60, 2))] + random.normal(size=(60, 3)) * [0.1, 1, 2]
    model = DeepDictionary(samples, [3], weights, rigidity=0.05)
    term = KMeansTerm(labels, 2, 0.3, weights) if kind == "k-means" else local_expression(samples, weights=weights)
    for _ in range(100):
        model.update(term)
    least, codes, lengths = model.objective(term), model.codes, model.lengths
    assert np.prod(lengths) == pytest.approx(1) and lengths[0] > 1 > lengths[-1]
    for _ in range(20):
        stretch = 0.01 * random.normal(size=3)
        model.lengths = lengths * np.exp(stretch - stretch.mean())
        model.codes = codes * lengths / model.lengths + 1e-3 * random.normal(size=codes.shape)
        assert model.objective(term) > least
