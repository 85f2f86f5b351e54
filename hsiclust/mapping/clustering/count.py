"""The proposal of a number of clusters: the one on which independent draws of landmarks agree best."""

from itertools import combinations

import numpy as np

from hsiclust.core.kmeans import cluster_means, kmeans
from hsiclust.core.metrics import ari
from hsiclust.cube.parallel import run_all
from hsiclust.mapping.clustering import spatial_ssc, spectral
from hsiclust.mapping.clustering.anchors import Anchors
from hsiclust.progress import task

MOST = 20
TRIAL = 10  # the count that the trials' spatial scale and rare materials are chosen for
COMPACT = 0.1  # the share of the variance within clusters, below which trials end if the last cluster halved it
DISCOUNT = 0.75  # coarse partitions agree too easily, so agreement is multiplied by (1 - 1/k) to this power
TIE = 0.05  # in a continuum, scores this close to the best count as equal


def trials(anchors: Anchors, rare: int) -> list[dict[str, float]]:
    """For each "k", the "agreement" of the draws' partitions (their mean adjusted Rand index), and its "score".

    `rare` clusters are set aside already, and count toward k. The seed plays no part.
    """
    draws = spectral.express_draws(anchors, MOST, spatial_ssc.express, np.random.default_rng(0))
    counts = range(1 if rare else 2, min(MOST - rare, len(anchors.sizes)) + 1)
    found, before = [], 1.0
    with task("Trying counts", len(counts)) as advance:
        for count in counts:
            partitions = _partitions(draws, count)
            tables = (np.bincount(a * count + b, anchors.sizes, count**2) for a, b in combinations(partitions, 2))
            agreement = float(np.mean([ari(table.reshape(count, count)) for table in tables]))
            score = agreement * (1 - 1 / max(count, 2)) ** DISCOUNT
            found.append({"k": count + rare, "agreement": round(agreement, 4), "score": round(score, 4)})
            advance(1)
            within = _share_within(anchors, partitions[0], count)
            if within < min(COMPACT, before / 2):
                break
            before = within
    return found


def proposal(found: list[dict[str, float]]) -> int:
    """The k with the best score. In a continuum, where the trials did not end early, the least k that ties with it."""
    tie = TIE if found[-1]["k"] == MOST else 0
    best = max(trial["score"] for trial in found)
    return next(int(trial["k"]) for trial in found if trial["score"] >= best - tie)


def _partitions(draws: list[spectral.Expressed], count: int) -> list[np.ndarray]:
    """The anchors' clusters by each draw alone."""

    def cut(drawn: spectral.Expressed) -> np.ndarray:
        embedding, weights = spectral.embedding(drawn, count), drawn.landmarks.weights.astype(np.float32)
        return kmeans(embedding, count, np.random.default_rng(0), weights, 2, 20).labels[drawn.landmarks.owners]

    return run_all(cut, draws)


def _share_within(anchors: Anchors, labels: np.ndarray, count: int) -> float:
    """The share of the features' variance that lies within clusters."""
    means, _ = cluster_means(anchors.centres, labels, count, anchors.sizes)
    within = anchors.sizes @ np.square(anchors.centres - means[labels]).sum(1)
    total = anchors.sizes @ np.square(anchors.centres - np.average(anchors.centres, 0, anchors.sizes)).sum(1)
    return float(within / total) if total else 0.0
