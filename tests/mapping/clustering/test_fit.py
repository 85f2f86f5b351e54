import numpy as np
import pytest

import hsiclust as hc
from hsiclust.core.metrics import contingency, matched_accuracy, nmi
from hsiclust.cube.windows import tiles
from tests.scenes import SAMPLE, SAMPLE_LABELS, fields, wavelengths


def cube_of(values, **options):
    return hc.as_cube(np.float32(values).transpose(1, 2, 0), **options)


def accuracy(result, truth):
    found = result.labels.values
    return matched_accuracy(contingency(truth[found > 0], found[found > 0]))


def noise_free():
    values, truth = fields()
    return np.stack([values[:, truth == material].mean(1) for material in range(1, 5)], 1)[:, truth - 1], truth


def test_indian_pines_is_mapped_field_by_field():
    cube = hc.open_scene(SAMPLE)
    truth, result = hc.open_labels(SAMPLE_LABELS, like=cube).values, hc.cluster(cube, 16)
    table = contingency(truth[truth > 0], result.labels.values[truth > 0])
    assert matched_accuracy(table) > 0.68  # k-means: 0.37
    assert nmi(table) > 0.71
    assert result.model.record["settings"]["spatial_scale"] > 30


@pytest.mark.parametrize(
    ("options", "least"),
    [
        ({}, 1),
        ({"method": "ddl-kmeans"}, 1),
        ({"method": "kmeans"}, 1),
        ({"method": "ddl-ssc"}, 1),
        ({"spatial_scale": 129}, 1),
        ({"method": "ddl-ssc", "layers": 1}, 1),
        ({"method": "ddl-ssc", "layers": 4, "joint": False}, 1),
        ({"patch": 3}, 0.93),
        ({"method": "ddl-ssc", "patch": 3}, 0.93),
    ],
)
def test_recovers_fields_and_survives_saving(options, least, tmp_path):
    values, truth = fields()
    result = hc.cluster(cube_of(values), np.int64(4), **options)
    assert accuracy(result, truth) >= least
    assert list(result.sizes.values()) == sorted(result.sizes.values(), reverse=True)
    result.model.save(tmp_path / "model.npz")
    again = hc.load_model(tmp_path / "model.npz").apply(cube_of(values))
    np.testing.assert_array_equal(again.labels, result.labels)


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda values, truth: (values[2::6], truth), id="four bands"),
        pytest.param(lambda values, truth: (values[3:4] + 500.0 * truth, truth), id="one band"),
        pytest.param(lambda values, truth: (values[:, :1], truth[:1]), id="one line"),
        pytest.param(lambda values, truth: (values[:, [0, -1], :1], truth[[0, -1], :1]), id="two pixels"),
        pytest.param(lambda values, truth: (values - 2000.0, truth), id="negative"),
        pytest.param(lambda values, truth: (values * 1e-12, truth), id="tiny values"),
        pytest.param(lambda values, truth: (values * 1e12, truth), id="huge values"),
        pytest.param(lambda values, truth: (np.r_[values, values[:3]], truth), id="repeated bands"),
        pytest.param(lambda values, truth: (values.repeat(3, 2), truth.repeat(3, 1)), id="repeated pixels"),
        pytest.param(
            lambda values, truth: (np.where(np.indices(truth.shape).sum(0) % 2, values, np.nan), truth),
            id="no neighbours",
        ),
        pytest.param(lambda *_: fields(4, 5, 200), id="more bands than pixels"),
        pytest.param(lambda *_: noise_free(), id="no noise"),
    ],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_odd_scenes(change):
    values, truth = change(*fields())
    assert accuracy(hc.cluster(cube_of(values), len(np.unique(truth))), truth) > 0.99


def test_a_rare_road_gets_a_cluster():
    values, truth = fields(160, 160, noise=100)
    values[:, 50], truth[50] = np.random.default_rng(0).normal(3000, 100, (24, 160)) + 20 * np.arange(24)[:, None], 5
    assert accuracy(hc.cluster(cube_of(values), 5), truth) == 1


def test_a_wide_scale_keeps_thin_lines_and_leaves_no_rim():
    values, truth = fields(60, 60)
    line = np.arange(35)
    values[:, line, line], truth[line, line] = values[:, -1, -1:], truth[-1, -1]
    values = np.float32(values)
    values[:, 40:50, 10:45] = np.nan
    assert accuracy(hc.cluster(cube_of(values), 4, spatial_scale=63), truth) == 1


def test_noise_that_hides_the_fields_is_averaged_away():
    values, truth = fields(100, 100, 40, noise=4500, size=(25, 25))
    assert accuracy(hc.cluster(cube_of(values), 4, spatial_scale=1), truth) < 0.85
    assert accuracy(hc.cluster(cube_of(values), 4), truth) > 0.93


def test_a_fine_pattern_is_not_averaged():
    values, truth = fields(60, 60, noise=150)
    order = np.random.default_rng(0).permutation(truth.size).reshape(truth.shape)
    result = hc.cluster(cube_of(values.reshape(24, -1)[:, order]), 8)
    assert result.model.record["settings"]["spatial_scale"] == 1


@pytest.mark.parametrize("options", [{"spatial_scale": 41}, {"patch": 5}])
def test_tiles_leave_no_seams(options):
    result = hc.cluster(hc.open_scene(SAMPLE)[::10, :100, :90], 8, method="kmeans", **options)
    features, (block,) = result.model.features, result.scene.sample
    image, valid = features.projection(block.values), block.valid
    whole = result.mapper(image, valid, block.window.slices)
    for tile in tiles(valid.shape, (32, 32)):
        outer = tile.grown(features.halo, valid.shape)
        own = result.mapper(image[outer.slices], valid[outer.slices], tile.within(outer))
        np.testing.assert_array_equal(own["labels"], whole["labels"][tile.slices])
        np.testing.assert_allclose(own["margin"], whole["margin"][tile.slices], atol=2e-3)


def test_the_seed_alone_decides_the_map():
    cube = hc.open_scene(SAMPLE)[::10, :60, :60]

    def labels(workers, seed):
        with hc.parallel(workers):
            return hc.cluster(cube, 8, seed=seed).labels.values

    first = labels(1, 5)
    np.testing.assert_array_equal(labels(3, 5), first)
    assert (labels(1, 6) != first).any()


def test_one_material_has_one_label_all_over_a_sampled_scene():
    values, truth = fields(600, 640, 8, materials=5, size=(70, 90))
    assert accuracy(hc.cluster(cube_of(values), 5, spatial_scale=15), truth) == 1


def test_several_scenes_share_their_labels_and_their_bands():
    values, truth = fields()
    top, bottom = np.float32(values[:, :30]), np.float32(values[:, 26:])  # the second lacks two materials
    bottom[5] = np.nan
    results = hc.cluster([cube_of(part, wavelengths=wavelengths(24)) for part in (top, bottom)], 4)
    found = np.vstack([result.labels for result in results])
    assert matched_accuracy(contingency(np.vstack([truth[:30], truth[26:]]).ravel(), found.ravel())) == 1
    assert 6 not in results[0].model.bands.numbers


def test_scenes_that_do_not_belong_together_are_refused():
    values, centres = fields()[0], wavelengths(24)
    first = cube_of(values, wavelengths=centres)
    with pytest.raises(hc.HsiclustError, match="another scale"):
        hc.cluster([first, cube_of(values / 1e4, wavelengths=centres)], 4, light="keep")
    with pytest.raises(hc.HsiclustError, match="shares only 0 usable bands"):
        hc.cluster([first, cube_of(values, wavelengths=centres + 40)], 4)


@pytest.mark.parametrize(("materials", "noise"), [(2, 100), (2, 400), (3, 100), (3, 400), (3, 1500), (6, 100)])
def test_auto_finds_the_count_of_distinct_materials(materials, noise):
    cube = cube_of(fields(60, 72, 40, materials, noise=noise, size=(10, 12))[0])
    result = hc.cluster(cube, "auto")
    assert result.model.record["settings"]["k"] == materials
    np.testing.assert_array_equal(result.labels, hc.cluster(cube, materials).labels)


def test_more_than_255_clusters():
    result = hc.cluster(cube_of(fields(20, 20)[0]), 260)
    assert result.labels.dtype == np.uint16
    assert len(np.unique(result.labels)) == 260


@pytest.mark.parametrize(
    ("k", "options", "cause"),
    [
        (1, {}, "from 2 to 500"),
        (501, {}, "from 2 to 500"),
        (2.5, {}, "whole number"),
        ("many", {}, "whole number"),
        (None, {}, "whole number"),
        (5, {}, r"too few distinct pixels \(4\)"),
        (4, {"method": "ward"}, "Choose from"),
        (4, {"spatial_scale": 130}, "from 1 to 129"),
        (4, {"patch": 4}, "3, 5 or 7"),
        (4, {"patch": 3, "spatial_scale": 5}, "only one"),
        (4, {"layers": 0}, "from 1 to 4"),
        (4, {"seed": -1}, "seed"),
    ],
)
def test_refusals(k, options, cause):
    with pytest.raises(hc.HsiclustError, match=cause):
        hc.cluster(cube_of(noise_free()[0]), k, **options)
