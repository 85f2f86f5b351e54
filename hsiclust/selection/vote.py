"""From clusters to bands: the majority-vote lookup, solved as an assignment so that no band is taken twice."""

import numpy as np

from hsiclust.core.kmeans import cluster_means, squared_distances
from hsiclust.selection.request import Choice
from hsiclust.selection.start import Start


def vote(codes: np.ndarray, centres: np.ndarray, start: Start) -> Choice:
    """Each patch names the band nearest each of its centres, a band's squared distance being divided by its merit.

    `codes` are `(patches, bands, features)` and `centres` `(patches, clusters, features)`.
    """
    distances = squared_distances(centres, codes)
    # Distances within rounding of zero are ties, which merit settles.
    distances += 1e-6 * np.square(codes).sum(-1).mean(-1)[:, None, None] + np.finfo(np.float32).tiny
    return look_up((distances / start.merits).argmin(-1), start)


def look_up(named: np.ndarray, start: Start) -> Choice:
    """A different band for each cluster, with the most votes in all, from a table `(patches, clusters)` of bands.

    Merit settles a tie. Required bands keep their clusters, whatever their votes.
    """
    shares = np.array([np.bincount(column, minlength=start.merits.shape[1]) for column in named.T]) / len(named)
    scores = shares + 1e-9 * start.merits
    scores[range(start.fixed), start.bands[: start.fixed]] += 2 * len(shares)
    return Choice(assign(scores), shares)


def central_bands(images: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """The band nearest each cluster's mean, for a single clustering of whole band images."""
    return assign(-squared_distances(cluster_means(images, labels, count)[0], images))


def assign(scores: np.ndarray) -> np.ndarray:
    """A different column for each row, with the greatest total score."""
    best = scores.argmax(1)
    if len(np.unique(best)) == len(best):
        return best
    from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

    return linear_sum_assignment(scores, maximize=True)[1]
