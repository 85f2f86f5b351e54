import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from hsiclust.core.kmeans import KMeansTerm, cluster_means, kmeans, lloyd, nearest, plus_plus, squared_distances


def test_four_points_by_hand():
    samples, centres = np.array([[0.0], [2], [10], [14]]), np.array([[1.0], [11]])
    assert squared_distances(samples, centres).tolist() == [[1, 121], [1, 81], [81, 1], [169, 9]]
    labels = nearest(samples, centres)
    means, sizes = cluster_means(samples, labels, 3, np.array([1.0, 1, 3, 1]))
    assert (labels.tolist(), means.ravel().tolist(), sizes.tolist()) == ([0, 0, 1, 1], [1, 11, 0], [2, 4, 0])


def test_a_weighted_batch_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    samples, weights, start = random.normal(size=(2, 3, 80, 4)), random.random(80), random.normal(size=(4, 4)) / 2
    found = lloyd(samples, start, weights)
    for problem in np.ndindex(2, 3):
        peer = KMeans(4, init=start, tol=0).fit(samples[problem], sample_weight=weights)
        assert np.array_equal(found.labels[problem], peer.labels_)
        assert found.inertia[problem] == pytest.approx(peer.inertia_)


@pytest.mark.parametrize("batch", [(), (3,)])
def test_planted_blobs_are_found(batch):
    random = np.random.default_rng(0)
    truth = np.arange(120) % 6
    samples = (10 * np.eye(6)[truth] + random.normal(size=(*batch, 120, 6))).astype("f4")
    found = kmeans(samples, 6, random)
    assert found.centres.dtype == np.float32
    assert all(adjusted_rand_score(truth, labels) == 1 for labels in found.labels.reshape(-1, 120))


def test_weightless_samples_start_no_cluster_and_empty_clusters_stay_put():
    samples = np.array([[100.0], [0], [1]])
    assert sorted(plus_plus(samples, 2, np.random.default_rng(0), np.array([0.0, 1, 1])).ravel()) == [0, 1]
    assert lloyd(samples[1:], np.array([[0.0], [50]])).centres.tolist() == [[0.5], [50]]
    assert kmeans(np.ones((5, 2)), 3, np.random.default_rng(0)).inertia == 0


def test_the_term_agrees_with_its_matrix_form():
    random = np.random.default_rng(0)
    target, weights, labels = random.normal(size=(20, 3)), random.random(20) + 0.1, np.arange(20) % 3
    members, mass = np.eye(3)[labels], np.diag(weights)
    rest = np.eye(20) - members @ np.linalg.inv(members.T @ mass @ members) @ members.T @ mass
    term = KMeansTerm(labels, 3, 2.5, weights)
    assert term.cost(target) == pytest.approx(2.5 * np.trace(target.T @ rest.T @ mass @ rest @ target))
    assert np.allclose(term.pull(target), np.linalg.solve(mass + 2.5 * rest.T @ mass @ rest, mass @ target))
    assert term.refit(target).cost(target) < term.cost(target)
