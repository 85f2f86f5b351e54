import json

import numpy as np
import pytest
from rasterio.transform import Affine
from scipy import ndimage

from hsiclust import HsiclustError
from hsiclust.cube.grid import Grid
from hsiclust.labels import open_labels, pixels
from hsiclust.labels.pixels import ClassCount, class_counts, labelled_pixels
from hsiclust.labels.training import training_labels, training_record
from tests.labels.files import GRID, TRUTH, UTM


@pytest.mark.parametrize("seed", range(20))
def test_groups_are_the_connected_patches_however_the_strips_fall(monkeypatch, seed):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 30, 2)
    monkeypatch.setattr(pixels, "STRIP_PIXELS", int(random.integers(1, 200)))
    values = random.integers(1, 3, shape) * (random.random(shape) < random.random())
    values[0, 0] = 1
    found = labelled_pixels(open_labels(values))
    assert np.array_equal([found.rows, found.columns], np.nonzero(values))
    assert np.array_equal(found.values, values[values > 0])
    wanted = sum(ndimage.label(values == value, np.ones((3, 3)))[0] * 1000**value for value in np.int64([1, 2]))[
        values > 0
    ]
    assert len(set(zip(found.groups, wanted, strict=True))) == len(set(wanted)) == len(set(found.groups))


def test_counts_account_for_every_label():
    whole = open_labels(TRUTH, GRID, class_map={5: "Reed"})
    layer = open_labels(whole, whole[:, :9])
    found = labelled_pixels(layer)
    assert class_counts(layer, found.take(found.rows > 1).values) == [
        ClassCount(2, "Class 2", used=18, outside=0, no_data=6, contested=0),
        ClassCount(5, "Reed", used=12, outside=0, no_data=0, contested=0),
        ClassCount(7, "Class 7", used=0, outside=42, no_data=0, contested=0),
    ]


def test_training_pixels_are_found_again_on_any_grid():
    layer = open_labels(TRUTH.astype(int) * 100, GRID)
    record = json.loads(json.dumps({"training": training_record(labelled_pixels(layer), GRID)}))
    assert np.array_equal(training_labels(record, GRID, "map"), layer)
    neighbour = Grid((12, 6), UTM, GRID.transform @ Affine.translation(10, 0))
    assert np.array_equal(training_labels(record, neighbour, "map"), layer[:, 10:])
    assert training_labels(record, Grid((5, 5)), "map") is None
    record["training"]["shape"] = [2, 2]
    with pytest.raises(HsiclustError, match="damaged"):
        training_labels(record, GRID, "map")
