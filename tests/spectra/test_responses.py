import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hsiclust as hc
from hsiclust.spectra.responses import Responses, resampling, responses_of
from tests.scenes import fields, write_envi

FINE = np.arange(300.0, 2700)
SPECTRUM = 1 + np.sin(FINE / 37) - 0.8 * np.exp(-(((FINE - 760) / 15) ** 2))


def gaussian(centres, fwhm):
    return Responses(np.array(centres, float), np.broadcast_to(np.array(fwhm, float), len(centres)))


def measured(responses):
    weights = 0.5 ** ((2 * (FINE - responses.centres[:, None]) / responses.fwhm[:, None]) ** 2)
    return weights @ SPECTRUM / weights.sum(1)


@given(step=st.floats(3, 10), width=st.floats(16, 150), seed=st.integers(0, 9))
def test_wider_bands_get_what_they_would_have_measured(step, width, seed):
    own = gaussian(np.random.default_rng(seed).permutation(np.arange(400, 2500, step)), step)
    wanted = gaussian([700, 760, 771, 1500], width)
    matrix, covered = resampling(own, wanted)
    assert covered.all() and np.allclose(matrix @ measured(own), measured(wanted), atol=0.02)


def test_the_same_bands_stay_as_they_are():
    own = gaussian([400, 410, 420, 900, 910], 10)
    assert np.allclose(resampling(own, own).matrix, np.eye(5))


def test_gaps_and_ends_are_not_made_up():
    own = gaussian(np.r_[450:1340:10, 1450:2000:10], 10)
    found = resampling(own, responses_of("Landsat 9"))
    assert found.covered.tolist() == [False, True, True, True, True, False, True, False]
    assert np.allclose(found.matrix[found.covered] @ own.centres, [482.3, 560.9, 654.3, 864.6, 1608.4], atol=0.3)


def test_a_cube_is_resampled_to_a_table_a_scene_or_pairs(tmp_path):
    stored, _ = fields(bands=80)
    stored[:, :3] = 0
    scene = write_envi(tmp_path / "a.hdr", stored)
    other = write_envi(tmp_path / "b.hdr", stored[:2], wavelength="{0.6, 0.9}", fwhm="{0.08, 0.1}")
    (tmp_path / "filters.csv").write_text("name;Centre (nm);FWHM (nm)\nred;600;80\nnear infrared;900;100\n")
    cube = hc.resample(scene, [(600, 80), (900, 100), (5000, 10)])
    assert cube.band.values.tolist() == [1, 2] and cube.rio.crs == hc.open_scene(scene).rio.crs
    assert np.isnan(cube[:, :3]).all() and np.array_equal(cube[1:, 5:9, 7:], cube.values[1:, 5:9, 7:])
    for target in other, hc.open_scene(other), tmp_path / "filters.csv":
        assert np.array_equal(hc.resample(scene, target), cube, equal_nan=True)
    with pytest.raises(hc.HsiclustError, match="is an input"):
        hc.write_scene(hc.resample(scene, other), other, overwrite=True)


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("sentinel-9", "known sensor"),
        ([(500, 0)], "width above 0"),
        ([1, 2, 3], "a centre"),
        ([(9000, 9)], "no usable"),
    ],
)
def test_refusals(tmp_path, target, cause):
    with pytest.raises(hc.HsiclustError, match=cause):
        hc.resample(write_envi(tmp_path / "a.hdr", fields()[0]), target)
