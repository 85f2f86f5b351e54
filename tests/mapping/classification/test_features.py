import numpy as np
import pytest
from scipy.spatial.distance import pdist

import hsiclust as hc
from hsiclust.cube.scene import Scene
from hsiclust.mapping.classification.features import VIEWS, FeatureSpace, halo_of
from tests.scenes import fields


def fitted(stored):
    scene = Scene(hc.as_cube(stored.transpose(1, 2, 0)))
    features = FeatureSpace.fit(scene.sample)
    return features, features.projection(stored.astype(np.float32))


def test_the_bands_view_measures_standardised_bands():
    stored = fields(12, 12, 10)[0]
    features, image = fitted(stored)
    spectra = stored.reshape(10, -1).T / np.linalg.norm(stored.reshape(10, -1), axis=0)[:, None] ** 0.5
    viewed = image.reshape(-1, 10) @ features.views[VIEWS.index("bands")]
    np.testing.assert_allclose(pdist(viewed), pdist(spectra / spectra.std(0)), atol=1e-3)


@pytest.mark.parametrize("scale", [1, 2, 3])
def test_means_look_exactly_as_far_as_the_halo(scale):
    features, image = fitted(fields(3, 70, 6, materials=1)[0])
    valid, corner = np.ones((3, 70), bool), np.array([0])

    def seen(width):
        return features.at(False, scale).extract(image[:, :width], valid[:, :width], corner).vectors

    assert np.array_equal(seen(halo_of(False, scale) + 1), seen(70))
    assert not np.array_equal(seen(halo_of(False, scale) // 2), seen(70))


def test_a_window_starts_at_its_pixel_and_skips_holes_and_edges():
    features, image = fitted(fields(3, 3, 6)[0])
    valid = np.arange(9).reshape(3, 3) != 1
    windows = features.at(True, 1).extract(image, valid, np.array([2])).windows
    assert windows.tolist() == [[2, -1, -1, -1, -1, -1, 4, 5, -1]]
