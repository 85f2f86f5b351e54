import numpy as np
import pytest
from scipy.optimize import approx_fprime

from hsiclust.core.kmeans import KMeansTerm
from hsiclust.core.transform import DeepTransform, transform_cost, update_transform


@pytest.mark.parametrize("width", [5, 3])
def test_the_closed_form_is_the_minimum(width):
    random = np.random.default_rng(0)
    samples, codes = random.normal(size=(30, 5)), random.normal(size=(30, width))
    best = update_transform(samples, codes, 2.0).ravel()

    def cost(flat):
        transform = flat.reshape(width, 5)
        volume = np.linalg.slogdet(transform @ (samples.T @ samples + 2 * np.eye(5)) @ transform.T)[1]
        return np.sum((samples @ transform.T - codes) ** 2) + 2 * (flat @ flat - volume / 2)

    assert np.abs(approx_fprime(best, cost)).max() < 1e-4
    assert all(cost(best + 0.3 * random.normal(size=best.shape)) > cost(best) for _ in range(50))


def test_a_square_transform_minimises_the_printed_objective():
    samples, codes = np.random.default_rng(0).normal(size=(2, 30, 4))
    best = update_transform(samples, codes, 2.0)
    assert np.allclose(2 * (samples @ best.T - codes).T @ samples + 2.0 * (2 * best - np.linalg.inv(best).T), 0)
    slope = approx_fprime(best.ravel(), lambda flat: transform_cost(flat.reshape(4, 4), samples, codes, 2.0))
    assert np.abs(slope).max() < 1e-4


@pytest.mark.parametrize("widths", [(6,), (8, 6, 4)])
def test_rounds_over_a_batch_lower_the_objective_without_collapse(widths):
    samples = np.random.default_rng(0).normal(size=(4, 50, 8)).astype("f4")
    model, term = DeepTransform(samples, widths), KMeansTerm(np.tile(np.arange(50) % 3, (4, 1)), 3)
    history = [model.objective(term)]
    for _ in range(10):
        model.update(term)
        history.append(model.objective(term))
    codes = model.forward(samples)
    assert np.all(np.diff(history) < 1e-3) and history[-1] < history[0]
    assert codes.dtype == np.float32 and codes.min() >= model.floors[-1]
    assert np.linalg.svd(codes.reshape(200, -1))[1].min() > 1


def test_it_shrinks_the_direction_in_which_clusters_spread():
    labels = np.arange(200) % 2
    samples = np.c_[2.0 * labels - 1, np.random.default_rng(0).normal(size=200)]
    model = DeepTransform(samples, [2], penalty=0.05)
    for _ in range(30):
        model.update(KMeansTerm(labels, 2))
    between, within = np.linalg.norm(model.forward(np.eye(2)), axis=1)
    assert between > 2 * within
