import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline

import hsiclust as hc
from hsiclust import BandSelector
from tests.scenes import fields
from tests.selection.cubes import grouped


def test_a_selection_picks_its_columns_from_a_table_of_its_cube():
    values = grouped()
    selection = hc.select_bands(hc.as_cube(values, bands="3-22"), 3)
    table = values.reshape(-1, 24)
    selector = BandSelector.from_selection(selection)
    np.testing.assert_array_equal(selector.fit_transform(table[:, 2:22]), table[:, np.array(selection.bands) - 1])
    with pytest.raises(hc.HsiclustError, match="24 columns"):
        selector.fit(table)


def test_it_chooses_from_a_table_in_any_order():
    table = np.random.default_rng(0).permutation(grouped().reshape(-1, 24))
    assert (BandSelector(3).fit(table).get_support(indices=True) // 8).tolist() == [0, 1, 2]


def test_it_is_cross_validated_in_a_pipeline():
    cube, truth = fields()
    pipeline = make_pipeline(BandSelector(4), NearestCentroid())
    assert cross_val_score(pipeline, cube.reshape(24, -1).T, truth.ravel(), cv=2).min() == 1
