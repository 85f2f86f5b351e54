"""What holds for every numpy estimator."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from hsiclust import HsiclustError, core
from hsiclust.core import DDLK, DDLSSC, DLK, DLSSC, DTLK, SSC, TLK

every = pytest.mark.parametrize("method", [SSC, DLK, DLSSC, DDLK, DDLSSC, TLK, DTLK])
SAMPLES, TRUTH = make_blobs(240, 12, centers=4, cluster_std=2, random_state=0)


@every
def test_scikit_learns_checks(method):
    check_estimator(method(), on_skip=None)


@every
@pytest.mark.parametrize("whiten", [True, False])
def test_blobs_are_found_and_new_samples_join_them(method, whiten):
    model = method(4, whiten=whiten, random_state=0).fit(SAMPLES[:160])
    assert adjusted_rand_score(TRUTH, np.r_[model.labels_, model.predict(SAMPLES[160:])]) == 1
    assert np.array_equal(model.predict(SAMPLES[:160]), model.labels_)
    assert np.allclose(model.transform(SAMPLES[:160]), model.codes_)


@every
def test_two_blobs_in_many_noisy_features_are_found(method):
    samples, truth = make_blobs(300, 200, centers=2, cluster_std=12, random_state=0)
    assert adjusted_rand_score(truth, method(2, random_state=0).fit_predict(samples)) > 0.8


@pytest.mark.parametrize("method", [DLK, DLSSC, DDLK, DDLSSC, TLK, DTLK])
def test_the_objective_falls_and_the_codes_do_not_collapse(method):
    model = method(4, random_state=0).fit(SAMPLES)
    history = np.array(model.objective_)
    assert history[-1] < history[0] and np.diff(history).max() < 1e-3 * np.ptp(history)
    assert model.codes_.std(0).min() > 0.01 * model.codes_.std(0).max() > 1e-4


@every
@pytest.mark.parametrize(
    "form", [csr_array, np.ndarray.tolist, lambda x: x * 1e-9, lambda x: x * 1e9, lambda x: x + 1e6]
)
def test_form_scale_and_offset_change_nothing(method, form):
    plain, other = (method(4, random_state=0).fit(samples) for samples in (SAMPLES, form(SAMPLES)))
    assert np.array_equal(plain.labels_, other.labels_)
    assert plain.objective_[-1] == pytest.approx(other.objective_[-1], rel=1e-3)


@every
@pytest.mark.parametrize(
    ("samples", "count"),
    [
        (np.array([[0.0], [1]]), 2),
        (np.eye(5), 5),
        (np.eye(3).repeat(40, 0), 3),
        (np.c_[np.arange(30) // 10, np.zeros(30)], 3),
    ],
)
def test_few_distinct_samples_each_get_a_cluster(method, samples, count):
    labels = method(count, random_state=0).fit_predict(samples)
    assert adjusted_rand_score(np.unique(samples, axis=0, return_inverse=True)[1], labels) == 1


@pytest.mark.parametrize(
    ("model", "samples", "message"),
    [
        (DLK(0), SAMPLES, "n_clusters must be a whole number"),
        (DDLK(depth=1.5), SAMPLES, "depth must be"),
        (TLK(penalty=float("nan")), SAMPLES, "penalty must be a positive"),
        (DTLK(init=SAMPLES[:8]), SAMPLES, "init must be one of"),
        (SSC(random_state=-1), SAMPLES, "random_state"),
        (SSC(5), SAMPLES[:4], "too few"),
        (SSC(5), np.eye(3).repeat(4, 0), "Only 3 samples are distinct"),
        (DLSSC(2), np.ones((9, 3)), "are equal"),
        (TLK(2), csr_array((9, 3)), "are equal"),
        (DLK(2), SAMPLES * np.nan, "NaN"),
        (DLK(2), SAMPLES.reshape(-1, 3, 4), "dim 3"),
    ],
)
def test_bad_input_is_refused_with_its_cause(model, samples, message):
    with pytest.raises(HsiclustError, match=message):
        model.fit(samples)


@every
def test_repeated_samples_are_not_cut_off_as_clusters(method):
    rows = np.r_[np.arange(6).repeat(40), np.arange(240), np.arange(240)]
    model = method(4, random_state=0).fit(SAMPLES[rows])
    assert adjusted_rand_score(TRUTH[rows], model.labels_) == 1 and len(model.distinct_) == 240
    if hasattr(model, "coef_"):
        expressed, expressing = model.affinity_matrix_.nonzero()
        assert np.mean(TRUTH[rows[expressed]] == TRUTH[rows[expressing]]) > 0.99 and model.coef_.shape == (720, 720)


def test_a_corpus_is_never_densified():
    random = np.random.default_rng(0)
    topics, rows = np.arange(1000) % 4, np.arange(1000).repeat(40)
    words = np.where(
        random.random(len(rows)) < 0.5,
        random.integers(0, 100, len(rows)) + 100 * topics[rows],
        random.integers(0, 30_000, len(rows)),
    )
    corpus = csr_array((np.ones(len(rows)), (rows, words)), shape=(1000, 30_000))
    tracemalloc.start()
    labels = TLK(4, n_components=20, random_state=0).fit_predict(corpus)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert adjusted_rand_score(topics, labels) == 1 and peak < 1000 * 30_000 * 8 / 4


def test_a_missing_torch_is_named_with_the_command_that_brings_it(monkeypatch):
    monkeypatch.setattr("hsiclust.errors.find_spec", lambda name: None)
    with pytest.raises(HsiclustError, match=r"DSC needs torch.*pip install"):
        core.__getattr__("DSC")


def test_the_shared_parts_import_neither_scikit_learn_nor_torch():
    parts = ", ".join(f"hsiclust.core.{name}" for name in ("cut", "dictionary", "expression", "transform"))
    code = f"import sys, {parts}; print({{'sklearn', 'torch'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
