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
        """For one place after another, let each patch name a band from its `(patches, bands)` clusters.

        A winner holds its place while the later ones are voted on, so that two places never go to twins.
        """
        scores = PatchScores(codes, self._noise, self.start)
        shares = np.zeros((len(self.start), codes.shape[1]))
        for place in range(len(self.start)):
            own_scores = scores.for_place(place)
            named = (own_scores - _OUTSIDER_COST * (labels != place)).argmax(1)
            winner, shares[place] = majority(named, own_scores.mean(0))
            if place >= self._required:
                scores.put(place, winner)
        return Choice(scores.bands, shares)


class PatchScores:
    """What each band would add to the criterion in a place, by each patch's own codes and noise.

    The other places keep their `bands`. The regression on those is pooled over the patches, since one patch is too
    small for it. What the regression leaves of a band is measured in each patch alone.
    """

    def __init__(self, codes: np.ndarray, noise: np.ndarray, bands: np.ndarray) -> None:
        self.bands = bands.copy()
        lengths = np.sqrt(np.einsum("pbf,pbf->b", codes, codes) / len(codes))
        self._codes = codes = codes / np.where(lengths > 0, lengths, 1)[:, None]
        pooled = codes.transpose(1, 0, 2).reshape(codes.shape[1], -1).astype(np.float64)
        self.criterion = Criterion(pooled @ pooled.T / len(codes), noise.mean(0))
        self._band_scores = self.criterion.band_scores(noise)
        self._pair_costs = self.criterion.pair_costs(len(bands))
        self._squares = np.einsum("pbf,pbf->pb", codes, codes)
        self._products = codes[:, bands] @ codes.mT  # (patches, places, bands)

    def put(self, place: int, band: int) -> None:
        """Give a place to a band."""
        self.bands[place] = band
        self._products[:, place] = (self._codes @ self._codes[:, band, :, None])[..., 0]

    def for_place(self, place: int) -> np.ndarray:
        """`(patches, bands)`. Minus infinity for the bands of the other places."""
        covariance, others = self.criterion.covariance, np.delete(self.bands, place)
        solved = np.linalg.solve(covariance[np.ix_(others, others)], covariance[others])
        coefficients = np.insert(solved, place, 0, axis=0).astype(self._products.dtype)
        # The squared length of each band's residual, |z - c Z|^2, from the products of the codes.
        fitted_products = self._products[:, :, self.bands] @ coefficients
        residuals = self._squares + np.einsum("sb,psb->pb", coefficients, fitted_products - 2 * self._products)
        # The criterion's floor acts as noise in every band, which the regression adds up.
        unexplained = np.maximum(residuals, 0) + self.criterion.floor * (1 + np.square(solved).sum(0))
        scores = np.log(unexplained) + self._band_scores - self._pair_costs[others].sum(0)
        scores[:, others] = -np.inf
        return scores


def majority(named: np.ndarray, mean_scores: np.ndarray) -> tuple[int, np.ndarray]:
    """The band that the most patches `named`, and every band's share. The best of `mean_scores` wins a tie."""
    votes = np.bincount(named, minlength=len(mean_scores))
    winner = np.where(votes == votes.max(), mean_scores, -np.inf).argmax()
    return int(winner), votes / len(named)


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
