"""What makes a set S of bands good, and a search for the best one. The criterion is

    log det(R[S, S] + floor I)  -  noise_cost(S)  -  unevenness(S),

where R is the bands' correlation. The first term is the information in the bands, counting only directions stronger
than `floor`. The second is what their noise and artefacts cost a classifier that measures distances. The third keeps
the set a fair sample of the whole spectrum.
"""

import numpy as np

from hsiclust.features.noise import regression_residuals

FLOOR = 0.02  # of a band's variance, in a scene without noise
NOISE_COST = 3.0  # for noise as strong as the floor
OUTLIER_COST = 0.15  # for each factor of e by which a band is noisier than the median
LIKENESS_COST = 2.0  # for a set whose correlations differ from the whole spectrum's
CROWDING_COST = 0.25  # for bands nearer each other than even spacing would put them
_MANY_BANDS = 48  # among fewer, what a band has on its own is more often signal than noise
_PASSES = 12


class Criterion:
    """The criterion's terms, from the bands' `correlation` and the share of each one's variance that is `noise`."""

    def __init__(self, correlation: np.ndarray, noise: np.ndarray) -> None:
        self.noise = noise
        self.floor = FLOOR + 2 * float(np.median(noise))
        self.covariance = correlation + self.floor * np.eye(len(noise))
        self._likeness = correlation**2
        typicality = np.average(self._likeness, axis=1, weights=cleanness(noise))
        self._noiseless_scores = 2 * LIKENESS_COST * typicality - _artefact_cost(correlation)

    def band_scores(self, noise: np.ndarray) -> np.ndarray:
        """The terms that depend on one band alone, if the bands have this `(..., bands)` noise."""
        excess = np.maximum(np.log(noise / np.median(noise, -1, keepdims=True)), 0)
        cost = NOISE_COST * noise / self.floor + OUTLIER_COST * excess
        return self._noiseless_scores - cost * min(len(self.noise) / _MANY_BANDS, 1)

    def pair_costs(self, count: int) -> np.ndarray:
        """The `(bands, bands)` cost of having two bands together in a set of `count`."""
        places = np.arange(len(self.noise))
        crowding = np.exp(-2 * np.abs(places[:, None] - places) * count / len(places))
        return 2 * (LIKENESS_COST * self._likeness / count + CROWDING_COST * crowding)

    def best_bands(self, count: int, required: tuple[int, ...] = ()) -> np.ndarray:
        """Add the best band until there are enough, then exchange bands while that helps. `required` come first."""
        chosen = BandSet(self, count)
        bands = np.zeros(count, int)
        for place in range(count):
            bands[place] = required[place] if place < len(required) else chosen.gains().argmax()
            chosen.toggle(bands[place])
        for _ in range(_PASSES):
            before = bands.copy()
            for place in range(len(required), count):
                bands[place] = chosen.gains(without=before[place]).argmax()
                if bands[place] != before[place]:
                    chosen.toggle(before[place])
                    chosen.toggle(bands[place])
            if np.array_equal(bands, before):
                break
        return bands


class BandSet:
    """A set that changes one band at a time, and knows what each other band would add to it. It starts empty."""

    def __init__(self, criterion: Criterion, count: int) -> None:
        self._band_scores = criterion.band_scores(criterion.noise)
        self._pair_costs = criterion.pair_costs(count)
        self._swept = criterion.covariance.copy()
        self._members = np.zeros(len(self._swept), bool)

    def toggle(self, band: int) -> None:
        """Add or remove a band, by the sweep operator. The diagonal keeps what the set leaves of each other band."""
        row = self._swept[band].copy()
        pivot = row[band]
        self._swept -= np.outer(row, row / pivot)
        self._swept[band] = self._swept[:, band] = row / abs(pivot)
        self._swept[band, band] = -1 / pivot
        self._members[band] ^= True

    def gains(self, without: int | None = None) -> np.ndarray:
        """What each band would add to the set, or to the set without one of its bands. Minus infinity for its own."""
        unexplained = self._swept.diagonal()
        kept = self._members.copy()
        if without is not None:
            kept[without] = False
            pivot = unexplained[without]
            unexplained = unexplained - self._swept[without] ** 2 / pivot
            unexplained[without] = -1 / pivot
        information = np.log(np.where(kept, 1, unexplained))
        return np.where(kept, -np.inf, information + self._band_scores - kept @ self._pair_costs)


def cleanness(noise: np.ndarray) -> np.ndarray:
    """Weights for a mean over bands in which the noisy ones hardly count."""
    return np.exp(-10 * noise)


def _artefact_cost(correlation: np.ndarray) -> np.ndarray:
    """A cost for the variance of a band that the rest of the spectrum cannot predict.

    The ground shows in many bands. A narrow run that varies on its own, as in a water absorption, shows the air.
    """
    if len(correlation) < _MANY_BANDS:
        return np.zeros(len(correlation))
    ridged = correlation + 1e-4 * np.eye(len(correlation))
    own = regression_residuals(ridged, min(len(correlation) // 12, 36)) ** 2
    return np.maximum(np.log(own / (0.03 + np.median(own))), 0)
