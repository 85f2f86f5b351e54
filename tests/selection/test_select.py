from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hsiclust as hc
from hsiclust.choices import SELECTION_METHODS
from tests.scenes import SAMPLE, fields, wavelengths, write_envi, write_tiff
from tests.selection.cubes import grouped

NEEDS_TORCH = pytest.mark.skipif(not find_spec("torch"), reason="needs torch")
EVERY = [pytest.param(name, marks=NEEDS_TORCH) if name == "dctl-ssc" else name for name in SELECTION_METHODS]


def groups(selection, sizes):
    return np.searchsorted(np.cumsum(sizes), selection.bands).tolist()


@pytest.mark.parametrize("method", EVERY)
def test_one_band_is_taken_from_each_planted_group(method):
    sizes = (8, 8, 8) if method == "uniform" else (4, 14, 6)
    assert groups(hc.select_bands(grouped(sizes), 3, method), sizes) == [0, 1, 2]


@pytest.mark.parametrize("method", EVERY[:2])
def test_noisy_bands_get_no_place(method):
    noise = np.full(24, 0.05)
    noise[[0, 7, 8, 12, 23]] = 0.9
    selection = hc.select_bands(grouped(noise=noise), 6, method)
    assert not {1, 8, 9, 13, 24} & set(selection.bands)
    assert groups(selection, (8, 8, 8)) == [0, 0, 1, 1, 2, 2]


@pytest.mark.parametrize("method", EVERY)
def test_a_required_band_takes_the_place_of_its_like(method):
    selection = hc.select_bands(
        hc.as_cube(grouped(), wavelengths=400 + 10 * np.arange(24)), 3, method, require_bands="480nm"
    )
    assert selection.bands[1] == 9
    assert selection.required == [9]
    assert groups(selection, (8, 8, 8)) == [0, 1, 2]


def scattered():
    values = grouped()
    values[np.random.default_rng(0).random((32, 32)) < 0.9] = np.nan
    return values


ODD = {
    "one pixel": lambda: grouped(shape=(1, 1)),
    "two pixels": lambda: grouped(shape=(2, 1)),
    "one line": lambda: grouped(shape=(1, 50)),
    "two bands": lambda: grouped((1, 1)),
    "three bands": lambda: grouped((1, 1, 1)),
    "more bands than pixels": lambda: grouped((20, 20), shape=(3, 4)),
    "scattered pixels": scattered,
    "equal bands without noise": lambda: grouped((5, 5), noise=0),
    "flat patches": lambda: np.repeat(np.repeat(grouped((3, 3), shape=(2, 1)), 20, 0), 20, 1),
    "huge values": lambda: grouped((3, 3)) * 1e12,
    "tiny values": lambda: grouped((3, 3)) * 1e-30,
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("method", EVERY)
@pytest.mark.parametrize("case", ODD)
def test_odd_scenes_give_distinct_bands(case, method):
    values = ODD[case]()
    total = values.shape[2]
    for count in {1, total - 1, total}:
        bands = hc.select_bands(values, count, method).bands
        assert len(bands) == count
        assert bands == sorted(set(bands) & set(range(1, total + 1)))


@given(
    st.integers(1, 12), st.sets(st.integers(1, 12), max_size=4), st.sampled_from(["dtlk", "opbs", "ward", "uniform"])
)
def test_any_request_is_met_and_its_ranges_cover_the_spectrum(count, required, method):
    count = max(count, len(required))
    selection = hc.select_bands(grouped((4, 4, 4), shape=(16, 16)), count, method, require_bands=sorted(required))
    assert len(set(selection.bands)) == count
    assert required <= set(selection.bands)
    assert [band for first, last in selection.ranges for band in range(first, last + 1)] == list(range(1, 13))
    assert all(first <= band <= last for band, (first, last) in zip(selection.bands, selection.ranges, strict=True))
    assert not set(selection.bands) & {band for rivals in selection.runners_up for band in rivals}


def test_even_spacing_skips_bands_that_were_left_out():
    values = grouped((6, 6))
    values[..., :3] = np.nan
    assert hc.select_bands(values, 3, "uniform").bands == [5, 8, 11]


def test_opbs_agrees_with_a_pivoted_qr():
    from scipy.linalg import qr

    values = grouped(noise=np.linspace(0.05, 0.3, 24))
    pixels = values.reshape(-1, 24).astype(float)
    pivots = qr(pixels - pixels.mean(0), mode="r", pivoting=True)[1]
    assert hc.select_bands(values, 7, "opbs").bands == sorted(pivots[:7] + 1)


def test_the_file_format_and_each_band_s_units_play_no_part(tmp_path):
    stored = fields()[0]
    files = [write_envi(tmp_path / f"{order}.hdr", stored, order) for order in ("bsq", "bip")]
    files.append(write_tiff(tmp_path / "scene.tif", stored, wavelengths(24)))
    first, *others = (hc.select_bands(hc.open_scene(path), 6, seed=3).to_dict() for path in files)
    assert others == [first, first]
    rescaled = stored.transpose(1, 2, 0) * 2.0 ** (np.arange(24) % 3)
    assert hc.select_bands(rescaled, 6, seed=3).bands == first["bands"]


def test_a_flagged_band_can_be_required_by_number_but_not_an_empty_one():
    values = grouped()
    values[..., 2] = np.nan
    cube = hc.as_cube(values).assign_coords(good=("band", np.arange(24) != 4))
    assert 5 in hc.select_bands(cube, 3, require_bands=[5]).bands
    with pytest.raises(hc.HsiclustError, match="band 3 holds no data"):
        hc.select_bands(cube, 3, require_bands=[3])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n": 25}, "only 24 are usable"),
        ({"n": 0}, "1 or more"),
        ({"n": 2.5}, "whole number"),
        ({"n": 2, "seed": -1}, "seed"),
        ({"n": 2, "method": "pca"}, "Choose from dtlk"),
        ({"n": 2, "require_bands": "1-3"}, "3 bands are required"),
        ({"n": 2, "require_bands": [30]}, "no band 30"),
        ({"n": 2, "require_bands": "665nm"}, "no wavelengths"),
    ],
)
def test_a_bad_request_names_its_cause(arguments, message):
    with pytest.raises(hc.HsiclustError, match=message):
        hc.select_bands(grouped(), **arguments)


def test_the_default_classifies_indian_pines_better_than_even_spacing():
    from sklearn.svm import SVC

    cube = hc.open_scene(SAMPLE)
    truth = np.fromfile(SAMPLE.with_name("indian_pines_labels.img"), np.uint8)
    spectra, truth = cube.values.reshape(200, -1).T[truth > 0], truth[truth > 0]
    spectra = (spectra - spectra.mean(0)) / spectra.std(0)

    def accuracy(method):
        table = spectra[:, np.array(hc.select_bands(cube, 20, method).bands) - 1]
        return SVC(C=100, gamma=0.025).fit(table[::37], truth[::37]).score(table[1::5], truth[1::5])

    assert accuracy("dtlk") > accuracy("uniform") + 0.03
