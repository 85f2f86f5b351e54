"""Answers that plain k-means does not find."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

from hsiclust.core import DDLK, DDLSSC, DLK, DLSSC, DTLK, SSC, TLK, graph_kmeans


def subspaces(dimensions, noise, seed=0):
    random = np.random.default_rng(seed)
    bases = np.linalg.qr(random.normal(size=(4, 30, dimensions)))[0]
    samples = (random.normal(size=(4, 50, dimensions)) @ bases.mT).reshape(200, 30)
    return samples + noise * random.normal(size=samples.shape), np.arange(200) // 50


@pytest.mark.parametrize("method", [SSC, DLSSC, DDLSSC])
@pytest.mark.parametrize(("dimensions", "noise"), [(2, 0), (3, 0.01), (4, 0.03), (8, 0.05)])
def test_a_union_of_subspaces_is_recovered(method, dimensions, noise):
    samples, truth = subspaces(dimensions, noise)
    model = method(4, random_state=0).fit(samples)
    affinity = model.affinity_matrix_.toarray()
    assert adjusted_rand_score(truth, model.labels_) > 0.97
    assert np.array_equal(affinity, affinity.T) and not affinity.diagonal().any()
    assert affinity[truth[:, None] != truth].sum() < 0.02 * affinity.sum()


def test_lines_through_the_origin_take_the_signed_form():
    samples, truth = subspaces(1, 0)
    model = SSC(4, whiten=False, random_state=0).fit(samples)
    assert adjusted_rand_score(truth, model.labels_) == 1 and not model.convex_ and model.coef_.min() < 0


def test_near_copies_are_not_cut_off_as_clusters():
    samples, truth = make_blobs(200, 20, centers=4, cluster_std=5, random_state=0)
    twins = samples.repeat(2, 0) + 0.01 * np.random.default_rng(0).normal(size=(400, 20))
    assert adjusted_rand_score(truth.repeat(2), SSC(4, random_state=0).fit_predict(twins)) > 0.9


def test_rings_are_recovered():
    samples, truth = make_circles(400, noise=0.04, factor=0.5, random_state=0)
    assert adjusted_rand_score(truth, SSC(2, random_state=0).fit_predict(samples)) == 1


@pytest.mark.parametrize("method", [DLK, DDLK, TLK, DTLK])
def test_joint_training_separates_long_clusters_that_piecemeal_training_cuts_across(method):
    random = np.random.default_rng(0)
    truth = np.arange(400) % 2
    samples = np.c_[truth + 0.05 * random.normal(size=400), random.uniform(-2, 2, 400)]
    joint, piecemeal = (method(2, joint=joint, whiten=False, random_state=0).fit(samples) for joint in (True, False))
    assert adjusted_rand_score(truth, KMeans(2, random_state=0).fit_predict(samples)) < 0.1
    assert adjusted_rand_score(truth, joint.labels_) == 1
    spread = [model.codes_[truth == 0].var(0).sum() / model.codes_.var(0).sum() for model in (joint, piecemeal)]
    assert spread[0] < spread[1] / 2


@pytest.mark.parametrize("method", [DDLK, DDLSSC, DTLK])
def test_depth_and_width_shape_the_layers(method):
    samples, truth = make_blobs(150, 32, centers=3, random_state=0)
    model = method(3, depth=2, width=8, whiten=False, random_state=0).fit(samples)
    assert [layer.shape for layer in model.model_.layers] == [(16, 32), (8, 16)]
    assert adjusted_rand_score(truth, model.labels_) == 1


@pytest.mark.parametrize("init", ["diffusion", "cut", "k-means++"])
def test_every_start_labels_more_samples_than_the_cut_takes(monkeypatch, init):
    monkeypatch.setattr(graph_kmeans, "_GRAPH_SAMPLES", 100)
    samples, truth = make_blobs(500, 6, centers=3, random_state=0)
    assert adjusted_rand_score(truth, DLK(3, init=init, random_state=0).fit_predict(samples)) == 1


@pytest.mark.parametrize("method", [DLK, DDLK, DTLK])
def test_training_does_not_break_curved_clusters(method):
    samples, truth = make_moons(400, noise=0.05, random_state=0)
    model = method(2, random_state=0).fit(samples[:300])
    assert adjusted_rand_score(truth, np.r_[model.labels_, model.predict(samples[300:])]) == 1


@pytest.mark.parametrize("method", [DLK, DDLK])
def test_training_improves_on_the_start(method):
    samples, species = load_iris(return_X_y=True)
    start, trained = (method(3, max_iter=rounds, random_state=0).fit_predict(samples) for rounds in (0, 30))
    assert adjusted_rand_score(species, trained) > adjusted_rand_score(species, start) + 0.1
