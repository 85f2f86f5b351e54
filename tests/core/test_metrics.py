from itertools import permutations

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics as reference

from hsiclust.core import metrics


def labellings(seed):
    random = np.random.default_rng(seed)
    truth = random.integers(0, random.integers(1, 6), random.integers(2, 200)) * 3
    noise = random.integers(0, random.integers(1, 8), len(truth)) * 3
    return truth, np.where(random.random(len(truth)) < random.random(), truth, noise)


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
@pytest.mark.parametrize("seed", range(25))
def test_scores_agree_with_scikit_learn(seed):
    truth, found = labellings(seed)
    table, square = metrics.contingency(truth, found), metrics.confusion(truth, found)
    assert np.array_equal(square, reference.confusion_matrix(truth, found))
    assert metrics.overall_accuracy(square) == pytest.approx(reference.accuracy_score(truth, found))
    assert metrics.average_accuracy(square) == pytest.approx(reference.balanced_accuracy_score(truth, found))
    assert metrics.kappa(square) == pytest.approx(np.nan_to_num(reference.cohen_kappa_score(truth, found)))
    assert metrics.ari(table) == pytest.approx(reference.adjusted_rand_score(truth, found))
    for ours, theirs in (("mean", "arithmetic"), ("max", "max")):
        wanted = reference.normalized_mutual_info_score(truth, found, average_method=theirs)
        assert metrics.nmi(table, ours) == pytest.approx(wanted, abs=1e-9)
    for score in (metrics.ari, metrics.nmi, metrics.purity, metrics.entropy, metrics.matched_accuracy):
        assert score(square) == pytest.approx(score(table)), "empty rows and columns change nothing"


def test_purity_and_entropy_of_one_pure_and_one_evenly_mixed_cluster():
    table = np.array([[4, 2], [0, 2]])
    assert metrics.purity(table) == 0.75
    assert metrics.entropy(table) == pytest.approx(0.5)


def test_ari_of_a_billion_samples_does_not_overflow():
    assert metrics.ari(np.array([[4, 1], [1, 4]]) * 10**8) == pytest.approx(0.36)


@pytest.mark.parametrize("shape", [(3, 5), (4, 4), (5, 3)])
def test_matching_finds_the_best_of_all_pairings(shape):
    table = np.random.default_rng(0).integers(0, 30, shape)
    wide = table if shape[0] <= shape[1] else table.T
    best = max(wide[range(len(wide)), order].sum() for order in permutations(range(wide.shape[1]), len(wide)))
    assert metrics.matched_accuracy(table) == best / table.sum()


def test_no_cluster_is_given_a_class_that_it_never_meets():
    table = np.array([[9, 4, 0], [1, 0, 0]])
    assert metrics.match_one_to_one(table).tolist() == [0, -1, -1]
    assert metrics.match_majority(table).tolist() == [0, 0, -1]


@pytest.mark.parametrize(("right", "count"), [(0, 1), (1, 1), (0, 9), (7, 9), (9, 9), (180, 200)])
def test_interval_of_lone_samples_is_clopper_pearson(right, count):
    found = metrics.accuracy_interval(np.arange(count) < right, np.ones(count))
    assert found == pytest.approx(tuple(binomtest(right, count).proportion_ci()))


def test_flawless_polygons_count_as_one_sample_each():
    assert metrics.accuracy_interval([500] * 8, [500] * 8) == pytest.approx(tuple(binomtest(8, 8).proportion_ci()))


@pytest.mark.parametrize("groups", [6, 40])
@pytest.mark.parametrize("accuracy", [0.7, 0.95])
def test_interval_covers_the_truth_when_polygons_err_together(groups, accuracy):
    random, covered = np.random.default_rng(0), 0
    for _ in range(400):
        sizes = np.ceil(random.lognormal(4, 1, groups)).astype(int)
        low, high = metrics.accuracy_interval(
            random.binomial(sizes, random.beta(accuracy, 1 - accuracy, groups)), sizes
        )
        covered += low <= accuracy <= high
    assert covered >= 0.95 * 400
