import numpy as np
import pytest

import hsiclust as hc
from hsiclust.cube.scene import Scene
from hsiclust.selection.trials import Trials
from tests.scenes import fields


@pytest.fixture(scope="module")
def planted():
    """Two classes, of nine parts to one, that differ only in bands 11 and 12."""
    stored = fields(40, 50, 12, materials=1)[0]
    truth = 1 + (np.random.default_rng(1).random((40, 50)) < 0.1)
    stored[10:] += (300 * truth).astype(np.int16)
    return hc.as_cube(stored.transpose(1, 2, 0)), truth


def test_finds_which_selection_holds_the_classes(planted):
    selections = {"blind": "1-4", "sighted": [1, 2, 11, 12]}
    comparison = hc.compare_bands(*planted, [3, 2], "uniform", selections, draws=6)
    rows = comparison.to_dict()["results"]
    assert [(row["name"], row["count"]) for row in rows] == [
        ("uniform", 2), ("uniform", 3), ("blind", 4), ("sighted", 4), ("all bands", 12)
    ]  # fmt: skip
    assert abs(rows[2]["spectral_kappa"]) < 0.1 and rows[3]["spectral_oa"] > 0.99 and rows[3]["oa"] > 0.99
    assert comparison.n_training == 30


def test_scores_stand_for_all_labels_though_few_of_a_large_class_are_tested(monkeypatch):
    monkeypatch.setattr("hsiclust.selection.trials.TESTED", 0)
    stored, regions = fields(40, 50, 12, materials=2, size=(40, 45))
    truth = regions.copy()
    truth[:4, :45] = 3  # cannot be told from class 1, so the two are each right about half of the time
    scene = Scene(hc.as_cube(stored.transpose(1, 2, 0)))
    trials = Trials(scene, hc.open_labels(truth), draws=40)
    oa, aa, _ = trials.scores(scene.bands.numbers).mean(0)
    assert trials.n_test == 60
    assert (oa, aa) == pytest.approx((0.1 + 0.9 / 2, 2 / 3), abs=0.06)


def test_every_list_faces_the_same_draws(planted):
    twins = hc.compare_bands(*planted, methods=[], selections={"a": "1-3", "b": [3, 2, 1]}, draws=3).entries
    assert np.array_equal(twins[0].spatial, twins[1].spatial) and np.ptp(twins[0].spatial[:, 0]) > 0


def test_a_flagged_band_counts_only_in_the_list_that_names_it(planted):
    cube, truth = planted
    cube = cube.assign_coords(good=("band", np.arange(12) < 10))
    named, usable = hc.compare_bands(cube, truth, methods=[], selections={"mine": "1,2,12"}, draws=3).entries
    assert named.summary()["spectral_oa"] > 0.99 and usable.summary()["spectral_aa"] < 0.6
    assert usable.bands == list(range(1, 11))


def test_a_sensor_is_scored_at_its_real_widths():
    """The classes differ at 795-815 nm: inside Sentinel-2's wide band 8, but at none of its centres."""
    random, centres = np.random.default_rng(7), np.arange(740, 900, 5)
    truth = 1 + (random.random((40, 40)) < 0.5)
    values = fields(40, 40, len(centres), materials=1)[0].transpose(1, 2, 0).astype(float)
    values[..., (centres >= 795) & (centres <= 815)] += 600 * truth[..., None]
    narrow = {"centres": "783nm,833nm,865nm"}
    cube = hc.as_cube(values, wavelengths=centres)
    comparison = hc.compare_bands(cube, truth, methods=[], selections=narrow, sensor="sentinel-2a", draws=4)
    at_centres, sensor, _ = comparison.to_dict()["results"]
    assert (sensor["name"], sensor["bands"], sensor["wavelengths"]) == ("sentinel-2a", None, [782.8, 832.8, 864.7])
    assert at_centres["spectral_oa"] < 0.6 and sensor["spectral_oa"] > 0.95
    titles, rows = comparison.table()
    assert (titles[2], rows[1][2][:5]) == ("spectra-only OA", f"{sensor['spectral_oa']:.3f}")
    assert comparison.plot().axes[-1].get_xlabel() == "Wavelength (nm)"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"n": [13]}, "12 usable bands"),
        ({"methods": ["best"]}, "no band selection method"),
        ({"selections": {"mine": "40"}}, "'mine'.*no band 40"),
        ({"selections": {"mine": []}}, "empty"),
        ({"selections": {"ward": "1"}}, "another name"),
        ({"sensor": "sentinel-9"}, "known sensor"),
        ({"sensor": "landsat-9"}, "no wavelengths"),
        ({"draws": 0}, "draws"),
        ({"per_class": 5000}, "training pixels a class"),
        ({"class_map": {2: 1}}, "fewer than 2 classes"),
    ],
)
def test_refusals(planted, settings, cause):
    with pytest.raises(hc.HsiclustError, match=cause):
        hc.compare_bands(*planted, **settings)
