"""The proposal of a number of clusters: the one on which independent draws of landmarks agree best."""

from itertools import combinations

import numpy as np

from hsiclust.core.kmeans import kmeans
from hsiclust.core.metrics import ari
from hsiclust.mapping.clustering import ensemble
from hsiclust.mapping.clustering.anchors import Anchors
from hsiclust.mapping.clustering.settings import Settings
from hsiclust.progress import task

MOST = 20
TRIAL = 10  # the count that the trials' spatial scale is chosen for
COMPACT = 0.03  # where the cost of one more cut leaps past this, only compact groups are left, and the trials end
DISCOUNT = 0.75  # coarse partitions agree too easily, so agreement is multiplied by (1 - 1/k) to this power


def trials(anchors: Anchors, settings: Settings, random: np.random.Generator) -> list[dict[str, float]]:
    """For each "k", the "agreement" of the draws' partitions (their mean adjusted Rand index), and its "score"."""
    members = ensemble.members(anchors, MOST, settings, random)
    costs, found = ensemble.costs(members, 2 * MOST), []
    finished = np.flatnonzero(costs[2:] > COMPACT + 20 * costs[1:-1]) + 2
    counts = range(2, min(MOST, len(anchors.sizes), *finished) + 1)
    with task("Trying counts", len(counts)) as advance:
        for count in counts:
            embeddings = ensemble.embeddings(members, costs, count)
            partitions = [kmeans(rows, count, random, anchors.sizes, 2, 20).labels for rows in embeddings]
            tables = (np.bincount(a * count + b, anchors.sizes, count**2) for a, b in combinations(partitions, 2))
            agreement = float(np.mean([ari(table.reshape(count, count)) for table in tables]))
            score = agreement * (1 - 1 / count) ** DISCOUNT
            found.append({"k": count, "agreement": round(agreement, 4), "score": round(score, 4)})
            advance(1)
    return found
