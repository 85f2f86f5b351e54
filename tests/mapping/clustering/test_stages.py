"""For each stage that a method's name claims, a scene that the method maps, and fails on once the stage is out."""

from dataclasses import replace

import numpy as np
import pytest

import hsiclust as hc
from hsiclust.core.dictionary import DeepDictionary
from hsiclust.core.metrics import contingency, matched_accuracy
from hsiclust.mapping.clustering import count, ddl_kmeans, ddl_ssc, fit, spatial_ssc, spectral
from hsiclust.mapping.clustering.anchors import Anchors
from hsiclust.mapping.clustering.landmarks import Landmarks, standardised
from hsiclust.mapping.clustering.links import NO_LINKS
from hsiclust.mapping.clustering.settings import Settings
from tests.scenes import SAMPLE, SAMPLE_LABELS, fields

BANDS = np.linspace(0, 1, 24)
SOIL, PLANTS, WATER = 1000 + 1500 * BANDS, 500 + 3000 * (BANDS > 0.4), 900 * np.exp(-4 * BANDS) + 50


def noisy(cube, deviation=10):
    return cube + np.random.default_rng(0).normal(0, deviation, cube.shape)


def mapped(cube, k, **options):
    return hc.cluster(hc.as_cube(np.float32(cube)), k, **options)


def accuracy(cube, truth, **options):
    found = mapped(cube, len(np.unique(truth)), **options).labels.values
    return matched_accuracy(contingency(truth.ravel(), found.ravel()))


def unevenly_lit():
    """Two small fields of like soils, on ground that is twice as bright on the right, and redder."""
    truth = np.zeros((96, 128), int)
    truth[10:40, 50:80], truth[56:86, 50:80] = 1, 2
    other_soil = SOIL + 270 * BANDS**3
    cube = np.array([SOIL, other_soil, other_soil + 90 * (BANDS < 0.3)])[truth]
    light = 1 + np.outer(np.linspace(-0.3, 0.3, 128), 0.5 + BANDS)
    return noisy(cube * light, 1), truth


def test_links_keep_uneven_light_from_deciding_the_clusters(monkeypatch):
    cube, truth = unevenly_lit()
    monkeypatch.setattr(spectral, "CLEAR_GAP", np.inf)  # a real scene's mixed pixels close the gaps
    assert accuracy(cube, truth) > 0.97
    monkeypatch.setattr(spatial_ssc, "GAMMA", 0)
    assert accuracy(cube, truth) < 0.8


def test_a_cover_that_changes_from_left_to_right_is_not_levelled():
    share = np.linspace(0, 1, 128)[:, None]
    cube = np.tile((1 - share) * SOIL + share * PLANTS, (64, 1, 1))
    cube[20:40, 54:74] = WATER
    found = mapped(noisy(cube), 3).labels.values
    left, right, pond = (np.unique(part) for part in (found[:, :40], found[:, -40:], found[20:40, 54:74]))
    assert sorted([*left, *right, *pond]) == [1, 2, 3]


@pytest.mark.parametrize("method", ["spatial-ssc", "ddl-ssc"])
def test_self_expression_follows_a_long_material_and_parts_two_close_ones(method, monkeypatch):
    truth = np.repeat([0, 0, 1, 2], 16) * np.ones((64, 1), int)
    share = np.random.default_rng(1).random((64, 64, 1))
    spectra = (1 - share) * SOIL + share * PLANTS, WATER, WATER + 150 * BANDS
    cube = noisy(np.choose(truth[..., None], spectra), 5)
    options = {"method": method, "spatial_scale": 1}
    assert accuracy(cube, truth, **options) == 1
    monkeypatch.setattr(spectral.Expressed, "graph", property(lambda self: np.full(self.coefficients.shape, 1e-9)))
    assert accuracy(cube, truth, **options) < 0.8


def island(share):
    rows, columns = np.ogrid[:120, :120]
    land = np.hypot(rows - 40, columns - 70) < np.sqrt(share * 120**2 / np.pi)
    brightness = np.random.default_rng(1).uniform(0.9, 1.1, (120, 120, 1))
    return noisy(np.where(land[..., None], PLANTS, WATER) * brightness, 2), land


@pytest.mark.parametrize(("share", "k"), [(0.001, 2), (0.005, 2), (0.02, 2), (0.08, 2), (0.02, "auto")])
def test_an_island_gets_a_cluster(share, k):
    cube, land = island(share)
    found = mapped(cube, k).labels.values
    np.testing.assert_array_equal(found == found[40, 70], land)


def test_a_pond_among_fields_needs_the_search_for_rare_materials(monkeypatch):
    cube = hc.open_scene(SAMPLE)[::8].values.transpose(1, 2, 0).copy()
    pond = np.zeros(cube.shape[:2], bool)
    pond[60:65, 60:68] = True
    cube[pond] = noisy(np.tile(1000 + 2500 * np.exp(-np.arange(cube.shape[2]) / 3), (pond.sum(), 1)))
    found = mapped(cube, 8).labels.values
    assert (found[pond] == 8).all()
    assert (found[~pond] == 8).sum() < pond.sum() / 2
    monkeypatch.setattr(fit, "rare_materials", lambda *_: [])
    assert mapped(cube, 8).labels.values[62, 62] != 8


def test_scattered_faults_claim_no_cluster():
    values, truth = fields(80, 80)
    cube, faulty = np.float32(values).transpose(1, 2, 0), np.random.default_rng(0).random(truth.shape) < 0.01
    cube[faulty] = 6000 * (np.arange(24) % 2) + 500
    result = mapped(cube, 4)
    assert result.model.record["evidence"]["rare_materials"] == 0
    assert matched_accuracy(contingency(truth[~faulty], result.labels.values[~faulty])) == 1


def test_a_rare_material_does_not_take_the_cluster_of_a_large_one():
    truth = np.repeat([0, 1], 50) * np.ones((100, 1), int)
    cube = np.array([WATER, PLANTS])[truth]
    cube[10:20, 60:70] = SOIL
    found = mapped(noisy(cube), 2).labels.values
    assert matched_accuracy(contingency(truth[20:].ravel(), found[20:].ravel())) == 1


def test_seeds_agree_and_a_gradient_of_light_costs_little():
    cube = hc.open_scene(SAMPLE).values.transpose(1, 2, 0)
    truth = hc.open_labels(SAMPLE_LABELS, like=SAMPLE).values
    first, second = (mapped(cube, 16, seed=seed).labels.values for seed in (0, 1))
    assert matched_accuracy(contingency(first.ravel(), second.ravel())) > 0.85
    found = mapped(1000 + (cube - 1000) * np.linspace(0.9, 1.1, 145)[:, None], 16).labels.values
    assert matched_accuracy(contingency(truth[truth > 0], found[truth > 0])) > 0.63


def test_the_proposed_count_does_not_depend_on_the_seed(monkeypatch):
    monkeypatch.setattr(count, "MOST", 6)
    cube = hc.open_scene(SAMPLE)[::10, :40, :40]
    first, second = (hc.cluster(cube, "auto", seed=seed).model.record["evidence"]["k"] for seed in (0, 1))
    assert first == second


DDL = Settings(2, "ddl-ssc", 0, None, None, 3, True)


@pytest.fixture
def noisy_circle():
    """Landmarks on a circle in the first two of 16 features, with noise in all."""
    random = np.random.default_rng(0)
    angles, weights = random.uniform(0, 2 * np.pi, 200), np.full(200, 1 / 200)
    rows = np.pad([np.cos(angles), np.sin(angles)], [(0, 14), (0, 0)]).T + random.normal(0, 0.1, (200, 16))
    return Landmarks(np.arange(200), standardised(rows, weights), weights, np.zeros((200, 200)), 0.0)


def noise_left(codes):
    """The share of the variance outside the best plane."""
    variances = np.linalg.eigvalsh(np.cov(codes.T))
    return variances[:-2].sum() / variances.sum()


def test_each_dictionary_sheds_noise_and_joint_training_sheds_more(noisy_circle):
    piecemeal = [ddl_ssc.express(noisy_circle, replace(DDL, layers=layers, joint=False)) for layers in (1, 2, 3, 4)]
    left = [noise_left(noisy_circle.rows), *(noise_left(expressed.codes) for expressed in piecemeal)]
    assert (np.diff(left) < -0.003).all()
    assert noise_left(ddl_ssc.express(noisy_circle, DDL).codes) < left[-1] / 2


def ssc_codes(landmarks, settings):
    return ddl_ssc.express(landmarks, settings).codes


def kmeans_codes(landmarks, settings):
    anchors = Anchors(np.float32(landmarks.rows), np.ones(len(landmarks.rows), np.float32), NO_LINKS)
    return ddl_kmeans.embed(anchors, 4, settings, np.random.default_rng(0))


@pytest.mark.parametrize("codes", [ssc_codes, kmeans_codes])
def test_the_atoms_are_learned_and_not_left_on_the_principal_axes(codes, noisy_circle, monkeypatch):
    learned = codes(noisy_circle, DDL)
    update = DeepDictionary.update

    def update_codes_only(model, term):
        atoms = list(model.layers)
        update(model, term)
        model.layers = atoms

    monkeypatch.setattr(DeepDictionary, "update", update_codes_only)
    assert np.abs(learned - codes(noisy_circle, DDL)).max() > 1e-3


def test_options_of_dictionaries_are_not_ignored_in_silence(caplog):
    replace(DDL, method="spatial-ssc", layers=1)
    assert "spatial-ssc has no dictionaries" in caplog.text
