"""Bringing a scene to a model: into its light and units, and from another sensor's bands into its own."""

import logging
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import xarray as xr

from hsiclust.cube.bands import Bands
from hsiclust.cube.masks import MANY_BANDS
from hsiclust.cube.sampling import draw, draw_spectra
from hsiclust.cube.scene import Scene
from hsiclust.cube.screening import EMPTY, Survey, survey
from hsiclust.errors import HsiclustError
from hsiclust.features.extractors import Features
from hsiclust.features.light import GAIN, UNITS, Light, Reference, share_pixels
from hsiclust.features.novelty import Novelty
from hsiclust.features.projection import Projection
from hsiclust.mapping.known import labels_without_context
from hsiclust.mapping.other_sensor import CommonBands, common_bands, restoring

if TYPE_CHECKING:
    from hsiclust.mapping.model import Model

JUDGED_PIXELS = 3000
COMPARED_PIXELS = 40_000  # that are searched for the model's own
SCALE_GAP = 30  # real scenes differ less in brightness; units (1, 100, 10,000) differ more
OTHER_WIDTH = 1.5  # bands this many times as wide or as narrow as the model's are another sensor's
MOSTLY = 0.5
log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class AdaptedProjection:
    """A model's projection, after `scale` and `shift` have turned a scene's values into the model's."""

    projection: Projection
    scale: np.ndarray  # a gain for each band, or a (model band, scene band) matrix
    shift: np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        spectra = values.reshape(len(values), -1)
        spectra = self.scale @ spectra if self.scale.ndim == 2 else self.scale[:, None] * spectra
        spectra += self.shift[:, None]
        return self.projection(spectra.reshape(-1, *values.shape[1:]))


def adapted(features: Features, scale: np.ndarray, shift: np.ndarray) -> Features:
    projection = AdaptedProjection(features.projection, scale.astype(np.float32), shift.astype(np.float32))
    return replace(features, projection=projection)  # type: ignore[type-var]


def in_light(features: Features, light: Light | None) -> Features:
    return features if light is None else adapted(features, light.gain, light.offset)


class Adaptation(NamedTuple):
    """A screened scene, and the model's parts as they take that scene's values."""

    scene: Scene
    features: Features
    novelty: Novelty
    light: Light | None  # that the features undo


def adapt(model: "Model", cube: xr.DataArray, match_light: bool) -> Adaptation:
    surveyed = survey(cube)
    if _is_from_another_sensor(model, surveyed):
        scene, features, novelty, light = _through_common_bands(model, surveyed, match_light)
    else:
        scene = Scene(surveyed, model.bands)
        light = _light_of(scene, model) if match_light else None
        features, novelty = in_light(model.features, light), model.novelty
    if light:
        log.info("%s: matched to the model's light: values were %s", scene.name, light)
    else:
        check_scale(scene, model.value_range, "the model was fitted on")
    return Adaptation(scene, features, novelty, light)


def check_known(adaptation: Adaptation, light_was_matched: bool) -> None:
    """Refuse a scene that is mostly Unknown."""
    scene, features, novelty, _ = adaptation
    spectra = draw_spectra(scene.sample, JUDGED_PIXELS, np.random.default_rng(0))
    share = np.mean(novelty(features.projection(spectra.T)) > 1)
    if share > MOSTLY:
        light = "" if light_was_matched else " in other light (leave out --light keep),"
        raise HsiclustError(
            f"{scene.name}: {share:.0%} of it is unlike anything that the model was fitted on. It may be "
            f"cloudy,{light} of other ground or another season, radiance where the model had reflectance or the "
            "reverse, or have wrong wavelengths or no-data. Fit a model on it, or give --unknown nearest to label "
            "every pixel."
        )


def check_scale(scene: Scene, value_range: tuple[float, ...], whose: str) -> None:
    """Refuse a scene whose values are on a grossly different scale from a range."""
    own, other = (max(map(abs, ends)) for ends in (scene.value_range, value_range))
    if own > SCALE_GAP * other or other > SCALE_GAP * own:
        raise HsiclustError(
            f"{scene.name} is on another scale: its values run from {scene.value_range[0]:.4g} to "
            f"{scene.value_range[1]:.4g}, and those {whose} from {value_range[0]:.4g} to {value_range[1]:.4g}. "
            "Give both the same units, for example with a reflectance scale factor in the header."
        )


def _is_from_another_sensor(model: "Model", surveyed: Survey) -> bool:
    """Whether wavelengths show that some of the model's bands are missing, empty, or of another width."""
    offered = Bands.of(surveyed.cube)
    if offered.wavelengths is None or model.bands.wavelengths is None:
        return False
    try:
        found = offered.find(model.bands)
    except HsiclustError:
        return True
    if (surveyed.faults[found] == EMPTY).any():
        return True
    if offered.fwhm is None or model.bands.fwhm is None or model.reference is None:
        return False
    ratio = np.median(offered.fwhm[found]) / max(np.median(model.bands.fwhm), 1e-9)
    return bool(ratio > 0 and not 1 / OTHER_WIDTH < ratio < OTHER_WIDTH)


def _through_common_bands(model: "Model", surveyed: Survey, match_light: bool) -> Adaptation:
    scene = Scene(surveyed)
    spectra = draw_spectra(scene.sample, COMPARED_PIXELS, np.random.default_rng(0))
    if model.reference is None:
        common = common_bands(scene, model.bands, exactly=True)
        light = _gain_without_reference(spectra @ common.from_scene.T, model, scene) if match_light else None
        log.info("%s: resampled to the model's %d bands", scene.name, len(model.bands))
        gain = light.gain[:, None] if light else 1
        features = adapted(model.features, gain * common.from_scene, np.zeros(len(model.bands)))
        return Adaptation(scene, features, model.novelty, light)

    # No file says what shape its bands have. A few wide ones may be flat-topped, so both shapes are tried.
    shapes = (False,) if len(scene.bands) >= MANY_BANDS else (False, True)
    bridges = [_bridge(model, common_bands(scene, model.bands, False, flat), spectra, match_light) for flat in shapes]
    best = min(bridges, key=lambda own: np.median(model.novelty(own.features.projection(spectra[::10].T))))
    full, reduced = (model.features.projection(own.T.astype(np.float32)) for own in (model.reference, best.restored))
    _report_loss(model, full, reduced, scene.name, best.common_bands)
    return Adaptation(scene, best.features, model.novelty.allowing(full, reduced), best.light)


class _Bridge(NamedTuple):
    features: Features
    light: Light | None
    restored: np.ndarray  # the model's own spectra, after the way through the common bands
    common_bands: int


def _bridge(model: "Model", common: CommonBands, spectra: np.ndarray, match_light: bool) -> _Bridge:
    assert model.reference is not None
    seen, simulated = spectra @ common.from_scene.T, model.reference @ common.from_model.T
    light = Reference(simulated, common.centres).match(seen) if match_light else None
    matrix, shift = restoring(simulated, model.reference, light(seen) if light else seen)
    restored = simulated @ matrix.T + shift
    if light:
        matrix, shift = matrix * light.gain, shift + matrix @ light.offset
    return _Bridge(adapted(model.features, matrix @ common.from_scene, shift), light, restored, len(common.centres))


def _report_loss(model: "Model", full: np.ndarray, reduced: np.ndarray, name: str, bands: int) -> None:
    kept = np.equal(*(labels_without_context(own, model.features, model.estimator) for own in (full, reduced))).mean()
    log.log(
        logging.INFO if kept >= 0.8 else logging.WARNING,
        "%s: has other bands than the model, and meets it in %d. With those, %.0f%% of the model's own spectra keep "
        "their label.",
        name,
        bands,
        100 * kept,
    )


def _light_of(scene: Scene, model: "Model") -> Light | None:
    spectra = draw_spectra(scene.sample, COMPARED_PIXELS, np.random.default_rng(0))
    if model.reference is None:
        return _gain_without_reference(spectra, model, scene)
    if share_pixels(spectra, model.reference):
        return None
    return Reference(model.reference, model.bands.wavelengths).match(spectra)


def _gain_without_reference(spectra: np.ndarray, model: "Model", scene: Scene) -> Light | None:
    """A model of format 1 holds no spectra. One gain can still be found, as that which makes the scene least novel."""
    if np.allclose(scene.value_range, model.value_range, rtol=0, atol=0.01 * np.ptp(model.value_range)):
        return None
    log.warning(
        "%s: this model is from hsiclust 0.1 and holds no spectra, so only a clear change of brightness or units can "
        "be matched, and no haze. Fit it again to match the light in full.",
        scene.name,
    )
    spectra = spectra[draw(len(spectra), 400, np.random.default_rng(0))].astype(np.float32)

    def novelty(gain: float) -> float:
        return float(np.median(model.novelty(model.features.projection(np.float32(gain) * spectra.T))))

    own, theirs = (max(*map(abs, ends), 1e-30) for ends in (scene.value_range, model.value_range))
    gain = theirs / own
    for width in 3.0, 1.1:
        gain = min(gain * np.geomspace(1 / width, width, 41), key=novelty)
    units = 10.0 ** round(np.log10(gain))
    gain, form = (units, UNITS) if novelty(gain) > 0.75 * novelty(units) else (gain, GAIN)
    return None if gain == 1 else Light(np.full(spectra.shape[1], gain), np.zeros(spectra.shape[1]), form)
