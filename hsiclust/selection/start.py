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
NOISE_COST = 2.0
LIKENESS_COST = 2.0  # for a set whose correlations differ from the whole spectrum's
CROWDING_COST = 0.5  # for bands nearer each other than even spacing would put them
SHARPNESS = 16.0  # a band that would lower the criterion by 1 / 16 weighs 1 / e
_LEAST_WEIGHT = 1e-6
_SWEEPS = 6


@dataclass(frozen=True)
class Start:
    bands: np.ndarray  # (clusters,): indices, the required ones first
    weights: np.ndarray  # (bands,): 1 for those bands, less for the others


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
    """Add the best band until there are enough, then exchange bands while that helps.

    A band's weight falls with what the criterion would lose if it replaced the starting band that it replaces best.
    """
    criterion = Criterion(request.statistics, request.count)
    chosen = list(request.required)
    while len(chosen) < request.count:
        chosen.append(int(criterion.gains(chosen).argmax()))
    for _ in range(_SWEEPS):
        before, losses = list(chosen), np.full(request.band_count, np.inf)
        for place in range(len(request.required), request.count):
            gains = criterion.gains(chosen[:place] + chosen[place + 1 :])
            chosen[place] = int(gains.argmax())
            losses = np.minimum(losses, gains.max() - gains)
        if chosen == before:
            break
    losses[chosen] = 0
    return Start(np.array(chosen), np.maximum(np.exp(-SHARPNESS * losses), _LEAST_WEIGHT).astype(np.float32))
