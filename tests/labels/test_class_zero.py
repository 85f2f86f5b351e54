"""0 means unlabelled, unless a file says that something else does."""

import numpy as np
import pytest
import rioxarray

from hsiclust import HsiclustError
from hsiclust.assess.evaluate import evaluate
from hsiclust.labels import open_label_pair, open_labels, open_mask
from tests.labels.files import GRID, TRUTH, regions, write_classification, write_raster, write_vector

FROM_ZERO = np.select([TRUTH == 2, TRUTH == 5, TRUTH == 7], [0, 1, 2], 255).astype("u1")


@pytest.fixture(params=["bytes", "floats", "masked", "rioxarray", "decoded", "polygons"])
def from_zero(request, tmp_path):
    path = write_raster(tmp_path / "a.tif", FROM_ZERO, nodata=255)
    floats = np.where(FROM_ZERO == 255, np.nan, FROM_ZERO)
    return {
        "bytes": lambda: path,
        "floats": lambda: write_raster(tmp_path / "b.tif", floats, nodata=np.nan),
        "masked": lambda: np.ma.masked_equal(FROM_ZERO, 255),
        "rioxarray": lambda: rioxarray.open_rasterio(path),
        "decoded": lambda: rioxarray.open_rasterio(path, masked=True),
        "polygons": lambda: write_vector(tmp_path / "a.gpkg", regions(), c=[0, 1, 2]),
    }[request.param]()


def test_the_class_map_says_what_zero_is(from_zero):
    with pytest.raises(HsiclustError, match=r"class 0.*'0,NAME'.*'0,0'"):
        open_labels(from_zero, GRID)
    named = open_labels(from_zero, GRID, class_map={0: "Reed"})
    assert named.attrs["names"] == {3: "Reed"}
    assert np.array_equal(named, np.select([TRUTH == 2, TRUTH > 0], [3, FROM_ZERO.astype(int)]))
    for meaning in 0, "Unclassified":
        pair = open_label_pair(from_zero, from_zero, GRID, class_map={0: meaning})
        assert all(np.array_equal(labels.values > 0, TRUTH > 2) for labels in pair)


def test_another_tools_cluster_zero_is_scored(tmp_path):
    path = write_raster(tmp_path / "map.tif", FROM_ZERO, nodata=255)
    for match in True, "majority":
        accuracy = evaluate(path, TRUTH, match)
        assert (accuracy.oa, accuracy.n, accuracy.clusters) == (1, 78, {0: 2, 1: 5, 2: 7})
    assert np.array_equal(accuracy.classified, TRUTH)
    with pytest.raises(HsiclustError, match="--match"):
        evaluate(path, np.where(TRUTH == 2, 3, FROM_ZERO % 255))


def test_a_map_and_a_reference_that_both_count_from_zero(tmp_path, from_zero):
    found = np.where(FROM_ZERO == 1, 0, FROM_ZERO)
    accuracy = evaluate(write_raster(tmp_path / "map.tif", found, nodata=255), from_zero, match=False)
    assert (accuracy.n, accuracy.oa) == (78, 66 / 78)
    assert (accuracy.per_class[0].value, accuracy.per_class[0].name) == (0, "Class 0")


def test_a_name_says_what_zero_is(tmp_path):
    for first, names in ("Water", {3: "Water", 1: "a", 2: "b"}), ("Unclassified", {1: "a", 2: "b"}):
        path = write_classification(tmp_path / "a.hdr", FROM_ZERO, [first, "a", "b"], "data ignore value = 255")
        assert open_labels(path).attrs["names"] == names
    path = write_vector(tmp_path / "a.gpkg", regions(), code=[0, 1, 2], name=["Water", "a", "b"])
    assert open_labels(path, GRID).attrs["names"] == {3: "Water", 1: "a", 2: "b"}


def test_without_any_nodata_only_the_class_map_makes_zero_a_class():
    assert open_labels([[0, 1]]).values.tolist() == [[0, 1]]
    assert open_labels([[0, 1]], class_map={0: "Water"}).attrs["names"] == {2: "Water"}


def test_zero_stays_outside_a_mask(tmp_path):
    assert np.array_equal(open_mask(write_raster(tmp_path / "a.tif", FROM_ZERO, nodata=255), GRID), TRUTH > 2)
