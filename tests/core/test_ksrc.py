import numpy as np
import pytest
from sklearn.datasets import make_circles
from sklearn.utils.estimator_checks import check_estimator

from hsiclust import HsiclustError
from hsiclust.core.ksrc import KSRC, MAX_ATOMS


def test_keeps_the_scikit_learn_contract():
    check_estimator(KSRC(), on_skip=None)


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (1e-6, 0), (1, 1e7)])
def test_separates_rings_in_any_units(gain, offset):
    points, rings = make_circles(400, noise=0.05, factor=0.5, random_state=0)
    points = points * gain + offset
    assert KSRC().fit(points[:60], rings[:60]).score(points[60:], rings[60:]) > 0.99


def test_refuses_a_dictionary_that_would_not_fit():
    with pytest.raises(HsiclustError, match="subset"):
        KSRC().fit(np.zeros((MAX_ATOMS + 1, 1)), np.arange(MAX_ATOMS + 1) % 2)


@pytest.mark.parametrize("setting", [{"gamma": 0}, {"gamma": "auto"}, {"ridge": 0}, {"n_nonzero_coefs": 0.5}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(HsiclustError, match=next(iter(setting))):
        KSRC(**setting).fit([[0], [1]], [0, 1])
