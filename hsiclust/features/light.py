"""Matching a scene's light and units to those of some reference spectra.

The scene is taken to be `gain * reference + offset` in each band. Each round pairs every pixel with its nearest typical
reference spectrum, and solves for the light by least squares in which poor pairs hardly count. So it rests on the
materials that both hold, and not on how much there is of each. Several forms of light are fitted, from none at all to a
gain for each band, and a richer form must fit clearly better to be chosen.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from hsiclust.core.axes import leading_axes, second_moments
from hsiclust.core.kmeans import cluster_means, nearest, squared_distances
from hsiclust.cube.sampling import draw

PIXELS = 2000  # of the scene, that are matched
PROTOTYPES = 400  # typical spectra of the reference
BINS = 24  # neighbouring bands are averaged down to so many
TRIAL_ROUNDS, ROUNDS = 4, 10
UNITS, GAIN, GAIN_AND_OFFSET, HAZE, SMOOTH, BY_BAND = "units", "gain", "gain and offset", "haze", "smooth", "by band"
VAPOUR = "water vapour"
WATER_BANDS = np.array([[690, 745], [800, 850], [885, 1000], [1080, 1210], [1290, 1530], [1740, 2040]])  # in nanometres
# By how much each form must lower the log of the misfit, in a scene that matches a hundred prototypes. A scene of
# fewer materials is easier to fit by chance, so there it is more.
PRICES = {UNITS: 0.01, GAIN: 0.04, GAIN_AND_OFFSET: 0.05, HAZE: 0.07, SMOOTH: 0.10, BY_BAND: 0.6}
ROUGHNESS = 0.05  # how far a band's own gain is expected to lie from the smooth one
EVIDENCE = 5  # the independent pixels that a scene counts for, against that expectation
LEAST_CONTRAST = 3.0  # of a scene's spread over its misfit; with less, an offset could hide any difference
CHANGED_GROUND = 4.0  # an overlap whose misfit is this many times the reference's own shows other ground, not light


@dataclass(frozen=True, eq=False)
class Light:
    """`gain * value + offset` gives a scene's value in the reference's light, band by band."""

    gain: np.ndarray
    offset: np.ndarray
    form: str
    from_overlap: bool = False

    def __call__(self, spectra: np.ndarray) -> np.ndarray:
        """Correct (pixel, band) spectra."""
        return (spectra * self.gain + self.offset).astype(np.float32)

    def to_dict(self) -> dict[str, Any]:
        gain, offset = ([float(f"{value:.6g}") for value in own] for own in (self.gain, self.offset))
        return {"gain": gain, "offset": offset, "form": self.form, "from_overlap": self.from_overlap}

    def __str__(self) -> str:
        def span(values: np.ndarray) -> str:
            low, high = (f"{end:.4g}" for end in (values.min(), values.max()))
            return low if low == high else f"{low} to {high}"

        added = f", then added {span(self.offset)}" if self.offset.any() else ""
        return f"multiplied by {span(self.gain)}{added}" + (", as the overlap shows" if self.from_overlap else "")


class _Fit(NamedTuple):
    """`scene = gain * reference + offset` in each bin, in the reference's unit."""

    form: str
    gain: np.ndarray
    offset: np.ndarray
    terms: np.ndarray  # of the form's curves: the gain's, then the offset's


Pairing = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # corrected pixels to targets and squared distances


class Reference:
    """Some (pixel, band) spectra, ready for scenes to be matched to.

    The bands that are marked `absorbed` take no part in the matching, and each gets a gain of its own afterward.
    """

    def __init__(
        self, spectra: np.ndarray, wavelengths: np.ndarray | None = None, absorbed: np.ndarray | None = None
    ) -> None:
        self.spectra, self._wavelengths, count = spectra, wavelengths, spectra.shape[1]
        self._absorbed = np.zeros(count, bool) if absorbed is None else absorbed
        places = np.arange(count) if wavelengths is None else wavelengths
        self._places = (places - places.min()) / max(np.ptp(places), 1e-9)
        ranks = np.argsort(np.argsort(places[~self._absorbed]))
        bins = np.zeros((count, min(len(ranks), BINS)))
        bins[~self._absorbed, ranks * bins.shape[1] // len(ranks)] = 1
        self._to_bins, self._unit = bins / bins.sum(0), max(float(np.abs(spectra).mean()), 1e-30)
        self._binned = rows = self._in_bins(spectra)
        self._mean = rows.mean(0)

        # Distances are measured against the scatter around the prototypes, which are then found anew by that measure.
        self._whitening = np.eye(rows.shape[1])
        self._prototypes = rows[draw(len(rows), max(min(PROTOTYPES, len(rows) // 4), 1), np.random.default_rng(0))]
        for step in range(4):
            found = nearest(self._whitened(rows), self._whitened(self._prototypes))
            _, self._owners = np.unique(found, return_inverse=True)
            self._prototypes, _ = cluster_means(rows, self._owners, self._owners.max() + 1)
            if step % 2:
                variances, axes = leading_axes(second_moments(rows - self._prototypes[self._owners]))
                self._whitening = axes / np.sqrt(variances + 1e-3 * variances.mean() + 1e-10)
        self._own_misfit = max(float(np.median(self._nearest(rows)[1])), 1e-3)

    def match(self, spectra: np.ndarray) -> Light | None:
        """The light of some (pixel, band) spectra of a scene, or None if it is the reference's."""
        pixels = spectra[draw(len(spectra), PIXELS, np.random.default_rng(0))]
        binned = self._in_bins(pixels)

        def pair(corrected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            owners, distances = self._nearest(corrected)
            return self._prototypes[owners], distances

        fits = self._fits(binned, pair)
        closest = min(fits, key=lambda fit: self._cost(binned, pair, fit))
        corrected = _corrected(binned, closest)
        owners, distances = self._nearest(corrected)
        if self._whitened(corrected).var(0).sum() < LEAST_CONTRAST * np.median(distances):
            fits = [fit for fit in fits if not fit.offset.any() and fit.form != BY_BAND]
        shares = np.bincount(owners) / len(owners)
        materials = np.exp(-np.sum(shares * np.log(np.maximum(shares, 1e-12))))
        chosen = self._simplest(fits, binned, pair, materials)
        if chosen.form == BY_BAND and (light := self._through_clear_bands(pixels)):
            return light
        if self._absorbed.any() and not chosen.form:
            chosen = chosen._replace(form=GAIN, terms=np.ones(1))

        owners, distances = self._nearest(_corrected(binned, chosen))
        prototypes, _ = cluster_means(self.spectra, self._owners, len(self._prototypes))
        return self._light(chosen, pixels, prototypes[owners], distances)

    def match_overlap(self, spectra: np.ndarray, same_ground: np.ndarray) -> tuple[Light | None, bool]:
        """The light of some spectra, from those of the same ground in the reference's light; and whether that held."""
        binned, targets = self._in_bins(spectra), self._in_bins(same_ground)

        def pair(corrected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            distances = np.square((corrected - targets) @ self._whitening).sum(1)
            return targets, distances + 0.1 * self._own_misfit  # less than that does not matter to a map

        chosen = self._simplest(self._fits(binned, pair, targets), binned, pair, materials=200)
        corrected = _corrected(binned, chosen)
        _, distances = pair(corrected)
        misfit, spread = np.median(distances), self._whitened(targets).var(0).sum()
        held = misfit < CHANGED_GROUND * self._own_misfit and LEAST_CONTRAST * misfit < spread
        return self._light(chosen, spectra, same_ground, distances, from_overlap=True), bool(held)

    def _through_clear_bands(self, pixels: np.ndarray) -> Light | None:
        """The light, if it is smooth wherever the air's water vapour does not absorb."""
        if self._wavelengths is None or self._absorbed.any():
            return None
        starts, ends = WATER_BANDS.T[:, :, None]
        absorbed = ((self._wavelengths > starts) & (self._wavelengths < ends)).any(0)
        if not absorbed.any() or np.count_nonzero(~absorbed) < BINS:
            return None
        light = Reference(self.spectra, self._wavelengths, absorbed).match(pixels)
        return replace(light, form=VAPOUR) if light and light.form != BY_BAND else None

    def _in_bins(self, spectra: np.ndarray) -> np.ndarray:
        return spectra @ self._to_bins / self._unit

    def _whitened(self, rows: np.ndarray) -> np.ndarray:
        return (rows - self._mean) @ self._whitening

    def _nearest(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's nearest prototype, and its squared distance."""
        points, prototypes = (self._whitened(own).astype(np.float32) for own in (rows, self._prototypes))
        distances = squared_distances(points, prototypes)
        owners = distances.argmin(1)
        return owners, np.maximum(distances[np.arange(len(owners)), owners], 1e-6)

    def _curves(self, form: str) -> tuple[np.ndarray, np.ndarray]:
        """The (band, curve) shapes of which a form's gain and its offset are sums. Haze fades toward the infrared."""
        places = self._places
        polynomials = np.polynomial.legendre.legvander(2 * places - 1, 3)
        flat, fading = polynomials[:, :1], np.exp(-np.outer(places, [4, 2, 5, 12]))
        if form in (UNITS, GAIN, GAIN_AND_OFFSET):
            return flat, flat if form == GAIN_AND_OFFSET else flat[:, :0]
        if form == HAZE:
            return polynomials[:, :2], np.hstack([flat, fading[:, :1]])
        gains = polynomials if form == SMOOTH else np.hstack([polynomials, self._to_bins > 0])
        return gains, np.hstack([polynomials[:, :2], fading[:, 1:]])

    def _fits(self, pixels: np.ndarray, pair: Pairing, like: np.ndarray | None = None) -> list[_Fit]:
        """No correction, and then the best of each form that has fewer terms than there are bins."""
        like = self._binned if like is None else like
        ones = np.ones(pixels.shape[1])
        level, their_level = (np.maximum(np.median(np.abs(own), 0), 1e-9) for own in (pixels, like))
        ratio = float(np.median(level / their_level))
        spread = max(pixels.std(0).sum() / max(like.std(0).sum(), 1e-9), 1e-9)
        dark = np.quantile(pixels, 0.02, 0) - spread * np.quantile(like, 0.02, 0)
        starts = [(ones, 0 * ones), (ratio * ones, 0 * ones), (spread * ones, dark), (ones, level - their_level)]
        unchanged, *others = (_Fit("", gain, offset, np.zeros(0)) for gain, offset in starts)

        def best(form: str, trials: list[_Fit]) -> _Fit:
            if len(trials) > 1:
                trials = [self._refined(form, pixels, pair, trial, TRIAL_ROUNDS) for trial in trials]
            start = min(trials, key=lambda trial: self._cost(pixels, pair, trial))
            return self._refined(form, pixels, pair, start, ROUNDS)

        forms = [form for form in (GAIN, GAIN_AND_OFFSET, HAZE, SMOOTH) if self._curves(form)[1].shape[1] < len(ones)]
        richest = best(forms[-1], [unchanged, *others])
        fits = [best(GAIN, [richest, others[0]]), *(best(form, [richest]) for form in forms[1:-1]), richest]
        fits.append(best(BY_BAND, [richest, unchanged._replace(gain=level / their_level)]))
        if power := round(np.log10(fits[0].gain[0])):
            fits.append(_Fit(UNITS, 10.0**power * ones, 0 * ones, np.array([10.0**power])))
        return [unchanged, *fits]

    def _refined(self, form: str, pixels: np.ndarray, pair: Pairing, fit: _Fit, rounds: int) -> _Fit:
        """The scene is regressed on the reference, so that shrinking it to a point is no solution."""
        gains, offsets = (self._to_bins.T @ curves for curves in self._curves(form))
        for _ in range(rounds):
            targets, distances = pair(_corrected(pixels, fit))
            weights = _weights(distances)
            metric = self._whitening @ self._whitening.T / np.outer(fit.gain, fit.gain)
            weighted, pulled = targets * weights[:, None], pixels @ metric
            mixed = gains.T @ (weighted.sum(0)[:, None] * metric) @ offsets
            normal = np.block(
                [[gains.T @ (weighted.T @ targets * metric) @ gains, mixed], [mixed.T, offsets.T @ metric @ offsets]]
            )
            if form == BY_BAND:
                own = np.arange(gains.shape[1] - len(gains), gains.shape[1])
                normal[own, own] += 1 / (EVIDENCE * (ROUGHNESS * np.median(fit.gain)) ** 2)
            right = np.r_[gains.T @ (weighted * pulled).sum(0), offsets.T @ (weights @ pulled)]
            terms = np.linalg.lstsq(normal, right)[0]
            gain, offset = gains @ terms[: gains.shape[1]], offsets @ terms[gains.shape[1] :]
            if not gain.min() > 0:
                break
            fit = _Fit(form, gain, offset, terms)
        return fit

    def _cost(self, pixels: np.ndarray, pair: Pairing, fit: _Fit) -> float:
        """The log of the typical misfit, in the scene's own units."""
        _, distances = pair(_corrected(pixels, fit))
        return float(np.log(np.median(distances)) + 2 * np.log(fit.gain).mean())

    def _simplest(self, fits: list[_Fit], pixels: np.ndarray, pair: Pairing, materials: float) -> _Fit:
        """`fits` starts with no correction. One that never got a form is only a start."""
        factor = 100 / np.clip(materials, 40, 200)
        candidates = [fits[0], *(fit for fit in fits if fit.form)]
        return min(candidates, key=lambda fit: self._cost(pixels, pair, fit) + factor * PRICES.get(fit.form, 0))

    def _light(
        self, fit: _Fit, pixels: np.ndarray, targets: np.ndarray, distances: np.ndarray, from_overlap: bool = False
    ) -> Light | None:
        """A fit in bins as a light by band."""
        if not fit.form:
            return None
        gains, offsets = self._curves(fit.form)
        gain = np.maximum(gains @ fit.terms[: gains.shape[1]], 0.1 * fit.gain.min())
        offset = self._unit * offsets @ fit.terms[gains.shape[1] :]
        is_free = self._absorbed | (fit.form == BY_BAND)  # an absorption line may be narrower than a bin
        if is_free.any():
            weighted = targets * _weights(distances)[:, None]
            own = (weighted * (pixels - offset)).sum(0) / np.maximum((weighted * targets).sum(0), 1e-30)
            gain = np.where(is_free, np.clip(own, gain / 4, gain * 4), gain)
        return Light(1 / gain, -offset / gain + 0.0, fit.form, from_overlap)


def _corrected(pixels: np.ndarray, fit: _Fit) -> np.ndarray:
    return (pixels - fit.offset) / fit.gain


def _weights(distances: np.ndarray) -> np.ndarray:
    """They sum to 1, and a pixel that fits far worse than most has next to none."""
    weights = (1 + distances.astype(float) / np.median(distances)) ** -3
    return weights / weights.sum()


def share_pixels(spectra: np.ndarray, reference: np.ndarray) -> bool:
    """Whether a scene holds the very pixels of a reference, as a crop of a fitted scene does, in the same light.

    With few bands, equal spectra happen by chance.
    """
    if spectra.shape[1] < 8:
        return False
    weights = np.random.default_rng(0).integers(1, 2**62, 8, dtype=np.uint64)
    bands = np.linspace(0, spectra.shape[1] - 1, 8).astype(int)
    ours, theirs = (own[:, bands].astype(np.float32).view(np.uint32) @ weights for own in (spectra, reference))
    alike = spectra[np.isin(ours, theirs)][:2000]
    return len({row.tobytes() for row in alike} & {row.tobytes() for row in reference}) >= 5
