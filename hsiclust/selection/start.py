"""Where the patch-wise methods start, and how much each band weighs in their clusters.

Plain clustering spends its clusters on noisy bands, which resemble nothing else. So the clusters start on a set S of
n bands that is a local maximum of

    log det(R[S, S] + floor I)  -  NOISE_COST sum(noise[S]) / floor  -  unevenness(S),

where R is the bands' correlation, and noise each band's noise as a share of its variance. The first term is the
information in the bands, counting only directions stronger than `floor`. The second is what their noise costs a
classifier that measures distances. The third keeps the set a fair sample of the whole spectrum.
"""

from dataclasses import dataclass

import numpy as np

from hsiclust.selection.request import Request
from hsiclust.selection.statistics import Statistics

FLOOR = 0.02  # of a band's variance, in a scene without noise
NOISE_COST = 3.0
LIKENESS_COST = 2.0  # for a set whose correlations differ from the whole spectrum's
CROWDING_COST = 0.25  # for bands nearer each other than even spacing would put them
SHARPNESS = 16.0  # a band that would lower the criterion by 1 / 16 has a merit of 1 / e
_MOST_DISCOUNT = 30.0  # keeps weights within float32
_SWEEPS = 6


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
        return self.merits.max(0).astype(np.float32)


class Criterion:
    """The module's criterion, as the gain from adding one band to a set."""

    def __init__(self, statistics: Statistics, count: int) -> None:
        noise, likeness = statistics.noise, statistics.correlation**2
        places = np.arange(len(noise))
        floor = FLOOR + 2 * float(np.median(noise))
        self.covariance = statistics.correlation + floor * np.eye(len(noise))
        typical = np.average(likeness, axis=1, weights=np.exp(-10 * noise))
        self.alone = 2 * LIKENESS_COST * typical - NOISE_COST * noise / floor
        crowding = np.exp(-2 * np.abs(places[:, None] - places) * count / len(noise))
        self.together = 2 * (LIKENESS_COST * likeness / count + CROWDING_COST * crowding)

    def gains(self, chosen: list[int]) -> np.ndarray:
        """What each band would add to `chosen`: minus infinity for those already in it."""
        rows = self.covariance[chosen]
        unexplained = np.diag(self.covariance) - (rows * (np.linalg.inv(rows[:, chosen]) @ rows)).sum(0)
        gains = np.log(np.maximum(unexplained, 1e-12)) + self.alone - self.together[chosen].sum(0)
        gains[chosen] = -np.inf
        return gains


def informative_start(request: Request) -> Start:
    """Add the best band until there are enough, then exchange bands while that helps."""
    criterion = Criterion(request.statistics, request.count)
    chosen, fixed = list(request.required), len(request.required)
    while len(chosen) < request.count:
        chosen.append(int(criterion.gains(chosen).argmax()))
    losses = np.full((request.count, request.band_count), np.inf)
    losses[range(fixed), request.required] = 0
    for _ in range(_SWEEPS):
        before = list(chosen)
        for place in range(fixed, request.count):
            gains = criterion.gains(chosen[:place] + chosen[place + 1 :])
            chosen[place], losses[place] = int(gains.argmax()), gains.max() - gains
        if chosen == before:
            break
    return Start(np.array(chosen), np.exp(-np.minimum(SHARPNESS * losses, _MOST_DISCOUNT)), fixed)
