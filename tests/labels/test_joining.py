import numpy as np
import pytest
import shapely

from hsiclust.errors import HsiclustError
from hsiclust.labels import open_labels
from tests.labels.files import GRID, TRUTH, regions, write_raster, write_vector


def test_two_files_give_what_one_file_of_all_features_gives(tmp_path):
    shapes, names = regions(), ["sand", "water", "oak"]
    first = write_vector(tmp_path / "a.gpkg", shapes[:2], cover=names[:2])
    second = write_vector(tmp_path / "b.gpkg", shapes[1:], cover=["Water", "oak"])
    whole = open_labels(write_vector(tmp_path / "all.gpkg", shapes, cover=names), GRID)
    joined = open_labels([first, second], like=write_raster(tmp_path / "scene.tif", TRUTH))
    assert np.array_equal(joined, whole)
    assert joined.attrs["names"] == whole.attrs["names"] == {1: "oak", 2: "sand", 3: "water"}
    assert {first, second} <= set(joined.attrs["files"])


def test_pixels_that_files_disagree_on_are_contested():
    joined = open_labels([np.array([[1, 1, 0]]), np.array([[1, 2, 2]]), np.array([[0, 1, 0]])])
    assert (joined.values.tolist(), joined.attrs["contested"]) == ([[1, 0, 2]], {1: 1, 2: 1})


def test_names_and_bare_numbers_are_joined_only_by_a_class_map(tmp_path):
    sources = [TRUTH, write_vector(tmp_path / "a.gpkg", [shapely.box(0, 0, 2, 1)], cover=["oak"], note=["x"])]
    with pytest.raises(HsiclustError, match="bare numbers"):
        open_labels(sources, GRID, field="cover")
    joined = open_labels(sources, GRID, field="cover", class_map={2: "oak", 5: "sand", 7: "sand"})
    assert joined.values[0, 0] == joined.values[1, 2] != joined.values[7, 1] == joined.values[6, 9]
