"""The patch-wise vote: each patch clusters the bands and names the best of each cluster, and the majority decides."""

import numpy as np

from hsiclust.core.kmeans import cluster_means, lloyd, squared_distances
from hsiclust.selection.criterion import Criterion
from hsiclust.selection.patches import Patches
from hsiclust.selection.request import Choice, Request

_LLOYD_ROUNDS = 2
_OUTSIDER_COST = 0.1  # a band of another cluster is named only if it scores this much better


class Ballot:
    """The question that is put to every patch: which band is best for each of `request.count` places?

    The places are the groups of bands around the best set for the whole scene. That makes a place mean the same in
    every patch. Within its group, a band of that set has no advantage.
    """

    def __init__(self, request: Request, patches: Patches) -> None:
        statistics = request.statistics
        criterion = Criterion(statistics.correlation, statistics.noise)
        self.start = criterion.best_bands(request.count, request.required)
        self.groups = statistics.correlation[self.start].argmax(0)
        self.groups[self.start] = range(request.count)
        # Unweighted k-means spends its clusters on noisy bands, which resemble nothing else.
        scores = criterion.band_scores(patches.noise)
        shortfalls = scores.max(1, keepdims=True) - scores
        self.weights = np.exp(-np.minimum(shortfalls, 30)).astype(np.float32)
        self._noise = patches.noise
        self._required = len(request.required)

    def cluster(self, codes: np.ndarray) -> np.ndarray:
        """K-means on the `(patches, bands, features)` codes of the first so many patches, from the groups' means."""
        weights = self.weights[: len(codes)]
        centres, _ = cluster_means(codes, np.broadcast_to(self.groups, weights.shape), len(self.start), weights)
        return lloyd(codes, centres, weights, _LLOYD_ROUNDS).labels

    def vote(self, codes: np.ndarray, labels: np.ndarray) -> Choice:
        """Let each patch name the best band of each of its `(patches, bands)` clusters, and count the votes."""
        scores = patch_scores(codes, self._noise, self.start)
        is_outsider = labels[:, None, :] != np.arange(len(self.start))[:, None]
        named = (scores - _OUTSIDER_COST * is_outsider).argmax(-1)
        return look_up(named, scores.mean(0), self.start[: self._required])


def patch_scores(codes: np.ndarray, noise: np.ndarray, start: np.ndarray) -> np.ndarray:
    """`(patches, places, bands)`: what a band would add to the criterion in a place, by each patch's codes and noise.

    The other places keep their bands of `start`. The regression on those is pooled over the patches, since one patch
    is too small for it. What the regression leaves of a band is measured in each patch alone.
    """
    codes = standardised_codes(codes)
    pooled = codes.transpose(1, 0, 2).reshape(codes.shape[1], -1).astype(np.float64)
    criterion = Criterion(pooled @ pooled.T / len(codes), noise.mean(0))
    covariance = criterion.covariance
    precision = np.linalg.inv(covariance[np.ix_(start, start)])
    coefficients = precision @ covariance[start]  # (places, bands)

    # With a place left empty, a band's residual is that on the whole start plus a multiple of the place's own residual.
    residuals = codes - coefficients.T.astype(np.float32) @ codes[:, start]
    place_residuals = (precision / precision.diagonal()[:, None]).astype(np.float32) @ codes[:, start]
    energies = (
        np.square(residuals).sum(-1)[:, None, :]
        + 2 * coefficients * (place_residuals @ residuals.mT)
        + coefficients**2 * np.square(place_residuals).sum(-1)[:, :, None]
    )
    # The pooled value holds the criterion's floor. Each patch departs from it by its own energy.
    pooled_unexplained = covariance.diagonal() - (coefficients * covariance[start]).sum(0)
    pooled_unexplained = pooled_unexplained + coefficients**2 / precision.diagonal()[:, None]
    unexplained = np.maximum(pooled_unexplained + energies - energies.mean(0), criterion.floor)

    pair_costs = criterion.pair_costs(len(start))[start]
    costs = pair_costs.sum(0) - pair_costs
    costs[:, start] += np.where(np.eye(len(start)), 0, np.inf)  # no band can take two places
    return np.log(unexplained) + criterion.band_scores(noise)[:, None, :] - costs


def standardised_codes(codes: np.ndarray) -> np.ndarray:
    """`(patches, bands, features)` codes, scaled so that each band's mean squared length is 1."""
    lengths = np.sqrt(np.einsum("pbf,pbf->b", codes, codes) / len(codes))
    return codes / np.where(lengths > 0, lengths, 1)[:, None]


def look_up(named: np.ndarray, mean_scores: np.ndarray, required: np.ndarray) -> Choice:
    """A different band for each place, with the most votes in all, from a table `(patches, places)` of bands.

    `mean_scores`, `(places, bands)`, settle a tie. The `required` bands keep the first places, whatever their votes.
    """
    shares = np.array([np.bincount(column, minlength=mean_scores.shape[1]) for column in named.T]) / len(named)
    totals = shares + 1e-9 * np.exp(mean_scores - mean_scores.max(1, keepdims=True))
    totals[range(len(required)), required] += 2 * len(shares)
    return Choice(assign(totals), shares)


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
