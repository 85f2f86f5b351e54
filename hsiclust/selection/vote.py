"""From clusters to bands: the majority-vote lookup, solved as an assignment so that no band is taken twice."""

import numpy as np

from hsiclust.core.kmeans import cluster_means, squared_distances
from hsiclust.selection.request import Choice


def vote(codes: np.ndarray, centres: np.ndarray, weights: np.ndarray, required: tuple[int, ...] = ()) -> Choice:
    """Each patch names the band nearest each of its centres, and `look_up` counts the votes.

    `codes` are `(patches, bands, features)` and `centres` `(patches, clusters, features)`.
    """
    order = np.argsort(-weights, kind="stable")  # of bands that look the same in a patch, it names the weightiest
    named = order[squared_distances(centres, codes[:, order]).argmin(-1)]
    return look_up(named, weights, required)


def look_up(named: np.ndarray, weights: np.ndarray, required: tuple[int, ...] = ()) -> Choice:
    """A different band for each cluster, with the most votes in all, from a table `(patches, clusters)` of bands.

    The weightier band wins a tie. The first clusters go to the `required` bands, whatever their votes.
    """
    shares = np.array([np.bincount(column, minlength=len(weights)) for column in named.T]) / len(named)
    scores = shares + 1e-9 * weights
    scores[range(len(required)), required] += 2 * len(shares)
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
