import numpy as np
import pytest

import hsiclust as hc
from hsiclust.features.light import Reference, share_pixels
from tests.scenes import SAMPLE

VALUES = hc.open_scene(SAMPLE).values[4::3].transpose(1, 2, 0) - 1000
TOP, BOTTOM = (half.reshape(-1, VALUES.shape[2]) for half in np.array_split(VALUES, 2))
ALONG = np.linspace(0, 1, VALUES.shape[2])
CHANGES = {
    "units": lambda spectra: spectra / 10_000,
    "gain": lambda spectra: spectra * 0.93,
    "gain and offset": lambda spectra: spectra * 1.3 + 500,
    "haze": lambda spectra: spectra * (0.8 + 0.1 * ALONG) + 300 * np.exp(-4 * ALONG),
    "by band": lambda spectra: spectra * (1 - 0.3 * np.exp(-(((ALONG - 0.3) / 0.02) ** 2))),
}


@pytest.fixture(scope="module")
def reference():
    return Reference(TOP[::5])


def error(found, wanted):
    return np.abs(found - wanted).mean() / np.abs(wanted).mean()


@pytest.mark.parametrize("form", CHANGES)
def test_a_change_of_light_is_undone_in_its_simplest_form_without_overlap(reference, form):
    changed = CHANGES[form](BOTTOM)
    light = reference.match(changed)
    assert light.form == form and error(light(changed), BOTTOM) < min(0.015, 0.7 * error(changed, BOTTOM))


def test_water_vapour_is_undone_in_its_own_bands_alone():
    wavelengths = hc.open_scene(SAMPLE)["wavelength"].values[4::3]
    is_absorbed = (abs(wavelengths - 940) < 40) | (abs(wavelengths - 1140) < 50)
    changed = np.where(is_absorbed, np.random.default_rng(0).uniform(0.6, 0.9, len(ALONG)), 1) * BOTTOM
    light = Reference(TOP[::5], wavelengths).match(changed)
    assert light.form == "water vapour" and (light.gain[wavelengths < 680] == 1).all()
    assert error(light(changed), BOTTOM) < error(changed, BOTTOM) / 5


def test_the_same_light_is_left_alone_whatever_grows_there(reference):
    woods, burnt = VALUES[120:135, 95:115].reshape(-1, len(ALONG)), BOTTOM.copy()
    burnt[: len(burnt) // 3] *= 0.3 + 0.5 * ALONG
    assert [reference.match(spectra) for spectra in (BOTTOM, woods, burnt)] == [None] * 3


def test_a_change_on_the_ground_survives_a_change_of_light(reference):
    burnt = BOTTOM.copy()
    burnt[: len(burnt) // 3] *= 0.3 + 0.5 * ALONG
    assert error(reference.match(0.8 * burnt)(0.8 * burnt), burnt) < 0.01


def test_an_overlap_gives_the_light_unless_the_ground_has_changed(reference):
    changed = CHANGES["haze"](BOTTOM[::20])
    light, held = reference.match_overlap(changed, BOTTOM[::20])
    assert held and light.from_overlap and error(light(changed), BOTTOM[::20]) < 1e-3
    assert reference.match_overlap(BOTTOM[::20], BOTTOM[::20]) == (None, True)
    assert not reference.match_overlap(changed[::-1], BOTTOM[::20])[1]


@pytest.mark.parametrize(("pixels", "bands"), [(1, 30), (3, 1), (50, 2), (400, 4)])
def test_tiny_scenes_get_a_finite_light(pixels, bands):
    spectra = TOP[:pixels, :bands]
    light = Reference(spectra).match(100 * spectra)
    assert np.allclose(light(100 * spectra), spectra, rtol=0.02)


def test_a_crop_is_known_by_its_pixels():
    assert share_pixels(TOP[:500], TOP[::5]) and not share_pixels(BOTTOM, TOP[::5])
