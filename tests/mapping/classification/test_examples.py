import numpy as np
import pytest

import hsiclust as hc
from hsiclust.cube.scene import Scene
from hsiclust.labels.pixels import labelled_pixels
from hsiclust.mapping.classification.examples import fair_order, labelled_data, pick, ranks, read_windows
from hsiclust.mapping.classification.features import FeatureSpace
from hsiclust.mapping.classification.fitting import validation_groups
from tests.scenes import fields


def test_ranks_count_earlier_equals():
    assert ranks(np.array([7, 3, 7, 7, 3])).tolist() == [0, 0, 1, 2, 1]


def test_a_fair_sample_starves_no_class_and_no_patch():
    groups = np.repeat(np.arange(5), [90_000, 3, 10_000, 12, 2])
    classes = np.array([0, 0, 1, 2, 3])[groups]
    order = fair_order(classes, groups, np.random.default_rng(0))
    assert np.array_equal(np.sort(order), np.arange(len(groups)))
    large, small, middling, rare, rarest = np.bincount(groups[order[:768]])
    assert (small, rarest) == (3, 2) and rare == 12
    assert large / middling == pytest.approx(3, abs=0.2)


def test_only_a_class_of_one_patch_is_halved():
    layer = np.array([[1, 1, 1, 1], [1, 1, 1, 1], [2, 2, 0, 2]])
    pixels = labelled_pixels(hc.open_labels(layer))
    groups, halved = validation_groups(pixels, pixels.values - 1)
    assert halved.tolist() == [0]
    assert np.unique(groups, return_inverse=True)[1].tolist() == [0, 0, 1, 1, 0, 0, 1, 1, 2, 2, 3]


@pytest.fixture(scope="module")
def scattered():
    """A scene of ten tiles with holes, and labels all over it."""
    stored, truth = fields(270, 1040, 6, size=(50, 70))
    random = np.random.default_rng(0)
    values = np.where(random.random(truth.shape) < 0.02, np.nan, stored)
    scene = Scene(hc.as_cube(values.transpose(1, 2, 0)))
    layer = truth * (random.random(truth.shape) < 0.003)
    return scene, values, layer, labelled_data(scene, hc.open_labels(layer))


def test_picks_the_labelled_spectra_that_have_data(scattered):
    scene, values, layer, pixels = scattered
    wanted = values[:, (layer > 0) & np.isfinite(values[0])].T
    assert np.array_equal(pick(scene, pixels, lambda block: np.moveaxis(block.values, 0, -1)), wanted)


@pytest.mark.parametrize("joint", [False, True])
def test_features_read_by_tiles_are_those_of_the_whole_image(scattered, joint):
    scene, values, _, pixels = scattered
    features = FeatureSpace.fit(scene.sample)
    image = features.projection(np.nan_to_num(values).astype(np.float32))
    places = pixels.rows * image.shape[1] + pixels.columns
    samples, windows = features.at(joint, 3).extract(image, np.isfinite(values[0]), places)
    wanted = np.where(windows[..., None] < 0, np.nan, samples[windows]) if joint else samples[:, None]
    np.testing.assert_allclose(read_windows(scene, features.at(joint, 3), pixels), wanted, atol=1e-3)
