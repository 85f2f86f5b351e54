"""How many bands are enough: the curve of the signal that a set leaves out against its size."""

from typing import NamedTuple

import numpy as np

from hsiclust.selection.criterion import Criterion, cleanness
from hsiclust.selection.statistics import Statistics

MOST_BANDS = 30
LEAST_GAIN = 1e-4  # the share of the variance that a band must add to be worth having


class CountCurve(NamedTuple):
    """For each of `counts`, the share of the variance that is signal and that so many bands cannot predict."""

    counts: np.ndarray
    unexplained: np.ndarray

    @property
    def enough(self) -> int:
        """The count past which further bands add less than `LEAST_GAIN` each."""
        return int(self.counts[np.argmin(self.unexplained + LEAST_GAIN * self.counts)])


def count_curve(statistics: Statistics, required: tuple[int, ...] = ()) -> CountCurve:
    """Regress every band on the best set of each size, and take the mean of what is left above the noise."""
    correlation, noise = statistics.correlation, statistics.noise
    criterion = Criterion(correlation, noise)
    fewest = max(len(required), 1)
    counts = np.arange(fewest, max(min(MOST_BANDS, len(noise)), fewest) + 1)
    unexplained = []
    for count in counts.tolist():
        bands = criterion.best_bands(count, required)
        coefficients = np.linalg.solve(correlation[np.ix_(bands, bands)] + 1e-9 * np.eye(count), correlation[bands])
        residuals = 1 - (coefficients * correlation[bands]).sum(0)
        unexplained.append(np.average(np.maximum(residuals - noise, 0), weights=cleanness(noise)))
    return CountCurve(counts, np.array(unexplained))
