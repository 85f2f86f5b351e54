import numpy as np
import pytest
import xarray as xr

from hsiclust import HsiclustError
from hsiclust.cube.grid import Grid
from hsiclust.labels import open_label_pair, open_labels

ROW = Grid((1, 4))


def named(*names):
    return xr.DataArray([[1, 2, 3, 4]], dims=("y", "x"), attrs={"names": dict(enumerate(names, 1))})


def titles(labels):
    return [labels.attrs["names"].get(value, value) for value in labels.values[0].tolist()]


@pytest.mark.parametrize(
    "text",
    [
        "1,Built\n2,Built\n3,Forêt\n4,0",
        "\ufeffvalue;name\r\n1;Built\r\n2; built \r\n3;Forêt\r\n4;0\r\n;\r\n",
        'My classes,,\n\n,old,new\n,1.0,"Built"\n,02,Built\n,Class 3,Forêt\n,4,0.0\n',
        "New class,note,old_value\nBuilt,roofs,1\nBuilt,,2\nForêt,,3\n0,,4",
        "value,name,colour\n1,Built,red\n2,Built,red\n3,Forêt,green\n4,0",
        "Wert,Klasse\n1,Built\n2,Built\n3,Forêt\n4,0",
        "from\tto\n1\tBuilt\n2\tBuilt\n2\tBuilt\n3\tForêt\n4\t0\n9\tAbsent\n",
    ],
)
def test_a_table_as_spreadsheets_save_it_renames_merges_and_drops(tmp_path, text):
    (tmp_path / "map.csv").write_text(text, encoding="utf-8", newline="")
    labels = open_labels([[1, 2, 3, 4]], class_map=tmp_path / "map.csv")
    assert labels.values.tolist() == [[1, 1, 3, 0]]
    assert labels.attrs["names"] == {1: "Built", 3: "Forêt"}
    assert tmp_path / "map.csv" in labels.attrs["files"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1,a\n1,b", "both a and b"),
        ("1,a\n2,", "line for 2 has 1 column"),
        ("1,7,a\n2,8,b", "3 columns"),
        ("a,1\nb,2", "none of the classes"),
        ("id,class,name\n1,7,a", "3 columns"),
        ("", "none of the classes"),
    ],
)
def test_unclear_tables_are_refused(tmp_path, text, words):
    (tmp_path / "map.csv").write_text(text, encoding="cp1252")
    with pytest.raises(HsiclustError, match=rf"map\.csv.*{words}"):
        open_labels([[1, 2]], class_map=tmp_path / "map.csv")


def test_a_misspelt_class_is_reported(caplog):
    assert titles(open_labels(named("oak", "ash", "elm", "sea"), class_map={"asj": "tree", "oak": "tree"}))[1] == "ash"
    assert "asj" in caplog.text


def test_a_new_number_does_not_swallow_a_named_class_that_had_it():
    assert titles(open_labels(named("oak", "ash", "elm", "sea"), class_map={"SEA": 1})) == ["oak", "ash", "elm", 1]


def test_lines_do_not_chain_and_may_rescue_odd_numbers():
    assert titles(open_labels([[1, 2, -1, 110000]], class_map={1: 2, 2: 1, -1: 0, 110000: "x"})) == [2, 1, 0, "x"]


def test_numbers_reach_named_classes_only_where_no_number_is_bare():
    trees = named("oak", "ash", "elm", "sea")
    assert titles(open_labels(trees, class_map={1: "tree", 2: "tree"})) == ["tree", "tree", "elm", "sea"]
    pair = open_label_pair(trees, [[1, 2, 3, 4]], ROW, class_map={1: "sea", 2: "elm", 3: "ash", 4: "oak"})
    assert list(map(titles, pair)) == [["oak", "ash", "elm", "sea"], ["sea", "elm", "ash", "oak"]]


def test_names_against_bare_numbers_are_refused_until_all_are_mapped():
    for class_map in (None, {1: "oak", 2: "ash"}):
        with pytest.raises(HsiclustError, match=r"elm, sea.*3, 4.*--class-map"):
            open_label_pair(named("oak", "ash", "elm", "sea"), [[1, 2, 3, 4]], ROW, class_map=class_map)


def test_a_layer_that_already_has_the_new_numbers_is_not_recoded_again():
    class_map, old, new = {1: 1, 2: 1, 3: 2, 4: 3}, np.array([[1, 2, 3, 4]]), np.array([[1, 1, 2, 3]])
    for train in (old, new):
        assert list(map(titles, open_label_pair(train, old, ROW, class_map=class_map))) == [[1, 1, 2, 3]] * 2
    with pytest.raises(HsiclustError, match="old or new"):
        open_label_pair(old, new, ROW, class_map=class_map)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["1;Forêt\r\n2;Maïs\r\n", "name,value\nForêt,1\nMaïs,2"])
def test_a_legend_as_windows_saves_it(tmp_path, text, encoding):
    (tmp_path / "map.csv").write_bytes(text.encode(encoding))
    assert open_labels([[1, 2]], class_map=tmp_path / "map.csv").attrs["names"] == {1: "Forêt", 2: "Maïs"}
