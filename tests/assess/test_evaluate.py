import json
import pickle

import numpy as np
import pytest
import shapely
import xarray as xr
from sklearn import metrics

from hsiclust import HsiclustError
from hsiclust.assess.evaluate import evaluate, evaluate_pixels
from hsiclust.core.metrics import accuracy_interval
from hsiclust.cube.grid import Grid
from hsiclust.io.maps import layer_attrs, layer_encoding, write_map
from hsiclust.labels import open_labels, pixels
from hsiclust.labels.pixels import class_counts, labelled_pixels
from hsiclust.labels.training import training_record
from tests.labels.files import GRID, TRUTH, regions, write_vector

FOUND = np.where(TRUTH > 0, TRUTH, 5)
FOUND[1, 2:8], FOUND[7, 1:4] = 7, 0  # 6 of class 2's 24 pixels are wrong, and 3 of class 5's 12 have no data


def made(values, kind, grid=GRID, training=None, **attrs):
    record = {"kind": kind}
    if training is not None:
        record["training"] = training_record(labelled_pixels(open_labels(training)), grid)
    labels = xr.DataArray(values, grid.coords(), ("y", "x"), attrs=attrs | layer_attrs(record))
    labels.encoding = layer_encoding(record)
    return labels


def test_a_classification_worked_by_hand():
    accuracy = evaluate(made(FOUND, "classification"), TRUTH)
    assert accuracy.confusion.tolist() == [[18, 0, 6], [0, 9, 0], [0, 0, 42]]
    assert (accuracy.oa, accuracy.aa, accuracy.n, accuracy.groups) == (69 / 75, 2.75 / 3, 75, 3)
    assert accuracy.oa_interval == pytest.approx(accuracy_interval([18, 9, 42], [24, 9, 42]))
    rows = [
        (entry.value, entry.producers_accuracy, entry.users_accuracy, entry.no_data) for entry in accuracy.per_class
    ]
    assert rows == [(2, 0.75, 1, 0), (5, 1, 1, 3), (7, 1, 0.875, 0)]
    assert "3 fall on no data" in repr(accuracy)
    assert json.loads(json.dumps(accuracy.to_dict(), allow_nan=False))["validation"] == "reference labels"


@pytest.mark.filterwarnings("ignore:y_pred contains")
@pytest.mark.parametrize("seed", range(6))
def test_scores_in_strips_agree_with_scikit_learn(monkeypatch, seed):
    monkeypatch.setattr(pixels, "STRIP_PIXELS", 50)
    random = np.random.default_rng(seed)
    truth = random.integers(0, 5, (20, 17)) * 90
    found = np.where(random.random(truth.shape) < 0.5, truth, random.integers(0, 7, truth.shape) * 90)
    pair = truth[truth * found > 0], found[truth * found > 0]
    plain = evaluate(found, truth, match=False)
    assert np.array_equal(plain.confusion, metrics.confusion_matrix(*pair))
    assert (plain.aa, plain.kappa) == pytest.approx(
        (metrics.balanced_accuracy_score(*pair), metrics.cohen_kappa_score(*pair))
    )
    for match in (False, True, "majority"):
        accuracy = evaluate(found, truth, match=match)
        assert accuracy.nmi == pytest.approx(metrics.normalized_mutual_info_score(*pair))
        assert accuracy.ari == pytest.approx(metrics.adjusted_rand_score(*pair))
        assert accuracy.confusion.sum() == accuracy.n == len(pair[0])
    assert accuracy.oa == accuracy.purity


def test_spare_clusters_are_errors_one_to_one_but_not_by_majority():
    clusters, truth = made([[1, 1, 2, 3, 3, 4]], "clustering", Grid((1, 6))), [[8, 8, 8, 6, 6, 0]]
    paired, pooled = evaluate(clusters, truth), evaluate(clusters, truth, "majority")
    assert (paired.oa, paired.clusters, paired.confusion.tolist()) == (0.8, {1: 8, 3: 6}, [[2, 0, 0], [0, 2, 1]])
    assert (pooled.oa, pooled.classified.values.tolist()) == (1, [[8, 8, 8, 6, 6, 0]])
    assert "(4) get no class. They cover 16.7%" in repr(pooled)


def test_fewer_clusters_than_classes():
    accuracy = evaluate([[1, 1, 1]], [[1, 2, 2]], match=True)
    assert (accuracy.oa, accuracy.aa, accuracy.per_class[0].users_accuracy) == (2 / 3, 0.5, None)


def test_majority_map_is_named_and_knows_its_training_data(tmp_path):
    reference = write_vector(tmp_path / "truth.gpkg", regions(), cover=["Reed", "Bog", "Reed"])
    evaluate(made(FOUND, "clustering"), reference, "majority").write_map(tmp_path / "map.tif")
    assert open_labels(tmp_path / "map.tif").attrs["names"] == {1: "Bog", 2: "Reed"}
    assert evaluate(tmp_path / "map.tif", reference).is_training


def test_a_class_that_the_map_never_gives_is_still_training_data():
    classes = evaluate([[1, 1, 1]], [[1, 1, 2]], "majority").classified
    assert evaluate(classes, [[1, 1, 2]]).is_training


def test_another_tools_map_needs_an_option_only_if_it_matters():
    assert evaluate(FOUND, TRUTH).oa == 69 / 75
    with pytest.raises(HsiclustError, match=r"--match.*--no-match"):
        evaluate([[2, 2, 1]], [[1, 1, 2]])
    with pytest.raises(HsiclustError, match=r"no class in common.*--match"):
        evaluate([[3, 3, 4]], [[1, 1, 2]])


def test_classes_are_joined_by_name_not_by_value(tmp_path):
    reference = write_vector(tmp_path / "truth.gpkg", regions(), cover=["reed", "water", "bog"])
    accuracy = evaluate(made(FOUND, "classification", names={2: "Reed", 5: "Water", 7: "Bog"}), reference)
    assert accuracy.oa == 69 / 75
    misspelt = evaluate(made(FOUND // 2, "classification", names={1: "Reeds", 2: "Water", 3: "Bog"}), reference)
    assert [(entry.value, entry.name) for entry in misspelt.per_class][-1] == (4, "Reeds")
    assert "Only the map has Reeds; only the reference has reed" in repr(misspelt)


def test_names_against_numbers_need_a_class_map(tmp_path):
    write_map(made(FOUND, "classification"), tmp_path / "map.tif")
    reference = write_vector(tmp_path / "truth.gpkg", regions(), cover=["reed", "water", "bog"])
    with pytest.raises(HsiclustError, match=r"truth\.gpkg names.*map\.tif has bare numbers.*--class-map"):
        evaluate(tmp_path / "map.tif", reference)
    for class_map in ({2: "reed", 5: "water", 7: "bog"}, {"reed": 2, "water": 5, "bog": 7}):
        assert evaluate(tmp_path / "map.tif", reference, class_map=class_map).oa == 69 / 75
    merged = {2: "land", 7: "land", 5: "water", "reed": "land", "bog": "land"}
    assert evaluate(tmp_path / "map.tif", reference, class_map=merged).oa == 1


@pytest.mark.parametrize("grid", [GRID, Grid(GRID.shape)])
def test_training_pixels_are_never_passed_off_as_new(tmp_path, grid, caplog):
    training = TRUTH * (np.arange(12)[:, None] == 4)
    write_map(made(FOUND, "classification", grid, training), tmp_path / "map.tif")
    others = evaluate(tmp_path / "map.tif", TRUTH)
    assert (others.n, others.oa, others.unscored["training"]) == (69, 63 / 69, 6)
    assert "18 share a region" in repr(others)
    assert evaluate(open_labels(tmp_path / "map.tif")[2:, 4:], TRUTH[2:, 4:]).unscored["training"] == 4
    assert not caplog.text
    own = evaluate(tmp_path / "map.tif", training)
    assert (own.validation, own.n) == ("training data", 6)
    assert "own training data" in caplog.text


def test_a_map_passed_on_alone_does_not_tell_where_the_labels_lie(tmp_path):
    training = TRUTH * (np.arange(12)[:, None] == 4)
    write_map(made(FOUND, "classification", GRID, training), tmp_path / "map.tif")
    places = (tmp_path / "map.tif.training").read_bytes()
    (tmp_path / "map.tif.training").unlink()
    assert not any(places in path.read_bytes() for path in tmp_path.iterdir())
    assert places.decode() not in str(made(FOUND, "classification", GRID, training).attrs)
    assert evaluate(tmp_path / "map.tif", training).is_training
    assert "map.tif.training is not beside the map" in evaluate(tmp_path / "map.tif", TRUTH).notes[0]


def test_another_scene_of_the_same_shape_is_not_the_training_data():
    assert evaluate(made(FOUND, "classification", Grid(GRID.shape), (TRUTH == 2) * 5), TRUTH).n == 75


def test_points_are_accounted_for(tmp_path):
    points = shapely.points([(3.5, 3.5), (2.5, 7.5), (40, 3), (10.5, 8.5)])
    accuracy = evaluate(made(FOUND, "classification"), write_vector(tmp_path / "a.gpkg", points, c=[2, 5, 9, 2]))
    assert (accuracy.n, accuracy.oa, accuracy.aa) == (2, 0.5, 0.5)
    assert "Of 4 labels, 1 lie outside the map, 1 fall on no data" in repr(accuracy)


def test_a_reference_only_on_no_data_is_refused():
    with pytest.raises(HsiclustError, match="does not overlap the data"):
        evaluate([[1, 0]], [[0, 1]], match=False)


def test_held_out_predictions_score_like_a_map():
    layer = open_labels(TRUTH, GRID)
    every = labelled_pixels(layer)
    on_data = every.take(FOUND[every.rows, every.columns] > 0)
    counts = class_counts(layer, on_data.values)
    accuracy = evaluate_pixels(on_data, FOUND[on_data.rows, on_data.columns], "3 folds", layer, counts=counts)
    wanted = evaluate(FOUND, layer, match=False).to_dict()
    assert accuracy.to_dict() == wanted | {"validation": "3 folds", "notes": []}


@pytest.mark.parametrize("match", [False, True, "majority"])
@pytest.mark.parametrize("unknown", [255, 65535])
def test_unknown_is_an_error_and_never_a_class(tmp_path, match, unknown):
    attrs = layer_attrs({"kind": "clustering", "unknown": unknown}, {unknown: "Unknown"})
    found = xr.DataArray(np.where(TRUTH == 5, unknown, TRUTH.astype(int)), GRID.coords(), ("y", "x"), attrs=attrs)
    write_map(found, tmp_path / "map.tif")
    accuracy = evaluate(tmp_path / "map.tif", TRUTH, match)
    assert (accuracy.n, accuracy.oa, accuracy.unknown) == (78, 66 / 78, 12)
    assert accuracy.confusion.tolist() == [[24, 0, 0, 0], [0, 0, 0, 12], [0, 0, 42, 0]]
    assert evaluate(found, TRUTH, match, class_map={5: "Unknown"}).oa == 66 / 78
    assert np.array_equal(open_labels(found), TRUTH * (TRUTH != 5))
    if match == "majority":
        assert evaluate(accuracy.classified, TRUTH).unknown == 12


def test_a_class_numbered_255_is_a_class():
    assert evaluate(made([[255, 1]], "classification", Grid((1, 2)), names={255: "Unknown"}), [[7, 1]], True).oa == 1


def test_an_accuracy_can_be_pickled():
    accuracy = evaluate(made(FOUND, "clustering"), TRUTH, "majority")
    assert pickle.loads(pickle.dumps(accuracy)).to_dict() == accuracy.to_dict()
