"""The proposal of a number of clusters: the one on which independent draws of landmarks agree best."""

from itertools import combinations

import numpy as np

from hsiclust.core.kmeans import cluster_means, kmeans
from hsiclust.core.metrics import ari
from hsiclust.mapping.clustering import ddl_ssc
from hsiclust.mapping.clustering.anchors import Anchors
from hsiclust.mapping.clustering.settings import Settings
from hsiclust.progress import task

MOST = 20
TRIAL = 10  # the count that the trials' spatial scale is chosen for
SPENT = 0.02  # trials end where this share of the variance is left within clusters
LEAP, COMPACT = 20, 0.1  # or where the next cut costs so much more, and this share is left
DISCOUNT = 0.75  # coarse partitions agree too easily, so agreement is multiplied by (1 - 1/k) to this power


def trials(anchors: Anchors, settings: Settings, random: np.random.Generator) -> list[dict[str, float]]:
    """For each "k", the "agreement" of the draws' partitions (their mean adjusted Rand index), and its "score"."""
    members = ddl_ssc.members(anchors, MOST, settings, random)
    costs, found = ddl_ssc.costs(members, 2 * MOST), []
    counts = range(2, min(MOST, len(anchors.sizes)) + 1)
    with task("Trying counts", len(counts)) as advance:
        for count in counts:
            embeddings = ddl_ssc.embeddings(members, costs, count)
            partitions = [kmeans(rows, count, random, anchors.sizes, 2, 20).labels for rows in embeddings]
            tables = (np.bincount(a * count + b, anchors.sizes, count**2) for a, b in combinations(partitions, 2))
            agreement = float(np.mean([ari(table.reshape(count, count)) for table in tables]))
            score = agreement * (1 - 1 / count) ** DISCOUNT
            found.append({"k": count, "agreement": round(agreement, 4), "score": round(score, 4)})
            advance(1)
            gap = costs[count] > LEAP * costs[count - 1]
            if _unexplained(anchors, partitions[0], count) < (COMPACT if gap else SPENT):
                break
    return found


def _unexplained(anchors: Anchors, labels: np.ndarray, count: int) -> float:
    """The share of the features' variance that lies within clusters."""
    within, total = (
        anchors.sizes
        @ np.square(anchors.centres - cluster_means(anchors.centres, own, count, anchors.sizes)[0][own]).sum(1)
        for own in (labels, 0 * labels)
    )
    return float(within / total)
