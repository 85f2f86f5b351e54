import numpy as np
import pytest

from hsiclust.features.extractors import PatchComponents, Samples
from hsiclust.features.projection import Projection
from hsiclust.mapping.clustering.anchors import Anchors
from hsiclust.mapping.clustering.sample import SampleImage
from hsiclust.mapping.clustering.scale import Evidence, outlines
from hsiclust.mapping.estimators.prototypes import NearestPrototype


def test_pairs_skip_masked_pixels():
    valid = np.array([[1, 1, 0], [1, 0, 1]], bool)
    assert SampleImage(np.zeros((2, 3, 1)), valid).pairs(1).T.tolist() == [[0, 2], [0, 1]]
    assert SampleImage(np.zeros((2, 3, 1)), valid).pairs(2).T.tolist() == [[2, 3]]


def test_anchors_are_the_means_of_their_pixels():
    image = np.random.default_rng(0).random((20, 20, 3), np.float32)
    anchors = Anchors.of(SampleImage(image, np.ones((20, 20), bool)), 30, np.random.default_rng(0))
    assert len(anchors.sizes) == 30
    np.testing.assert_allclose(anchors.sizes @ anchors.centres, image.sum((0, 1)), rtol=1e-5)


def test_labels_and_margins_match_a_direct_search():
    random = np.random.default_rng(0)
    image, centres = random.random((70, 70, 3), np.float32), random.random((9, 3), np.float32)
    layers = NearestPrototype(centres, np.array([0, 2, 6, 9])).predict(Samples(image.reshape(-1, 3)))
    index, margin = layers["labels"].reshape(70, 70), layers["margin"].reshape(70, 70)
    distances = np.minimum.reduceat(np.linalg.norm(image[:, :, None] - centres, axis=-1), [0, 2, 6], axis=-1)
    np.testing.assert_array_equal(index, distances.argmin(-1))
    distances.sort()
    np.testing.assert_allclose(margin, 1 - distances[..., 0] / distances[..., 1], atol=1e-3)


def test_a_patch_takes_its_centre_for_missing_pixels():
    image, valid = np.float32([[1, 2, 99]])[..., None], np.array([[True, True, False]])
    features = PatchComponents(Projection(np.eye(1), np.zeros(1)), np.eye(9, dtype=np.float32), 1)
    assert features.extract(image, valid, np.array([1])).vectors[0].tolist() == [2, 2, 2, 1, 2, 2, 2, 2, 2]


def test_outlines_tell_fields_from_specks():
    random, valid = np.random.default_rng(0), np.ones((96, 96), bool)
    noise = random.normal(0, 0.05, (96, 96, 3))
    assert outlines(SampleImage(random.random((6, 6, 3)).repeat(16, 0).repeat(16, 1) + noise, valid)) > 0.1
    assert abs(outlines(SampleImage(noise, valid))) < 0.02


@pytest.mark.parametrize(
    ("change", "radius"),
    [
        ({}, 31),
        ({"speckle": 0.05}, 0),
        ({"grain": 0.2}, 0),
        ({"outlines": -0.01}, 0),
        ({"grain": 0.2, "texture": 1.1}, 31),
        ({"outlines": 0, "texture": 1.1}, 3),
        ({"speckle": 0.05, "texture": 1.1}, 0),
    ],
)
def test_the_weakest_sign_decides_the_scale(change, radius):
    assert Evidence(speckle=0.3, grain=0.02, outlines=0.2, texture=np.inf)._replace(**change).radius == radius
