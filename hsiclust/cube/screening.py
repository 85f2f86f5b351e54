"""Which bands are fit for analysis, judged on the sample."""

from collections.abc import Iterator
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
        dead = np.any([_has_dead_column(piece) for piece in _strip(view, sample, live)], axis=0)
        live = mark(live[dead & (dead.mean() <= 0.25)], DEAD_COLUMN)  # in many bands, it is cheaper to lose the columns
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


def _strip(view: View, sample: list[tuple[Window, np.ndarray]], bands: np.ndarray) -> Iterator[np.ndarray]:
    """Some lines across the whole scene, in pieces. The sample's blocks may miss a column."""
    (window, values), (height, width) = sample[0], view.area.shape
    top = window.top if len(sample) > 1 else max(height - STRIP_ROWS, 0) // 2
    if window.width == width:
        yield values[:, top - window.top :][bands, :STRIP_ROWS]
        return
    for left in range(0, width, 2048):
        yield view(bands, Window(top, left, STRIP_ROWS, 2048).overlap(Window(0, 0, height, width)))


def _has_dead_column(values: np.ndarray) -> np.ndarray:
    """Which bands have a narrow column that is a hole, or stuck at an odd value, where most other bands are sound."""
    holes = ~np.isfinite(values)
    data = 2 * holes.sum(0) < len(values)
    own = (holes & data).sum(1)
    near = np.pad(own > 0, ((0, 0), (3, 3)))
    missing = (own == data.sum(0)) & ~near[:, :-6] & ~near[:, 6:]

    low, high = np.fmin.reduce(values, 1), np.fmax.reduce(values, 1)
    lows, highs = (np.pad(ends, ((0, 0), (3, 3)), "reflect") for ends in (low, high))
    least, most = np.fmin(lows[:, :-6], lows[:, 6:]), np.fmax(highs[:, :-6], highs[:, 6:])
    stuck = (low == high) & (most > least) & ((low < least) | (low > most)) & ((low == high).mean(0) < 0.5)
    return ((missing | stuck) & (data.sum(0) >= STRIP_ROWS // 2)).any(1)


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
