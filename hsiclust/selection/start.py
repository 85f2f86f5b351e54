"""Where the patch-wise methods start, and how much each band weighs in their clusters.

Plain clustering spends its clusters on noisy bands, which resemble nothing else. So the clusters start on a set S of
n bands that is a local maximum of

    log det(R[S, S] + floor I)  -  noise_cost(S)  -  unevenness(S),

where R is the bands' correlation. The first term is the information in the bands, counting only directions stronger
than `floor`. The second is what their noise and artefacts cost a classifier that measures distances. The third keeps
the set a fair sample of the whole spectrum.
"""

from dataclasses import dataclass

import numpy as np

from hsiclust.features.noise import regression_residuals
from hsiclust.selection.request import Request
from hsiclust.selection.statistics import Statistics

FLOOR = 0.02  # of a band's variance, in a scene without noise
NOISE_COST = 3.0  # for noise as strong as the floor
OUTLIER_COST = 0.15  # for each factor of e by which a band is noisier than the median
LIKENESS_COST = 2.0  # for a set whose correlations differ from the whole spectrum's
CROWDING_COST = 0.25  # for bands nearer each other than even spacing would put them
SHARPNESS = 16.0  # a band that would lower the criterion by 1 / 16 has a merit of 1 / e
_MOST_DISCOUNT = 30.0  # keeps weights within float32
_MANY_BANDS = 48  # among fewer, what a band has on its own is more often signal than noise
_PASSES = 12


@dataclass(frozen=True)
class Start:
    """A band to start each cluster on, of which the first `fixed` are required.

    `merits` say how well each band would serve in each one's place: 1 for the band itself, and less by what the
    criterion would lose.
    """

    bands: np.ndarray  # (clusters,)
    merits: np.ndarray  # (clusters, bands), above 0
    fixed: int = 0

    @property
    def weights(self) -> np.ndarray:
        """Each band's weight in k-means: its merit where it would serve best."""
        return self.merits.max(0)


class Criterion:
    """The module's criterion for a set of bands that changes one band at a time. It starts empty."""

    def __init__(self, statistics: Statistics, count: int) -> None:
        noise, likeness = statistics.noise, statistics.correlation**2
        places = np.arange(len(noise))
        floor = FLOOR + 2 * float(np.median(noise))
        self.chosen = np.zeros(len(noise), bool)
        self.swept = statistics.correlation + floor * np.eye(len(noise))
        typical = np.average(likeness, axis=1, weights=np.exp(-10 * noise))
        excess = np.maximum(np.log(noise / np.median(noise)), 0)
        noise_cost = (NOISE_COST * noise / floor + OUTLIER_COST * excess) * min(len(noise) / _MANY_BANDS, 1)
        self.alone = 2 * LIKENESS_COST * typical - noise_cost - _isolation(statistics.correlation)
        crowding = np.exp(-2 * np.abs(places[:, None] - places) * count / len(noise))
        self.together = 2 * (LIKENESS_COST * likeness / count + CROWDING_COST * crowding)

    def toggle(self, band: int) -> None:
        """Add or remove a band, by the sweep operator: the diagonal keeps what the set leaves of each other band."""
        row, pivot = self.swept[band].copy(), self.swept[band, band]
        self.swept -= np.outer(row, row / pivot)
        self.swept[band] = self.swept[:, band] = row / abs(pivot)
        self.swept[band, band] = -1 / pivot
        self.chosen[band] ^= True

    def gains(self, without: int | None = None) -> np.ndarray:
        """What each band would add to the set, or to the set without one of its bands. Minus infinity for its own."""
        unexplained, kept = self.swept.diagonal(), self.chosen.copy()
        if without is not None:
            pivot, kept[without] = unexplained[without], False
            unexplained = unexplained - self.swept[without] ** 2 / pivot
            unexplained[without] = -1 / pivot
        return np.where(kept, -np.inf, np.log(np.where(kept, 1, unexplained)) + self.alone - kept @ self.together)


def _isolation(correlation: np.ndarray) -> np.ndarray:
    """The information to disbelieve in each band, because the rest of the spectrum shows no trace of it.

    The ground shows in many bands. A narrow run that varies on its own, as in a water absorption, shows the air.
    """
    if len(correlation) < _MANY_BANDS:
        return np.zeros(len(correlation))
    own = (
        regression_residuals(correlation + 1e-4 * np.eye(len(correlation)), skipped=min(len(correlation) // 12, 36))
        ** 2
    )
    return np.maximum(np.log(own / (0.03 + np.median(own))), 0)


def informative_start(request: Request) -> Start:
    """Add the best band until there are enough, then exchange bands while that helps."""
    criterion, fixed = Criterion(request.statistics, request.count), len(request.required)
    bands = np.zeros(request.count, int)
    for place in range(request.count):
        bands[place] = request.required[place] if place < fixed else criterion.gains().argmax()
        criterion.toggle(bands[place])
    losses = np.full((request.count, request.band_count), np.inf, np.float32)
    losses[range(fixed), request.required] = 0
    for _ in range(_PASSES):
        before = bands.copy()
        for place in range(fixed, request.count):
            gains = criterion.gains(without=before[place])
            bands[place], losses[place] = gains.argmax(), gains.max() - gains
            if bands[place] != before[place]:
                criterion.toggle(before[place])
                criterion.toggle(bands[place])
        if np.array_equal(bands, before):
            break
    return Start(bands, np.exp(-np.minimum(SHARPNESS * losses, _MOST_DISCOUNT)), fixed)
