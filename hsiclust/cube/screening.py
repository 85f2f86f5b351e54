"""Which bands are fit for analysis, judged on the sample."""

from dataclasses import dataclass

import numpy as np

from hsiclust.cube.grid import Window
from hsiclust.cube.masks import MANY_BANDS, flat_pixels
from hsiclust.cube.sampling import draw_sample
from hsiclust.cube.view import View

FLAGGED, EMPTY, CONSTANT, HOLES, NOISE = "flagged as bad", "empty", "constant", "full of holes", "only noise"
DEAD_COLUMN = "has a dead column"
JUDGED_PIXELS = 8000
RELATED = 0.4  # a band that correlates less with every other band, and with its own next pixel, is noise
PIXEL_WORTH = 4  # losing a share of the pixels is this much worse than losing that share of the bands
STRIP_ROWS = 16


@dataclass
class Survey:
    """A source's sample, (band, pixel) spectra drawn from it, and what is wrong with each band ("" for nothing)."""

    sample: list[tuple[Window, np.ndarray]]
    spectra: np.ndarray
    faults: np.ndarray


def survey(view: View, good: np.ndarray) -> Survey:
    """Sample and judge all bands of a source, so that the verdicts do not depend on which bands a user keeps."""
    scale = view.source.scale
    trusted = np.flatnonzero(good) if good.any() else np.arange(len(good))

    def has_data(values: np.ndarray) -> np.ndarray:
        values = values if len(trusted) == len(values) else values[trusted]
        present = np.isfinite(values[len(values) // 2])
        return (present if present.all() else np.isfinite(values).any(0)) & ~flat_pixels(values, *scale(trusted))

    sample = draw_sample(view, has_data)
    spectra, beside = _pixel_pairs(sample, [has_data(values) for _, values in sample], len(good))
    faults = np.where(good, "", FLAGGED).astype(object)

    def mark(bands: np.ndarray, fault: str) -> np.ndarray:
        faults[bands[faults[bands] == ""]] = fault
        return np.flatnonzero(faults == "")

    live = mark(_constant(spectra), CONSTANT)
    real = ~flat_pixels(spectra[live], *scale(live))  # a fill that a constant band has hidden
    spectra, beside = spectra[:, real], beside[:, real]
    faults[~np.isfinite(spectra).any(1)] = EMPTY
    live = mark(_constant(spectra), CONSTANT)
    if len(live):
        live = mark(live[_not_worth_their_holes(~np.isfinite(spectra[live]))], HOLES)
        if view.source.fill is not None or view.source.dtype.kind == "f":
            live = mark(live[_with_dead_columns(_strip(view, sample, live))], DEAD_COLUMN)
        mark(live[_only_noise(spectra[live], beside[live])], NOISE)
    return Survey(sample, spectra, faults)


def _pixel_pairs(
    sample: list[tuple[Window, np.ndarray]], data: list[np.ndarray], bands: int
) -> tuple[np.ndarray, np.ndarray]:
    """The spectra of some pixels with data, and of a neighbour of each that is NaN if it has none."""
    random, share = np.random.default_rng(0), JUDGED_PIXELS / max(sum(mask.sum() for mask in data), 1)
    own, beside = [np.empty((bands, 0), np.float32)], [np.empty((bands, 0), np.float32)]
    for (_, values), mask in zip(sample, data, strict=True):
        places = np.flatnonzero(mask)
        places = places[random.random(len(places)) < share]
        next_places = np.minimum(places + 1, mask.size - 1)
        own.append(values.reshape(bands, -1).take(places, 1))
        beside.append(values.reshape(bands, -1).take(next_places, 1))
        beside[-1][:, ~mask.ravel()[next_places]] = np.nan
    return np.hstack(own), np.hstack(beside)


def _constant(spectra: np.ndarray) -> np.ndarray:
    if spectra.shape[1] < 2:
        return np.zeros(0, int)
    return np.flatnonzero(np.fmax.reduce(spectra, 1) == np.fmin.reduce(spectra, 1))


def _not_worth_their_holes(holes: np.ndarray) -> np.ndarray:
    """The bands to give up so as to keep the most data, since a hole in any band costs the whole pixel."""
    order = np.argsort(holes.sum(1), kind="stable")
    kept_pixels = 1 - np.logical_or.accumulate(holes[order]).mean(1)
    worth = kept_pixels**PIXEL_WORTH * np.arange(1, len(order) + 1)
    return order[len(order) - worth[::-1].argmax() :]


def _strip(view: View, sample: list[tuple[Window, np.ndarray]], bands: np.ndarray) -> np.ndarray:
    """Which values are holes, in some lines across the whole scene. The sample's blocks may miss a column."""
    (window, values), (height, width) = sample[0], view.area.shape
    top = window.top if len(sample) > 1 else max(height - STRIP_ROWS, 0) // 2
    if window.width == width:
        return ~np.isfinite(values[bands, top - window.top :][:, :STRIP_ROWS])
    strip = [Window(top, left, STRIP_ROWS, 2048).overlap(Window(0, 0, height, width)) for left in range(0, width, 2048)]
    return np.concatenate([~np.isfinite(view(bands, part)) for part in strip], 2)


def _with_dead_columns(holes: np.ndarray) -> np.ndarray:
    """The bands that lack a narrow column in every line where most other bands have it."""
    data = holes.mean(0) < 0.5
    own = (holes & data).sum(1)
    dead = (own == data.sum(0)) & (own >= STRIP_ROWS // 2)
    near = np.pad(own > 0, ((0, 0), (3, 3)))
    return np.flatnonzero((dead & ~near[:, :-6] & ~near[:, 6:]).any(1))


def _only_noise(spectra: np.ndarray, beside: np.ndarray) -> np.ndarray:
    whole = np.isfinite(spectra).all(0) & np.isfinite(beside).all(0)
    if len(spectra) < MANY_BANDS or whole.sum() < 64:
        return np.zeros(0, int)
    spectra, beside = spectra[:, whole], beside[:, whole]
    ends = np.quantile(spectra[:, ::4], [0.02, 0.98], axis=1, method="nearest", keepdims=True)
    spectra, beside = (_standard(np.clip(values, *ends)) for values in (spectra, beside))  # wild values correlate
    between_bands = np.abs(spectra @ spectra.T)
    np.fill_diagonal(between_bands, 0)
    noise = (between_bands.max(1) < RELATED) & ((spectra * beside).sum(1) < RELATED) & spectra.any(1)
    return np.flatnonzero(noise) if noise.mean() < 0.75 else np.zeros(0, int)  # else there is no signal to compare with


def _standard(values: np.ndarray) -> np.ndarray:
    values = values / np.maximum(np.abs(values).max(1, keepdims=True), np.finfo(np.float32).tiny)
    values -= values.mean(1, keepdims=True)
    return values / np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-20)
