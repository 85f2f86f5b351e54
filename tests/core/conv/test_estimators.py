"""One contract over all the convolutional estimators."""

import pickle

import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from hsiclust.core import DCKM, DCTLSSC, DSC, ODSC, ContrastiveDCKM, DeConFCluster
from hsiclust.core.metrics import contingency, matched_accuracy
from hsiclust.errors import HsiclustError

SINGLE_VIEW = [DCKM, ContrastiveDCKM, DCTLSSC, DSC, ODSC]
ALL = [*SINGLE_VIEW, DeConFCluster]
CLASSES = np.arange(48) % 3


def shapes(seed=0, size=(14, 15)):
    """Noisy bars, posts and frames, each moved by up to a pixel."""
    random = np.random.default_rng(seed)
    stamps = np.zeros((3, 14, 15))
    stamps[0, 6:8, 2:12] = stamps[1, 2:12, 6:8] = stamps[2, 3:11, 3:11] = 1
    stamps[2, 5:9, 5:9] = 0
    stamps = stamps[:, np.arange(size[0]) * 14 // size[0]][:, :, np.arange(size[1]) * 15 // size[1]]
    moved = [np.roll(stamps[kind], random.integers(-1, 2, 2), (0, 1)) for kind in CLASSES]
    return moved + random.normal(0, 0.1, (len(CLASSES), *size))


def signals(seed=0):
    random = np.random.default_rng(seed)
    peaks = 8 + 12 * CLASSES + random.uniform(-1, 1, len(CLASSES))
    return np.exp(-(((np.arange(41) - peaks[:, None]) / 3) ** 2)) + random.normal(0, 0.05, (len(CLASSES), 41))


def views(seed=0):
    """Each view tells only one class from the rest, and their units are far apart."""
    random = np.random.default_rng(seed)
    return [
        unit * (np.outer(kind == CLASSES, np.cos(np.arange(width))) + random.normal(0, 0.15, (len(CLASSES), width)))
        for kind, width, unit in [(0, 12, 1e4), (1, 7, 1e-3)]
    ]


def planted(method, seed=0):
    return views(seed) if method is DeConFCluster else shapes(seed)


def model(method, **settings):
    return method(**{"n_clusters": 3, "max_iter": 2, "device": "cpu", "random_state": 0, **settings})


def accuracy(labels):
    return matched_accuracy(contingency(CLASSES, labels))


@pytest.mark.parametrize("joint", [True, False])
@pytest.mark.parametrize("method", ALL)
def test_finds_planted_clusters_as_the_objective_falls(method, joint):
    fitted = model(method, joint=joint, max_iter=4).fit(planted(method))
    assert accuracy(fitted.labels_) == 1
    assert len(fitted.objective_) == 5
    assert (fitted.objective_[1:] < fitted.objective_[0]).all()


@pytest.mark.parametrize("method", SINGLE_VIEW)
def test_clusters_signals(method):
    assert accuracy(model(method).fit_predict(signals())) == 1


@pytest.mark.parametrize("method", [DCKM, ContrastiveDCKM, ODSC])
@pytest.mark.parametrize("settings", [{"depth": 1}, {"depth": 3}, {"activation": "selu", "kernel_size": 4}], ids=str)
def test_other_layers(method, settings):
    assert accuracy(model(method, **settings).fit_predict(shapes(size=(28, 29)))) == 1


def test_overcomplete_encoder_ends_on_the_undercomplete_grid_with_half_the_channels():
    under, over = (model(DSC, encoder=kind).fit(shapes()) for kind in ["undercomplete", "overcomplete"])
    assert under.codes_.shape[1] == 2 * over.codes_.shape[1] == 64 * 4 * 4
    assert accuracy(over.labels_) == 1


@pytest.mark.parametrize("method", ALL)
def test_hard_training_collapses_nothing(method):
    settings = {"n_filters": 4} | ({} if method is DeConFCluster else {"kernel_size": 3})
    fitted = model(method, max_iter=10, batch_size=16, learning_rate=3e-3, mu=10, **settings).fit(planted(method))
    for name, filters in fitted.network_.named_parameters():
        if name.endswith(".weight"):
            assert torch.linalg.svdvals(filters).min() > 0.5
    spread = np.linalg.svd(fitted.codes_ - fitted.codes_.mean(0), compute_uv=False)
    assert spread[1] ** 2 > 0.1 * len(CLASSES)


@pytest.mark.parametrize("method", ALL)
def test_repeats_and_pickles_without_touching_global_generators(method):
    data = planted(method)
    before = pickle.dumps(np.random.get_state()), torch.get_rng_state()  # noqa: NPY002
    first = model(method, max_iter=1).fit(data)
    with torch.no_grad():
        second = pickle.loads(pickle.dumps(clone(first).fit(data)))
    assert not np.array_equal(model(method, max_iter=0, random_state=None).fit(data).codes_, first.codes_)
    np.testing.assert_array_equal(first.codes_, second.codes_)
    np.testing.assert_array_equal(first.labels_, second.labels_)
    assert pickle.dumps(np.random.get_state()) == before[0]  # noqa: NPY002
    assert torch.equal(torch.get_rng_state(), before[1])
    np.testing.assert_array_equal(np.hstack(data), np.hstack(planted(method)))


@pytest.mark.parametrize("method", ALL)
def test_labels_new_samples(method):
    data = planted(method)
    with pytest.raises(NotFittedError):
        model(method).predict(data)
    fitted = pickle.loads(pickle.dumps(model(method).fit(data)))
    np.testing.assert_allclose(fitted.transform(data), fitted.codes_, atol=1e-5)
    np.testing.assert_array_equal(fitted.predict(planted(method, seed=1)), fitted.labels_)
    one = [view[:1] for view in data] if method is DeConFCluster else data[:1]
    np.testing.assert_allclose(fitted.transform(one), fitted.codes_[:1], atol=1e-4)
    with pytest.raises(HsiclustError, match="in fit"):
        fitted.predict([view[:, 1:] for view in data] if method is DeConFCluster else data[:, 1:])


@pytest.mark.parametrize("method", [DCTLSSC, DSC, ODSC])
def test_affinity_links_only_samples_of_one_class(method):
    affinity = model(method).fit(shapes()).affinity_matrix_.toarray()
    np.testing.assert_array_equal(affinity, affinity.T)
    assert not affinity.diagonal().any()
    assert affinity[CLASSES[:, None] != CLASSES].sum() < 0.01 * affinity.sum()


@pytest.mark.parametrize("change", [lambda x: 1e-20 * x, lambda x: 1e30 * x, lambda x: 1e9 + x])
def test_units_do_not_matter(change):
    plain, changed = (model(DCKM, max_iter=0).fit(images).codes_ for images in [shapes(), change(shapes())])
    np.testing.assert_allclose(plain @ plain.T, changed @ changed.T, atol=1e-2)


def test_large_images_are_averaged_down():
    small, large = (model(DCTLSSC, resolution=14).fit(np.kron(shapes(), np.ones((1, n, n)))) for n in (1, 3))
    np.testing.assert_allclose(small.codes_, large.codes_, atol=1e-3)


@pytest.mark.parametrize("method", ALL)
@pytest.mark.parametrize(("shape", "count"), [((2, 1), 1), ((2, 3), 2), ((5, 2), 5), ((40, 1), 2), ((6, 4, 1), 2)])
def test_tiny_input(method, shape, count):
    data = np.random.default_rng(0).random(shape)
    fitted = model(method, n_clusters=count).fit([data.reshape(len(data), -1)] if method is DeConFCluster else data)
    assert fitted.labels_.shape == shape[:1]
    assert set(fitted.labels_) <= set(range(count))
    assert np.isfinite(fitted.objective_).all()


@pytest.mark.parametrize("method", ALL)
def test_copies_of_samples_are_no_cluster(method):
    rows, data = np.r_[:48, np.tile([0, 3, 6], 12)], planted(method)
    labels = model(method, max_iter=0).fit_predict([x[rows] for x in data] if method is DeConFCluster else data[rows])
    assert accuracy(labels[:48]) == 1
    np.testing.assert_array_equal(labels, labels[rows])


def test_an_empty_view_is_ignored():
    assert accuracy(model(DeConFCluster).fit_predict([*views(), np.zeros((48, 5)), np.full((48, 2), 7.0)])) == 1


@pytest.mark.parametrize(
    ("method", "settings", "data", "cause"),
    [
        (DCKM, {}, np.full((9, 4), np.nan), "NaN"),
        (DCKM, {}, np.ones((9, 4, 4, 3)), "height, width"),
        (DCKM, {}, np.ones((9, 4)), "distinct"),
        (DCKM, {}, np.eye(2), "too few"),
        (DCKM, {"depth": 0}, np.eye(9), "depth must be"),
        (DCKM, {"n_filters": (4, 0)}, np.eye(9), "n_filters must be"),
        (DCKM, {"device": "abacus"}, np.eye(9), "device='abacus'"),
        (DSC, {"learning_rate": 1e30}, np.eye(9), "Lower learning_rate"),
        (DCKM, {"learning_rate": 1e30, "max_iter": 1}, np.eye(9), "Lower learning_rate"),
        (DSC, {"encoder": "over"}, np.eye(9), "encoder must be"),
        (ODSC, {}, np.arange(40_000.0).reshape(-1, 2), "20,000 samples would take about 10.0 GB"),
        (DeConFCluster, {}, np.eye(9), "list of views"),
        (DeConFCluster, {}, [np.eye(9), np.eye(8)], "one row a sample"),
    ],
)
def test_refuses_with_the_cause(method, settings, data, cause):
    with pytest.raises(HsiclustError, match=cause):
        model(method, **settings).fit(data)


@pytest.mark.parametrize("method", ALL)
def test_counts_its_features_and_gives_data_frames(method):
    data = planted(method)
    fitted = model(method, max_iter=0).set_output(transform="pandas").fit(data)
    frame = fitted.transform(data)
    assert fitted.n_features_in_ == (12 + 7 if method is DeConFCluster else 14 * 15)
    assert frame.columns[1] == f"{method.__name__.lower()}1"
    np.testing.assert_allclose(frame.to_numpy(), fitted.codes_, atol=1e-5)
    np.testing.assert_array_equal(fitted.predict(data), fitted.labels_)


def test_local_contrast_is_chosen_only_under_uneven_light():
    random = np.random.default_rng(0)
    textures = 1 + 0.05 * random.normal(size=(3, 16, 16))
    slopes = random.uniform(-2, 2, (2, len(CLASSES), 1, 1))
    ramp = np.linspace(-1, 1, 16)
    lit = textures[CLASSES] * np.exp(0.3 * (slopes[0] * ramp + slopes[1] * ramp[:, None]))
    chosen, refused = (model(DSC, local_contrast=choice).fit(lit) for choice in ("auto", False))
    assert chosen.local_contrast_
    assert accuracy(chosen.labels_) == 1 > accuracy(refused.labels_)
    assert not model(DSC, max_iter=0).fit(shapes()).local_contrast_
