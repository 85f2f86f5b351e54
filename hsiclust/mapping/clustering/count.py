"""The proposal of a number of clusters: the finest partition that independent draws of landmarks agree on."""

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
REWARD = 0.2  # the agreement that may be given up for e times as many clusters: coarse partitions agree too easily


def trials(anchors: Anchors, settings: Settings, random: np.random.Generator) -> list[dict[str, float]]:
    """For each "k", the "agreement" of the draws' partitions (their mean adjusted Rand index), and its "score"."""
    counts = range(2, min(MOST, len(anchors.sizes)) + 1)
    members = ensemble.members(anchors, MOST, settings, random)
    costs, found = ensemble.costs(members, 2 * MOST), []
    with task("Trying counts", len(counts)) as advance:
        for count in counts:
            embeddings = ensemble.embeddings(members, costs, count)
            partitions = [kmeans(rows, count, random, anchors.sizes, 2, 20).labels for rows in embeddings]
            tables = (np.bincount(a * count + b, anchors.sizes, count**2) for a, b in combinations(partitions, 2))
            agreement = float(np.mean([ari(table.reshape(count, count)) for table in tables]))
            score = agreement + REWARD * float(np.log(count))
            found.append({"k": count, "agreement": round(agreement, 4), "score": round(score, 4)})
            advance(1)
    return found
