import re

import numpy as np
import pytest

import hsiclust as hc
from hsiclust.mapping.classification import fitting
from tests.scenes import SAMPLE, SAMPLE_LABELS, fields


def cube_of(stored):
    return hc.as_cube(np.moveaxis(stored, 0, -1))


def few(truth, count, seed=0):
    layer, random = np.zeros_like(truth), np.random.default_rng(seed)
    for value in np.unique(truth[truth > 0]):
        places = np.flatnonzero(truth == value)
        layer.flat[random.choice(places, min(count, len(places) // 2), replace=False)] = value
    return layer


@pytest.mark.parametrize("spatial", ["composite", "joint", "none"])
def test_two_pixels_a_class_suffice_and_keep_their_values(spatial):
    stored, truth = fields()
    truth = np.array([0, 7, 300, 2, 41])[truth]
    result = hc.classify(cube_of(stored), few(truth, 2), spatial=spatial)
    assert np.array_equal(result.labels.values, truth)
    assert (result.accuracy.oa, result.accuracy.n) == (1, 8)
    assert result.accuracy.oa_interval[0] < 0.7


def test_indian_pines_from_15_labels_a_class():
    cube = hc.open_scene(SAMPLE, bands=range(5, 200, 10))
    truth = hc.open_labels(SAMPLE_LABELS, like=cube).values
    layer = few(truth, 15)
    result, tested = hc.classify(cube, layer, truth), (truth > 0) & (layer == 0)
    assert result.accuracy.n == tested.sum() == 10_015
    assert result.accuracy.oa == pytest.approx((result.labels.values == truth)[tested].mean())
    assert result.accuracy.oa > 0.9


@pytest.mark.parametrize("spatial", ["composite", "joint"])
def test_context_is_used_for_noisy_fields_but_not_for_a_fine_pattern(spatial):
    random = np.random.default_rng(0)
    base, truth = fields(48, 48, materials=1)[0], fields(48, 48, materials=2, size=(48, 24))[1]
    speckle = random.integers(1, 3, truth.shape)
    slope = np.linspace(-1, 1, len(base))[:, None, None]
    broad = hc.classify(cube_of(base + 10 * slope * truth), few(truth, 25), truth, spatial=spatial)
    fine = hc.classify(cube_of(base + 50 * slope * speckle), few(speckle, 25), speckle, spatial=spatial)
    assert broad.settings["spatial_scale"] > 1 and broad.accuracy.oa > 0.9
    assert fine.settings["spatial_scale"] == 1 and fine.accuracy.oa > 0.95


def test_labels_that_cannot_be_learned_validate_at_chance():
    """Each patch has its own spectrum and a class at random, which validation by pixels would score as perfect."""
    random, spread = np.random.default_rng(0), np.ones((5, 5), int)
    base = fields(50, 50, 12, materials=1)[0]
    stored = base + np.kron(random.normal(0, 100, (12, 10, 10)), spread)
    spread[0] = spread[:, 0] = 0
    layer = np.kron(random.integers(1, 5, (10, 10)), spread)
    result = hc.classify(cube_of(stored), layer)
    assert (result.labels.values == layer)[layer > 0].mean() > 0.99
    assert result.accuracy.validation == "cross-validation leaving out whole patches"
    assert (result.accuracy.n, result.accuracy.groups) == (1600, 100)
    assert result.accuracy.oa_interval[0] < 0.25 < result.accuracy.oa_interval[1]
    assert hc.evaluate(result, layer).is_training


def test_points_in_shared_fields_are_also_scored_as_on_new_ground():
    random, spread = np.random.default_rng(0), np.ones((20, 20), int)
    stored = fields(160, 160, 8, materials=1)[0] + np.kron(random.normal(0, 100, (8, 8, 8)), spread)
    layer = np.kron(random.integers(1, 5, (8, 8)), spread) * (np.indices((160, 160)) % 10 == 5).all(0)
    accuracy = hc.classify(cube_of(stored), layer).accuracy
    assert accuracy.oa > 0.95
    assert float(re.search(r"OA falls to ([.\d]+) \(95% interval", accuracy.notes[0])[1]) < 0.45


def test_training_data_as_the_reference_is_not_scored_and_lone_patches_are_named():
    stored, truth = fields()
    accuracy = hc.classify(cube_of(stored), truth, truth).accuracy
    assert accuracy.validation.startswith("cross-validation") and "4 classes (optimistic)" in accuracy.validation
    assert "only training pixels" in accuracy.notes[0] and "Class 1, Class 2" in accuracy.notes[1]


def test_very_many_labels_leave_room_for_a_rare_class():
    stored, truth = fields(200, 200, 12, materials=3, size=(20, 20))
    layer = np.where(truth == 3, few(truth, 2), truth)
    result = hc.classify(cube_of(stored), layer, spatial="none")
    assert result.settings["atoms"] == fitting.ATOMS
    assert np.array_equal(result.labels.values, truth)
    assert result.accuracy.n == fitting.VALIDATED and "random sample" in repr(result.accuracy)


@pytest.mark.parametrize(("spatial", "scale"), [("composite", 107), ("joint", 3)])
def test_tiles_join_without_seams_and_a_saved_model_repeats_them(spatial, scale, tmp_path):
    stored, truth = fields(24, 330, 8, noise=900, size=(12, 37))
    cube = cube_of(stored)
    result = hc.classify(cube, few(truth, 5), spatial=spatial, spatial_scale=scale)
    model, valid = result.model, np.ones(truth.shape, bool)
    whole = result.mapper(model.features.projection(cube.values), valid, np.s_[:, :])
    assert (result.labels.values != whole["labels"]).sum() <= 2
    assert np.isclose(result.margin.values, whole["margin"], atol=1e-3).mean() > 0.99
    result.model.save(tmp_path / "model.npz")
    assert np.array_equal(hc.load_model(tmp_path / "model.npz").apply(cube).labels, result.labels)


def test_a_model_maps_another_layout_of_the_same_materials():
    stored, truth = fields(noise=200)
    model = hc.classify(cube_of(stored), few(truth, 10), spatial_scale=107).model
    other, wanted = fields(60, 30, noise=200, size=(15, 15), seed=1)
    assert (model.apply(cube_of(other[:, ::-1])).labels.values == wanted[::-1]).mean() > 0.97


def test_the_seed_fixes_the_map_whatever_the_workers():
    stored, truth = fields(40, 300, 8, noise=1500, size=(20, 30))
    margins = []
    for workers in 1, 3:
        with hc.parallel(workers):
            margins.append(hc.classify(cube_of(stored), few(truth, 20), spatial_scale=15).margin.values)
    assert np.array_equal(*margins)


@pytest.mark.parametrize(
    "change",
    [
        lambda stored: stored * 1e-9,
        lambda stored: stored * 1e9,
        lambda stored: stored - stored.mean((1, 2), keepdims=True),
        lambda stored: stored[[2, 14]],
        lambda stored: stored[[2, 2, 9, 9, 14, 14]],
        lambda stored: fields(noise=0)[0] // 1000 * 1000,
    ],
    ids=["tiny", "huge", "centred", "two bands", "repeated bands", "no noise"],
)
def test_unusual_values(change):
    stored, truth = fields()
    assert (hc.classify(cube_of(change(stored)), few(truth, 6)).labels.values == truth).mean() > 0.9


def test_labels_on_no_data_are_counted_and_their_class_is_dropped(caplog):
    stored, truth = fields()
    stored = np.where(truth == 4, np.nan, stored)
    result = hc.classify(cube_of(stored), few(truth, 5))
    assert [(count.used, count.no_data) for count in result.training] == [(5, 0)] * 3 + [(0, 5)]
    assert np.array_equal(result.labels.values, truth % 4) and "lacks these classes" in caplog.text
    assert np.array_equal(np.isnan(result.margin.values), truth == 4)


@pytest.mark.parametrize(
    ("labels", "settings", "cause"),
    [
        ([1, 1, 1], {}, r"only one class \(Class 1\)"),
        ([1, 1, 2], {}, "these have 1: Class 2"),
        ([1, 1, 2, 2], {"spatial": "wide"}, "no spatial form"),
        ([1, 1, 2, 2], {"spatial_scale": 0}, "from 1 to 129"),
        ([1, 1, 2, 2], {"spatial": "none", "spatial_scale": 2}, "has no scale"),
        ([1, 1, 2, 2], {"gamma": float("nan")}, "Gamma"),
        ([1, 1, 2, 2], {"seed": -1}, "seed"),
    ],
)
def test_refusals(labels, settings, cause):
    stored, truth = fields()
    layer = np.zeros_like(truth)
    layer[0, : len(labels)] = labels
    with pytest.raises(hc.HsiclustError, match=cause):
        hc.classify(cube_of(stored), layer, **settings)
