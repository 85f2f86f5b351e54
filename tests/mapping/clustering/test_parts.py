import numpy as np

from hsiclust.features.extractors import PatchComponents, Samples
from hsiclust.features.projection import Projection
from hsiclust.mapping.clustering.anchors import Anchors
from hsiclust.mapping.clustering.count import proposal
from hsiclust.mapping.clustering.links import NO_LINKS, find_links
from hsiclust.mapping.clustering.sample import SampleImage
from hsiclust.mapping.estimators.prototypes import NearestPrototype


def test_pairs_skip_masked_pixels():
    valid = np.array([[1, 1, 0], [1, 0, 1]], bool)
    assert SampleImage(np.zeros((2, 3, 1)), valid).pairs(1).T.tolist() == [[0, 2], [0, 1]]
    assert SampleImage(np.zeros((2, 3, 1)), valid).pairs(2).T.tolist() == [[2, 3]]


def test_anchors_are_the_means_of_their_pixels():
    rows, kept = np.random.default_rng(0).random((400, 3), np.float32), np.arange(400) < 300
    anchors = Anchors.of(rows, NO_LINKS, 30, kept)
    assert len(anchors.sizes) == 30
    np.testing.assert_allclose(anchors.sizes @ anchors.centres, rows[kept].sum(0), rtol=1e-5)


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


def test_a_near_tie_goes_to_fewer_clusters_only_in_a_continuum():
    scores = [0.5, 0.6, 0.8, 0.82] + [0.7] * 15
    found = [{"k": k, "score": score} for k, score in enumerate(scores, 2)]
    assert (proposal(found), proposal(found[:4])) == (4, 5)


def test_links_span_a_gradient_but_no_edge_and_no_hole():
    vectors = np.float32(0.01 * np.arange(100) + (np.arange(100) >= 40))[:, None]
    valid = np.ones((1, 100), bool)
    valid[0, 70] = False
    first, second = np.flatnonzero(valid)[find_links(vectors[valid[0]], valid).pairs]
    stretches = range(40), range(40, 70), range(71, 100)
    expected = {(start, start + 16 * n) for own in stretches for start in own for n in (1, 2) if start + 16 * n in own}
    assert set(zip(first, second, strict=True)) == expected
