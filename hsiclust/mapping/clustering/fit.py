"""From a sample to the features and prototypes of a clustering."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from hsiclust.choices import CLUSTERING_METHODS
from hsiclust.core.kmeans import kmeans, lloyd
from hsiclust.cube.blocks import Block
from hsiclust.cube.parallel import run_all
from hsiclust.cube.sampling import draw
from hsiclust.errors import HsiclustError
from hsiclust.features.extractors import Features
from hsiclust.mapping.clustering.anchors import Anchors
from hsiclust.mapping.clustering.count import TRIAL, trials
from hsiclust.mapping.clustering.ddl_ssc import anchor_count
from hsiclust.mapping.clustering.features import SampleComponents
from hsiclust.mapping.clustering.patches import patch_features
from hsiclust.mapping.clustering.sample import SampleImage
from hsiclust.mapping.clustering.settings import Settings
from hsiclust.mapping.estimators.prototypes import NearestPrototype
from hsiclust.progress import task

STARTS = 10  # of k-means on the anchors
PROTOTYPES = 256
log = logging.getLogger(__name__)


def fit(blocks: Sequence[Block], settings: Settings, name: str) -> tuple[Features, NearestPrototype, dict[str, Any]]:
    """The features and the estimator for a sample, and the record of how they were made."""
    least = 2 if settings.k == "auto" else settings.k
    evidence: dict[str, Any] = {}
    _require(sum(int(block.valid.sum()) for block in blocks), "valid", least, name)
    source = patch_features(blocks, settings.patch) if settings.patch else SampleComponents.of(blocks)

    def prepare(count: int) -> tuple[Features, Anchors, np.random.Generator]:
        scaled = _scaled(source, count, settings, evidence) if isinstance(source, SampleComponents) else source
        features, sample = scaled
        random = np.random.default_rng(settings.seed)
        anchors = Anchors.of(sample, anchor_count(count), random)
        _require(len(anchors.sizes), "distinct", least, name)
        return features, anchors, random

    if (count := settings.k) == "auto":
        _, anchors, random = prepare(TRIAL)
        evidence["k"] = trials(anchors, settings, random)
        count = int(max(evidence["k"], key=lambda trial: trial["score"])["k"])
    with task("Fitting", 2) as advance:
        features, anchors, random = prepare(count)
        advance(1)
        estimator = prototypes(anchors, partition(anchors, count, settings, random), random)
        advance(1)
    used = asdict(settings) | {"k": len(estimator.bounds) - 1, "spatial_scale": 2 * features.halo + 1}
    _log(used, evidence)
    record = {"kind": "clustering", "method": used.pop("method"), "settings": used, "evidence": evidence}
    return features, estimator, record


def partition(anchors: Anchors, count: int, settings: Settings, random: np.random.Generator) -> np.ndarray:
    """Each anchor's cluster, by k-means in the method's embedding."""
    if len(anchors.sizes) <= count:
        return np.arange(len(anchors.sizes))
    embedding = CLUSTERING_METHODS[settings.method].load().embed(anchors, count, settings, random)
    runs = run_all(lambda own: kmeans(embedding, count, own, anchors.sizes, starts=1, rounds=30), random.spawn(STARTS))
    return min(runs, key=lambda run: float(run.inertia)).labels


def prototypes(anchors: Anchors, labels: np.ndarray, random: np.random.Generator) -> NearestPrototype:
    """Sum up each cluster's anchors in a few prototypes."""
    groups = []
    for label in np.unique(labels):
        centres, sizes = anchors.centres[labels == label], anchors.sizes[labels == label]
        count = max(round(PROTOTYPES * len(centres) / len(labels)), 3)
        groups.append(lloyd(centres, centres[draw(len(centres), count, random)], sizes, 3).centres)
    return NearestPrototype(np.concatenate(groups), np.cumsum([0, *map(len, groups)]))


def _scaled(
    components: SampleComponents, count: int, settings: Settings, evidence: dict[str, Any]
) -> tuple[Features, SampleImage]:
    """The features at the user's spatial scale, or else at one that is chosen, with its signs put in `evidence`."""
    if settings.spatial_scale:
        return components.averaged(settings.spatial_scale // 2)
    signs = components.evidence(count)
    evidence["spatial_scale"] = {sign: round(value, 4) for sign, value in signs._asdict().items() if value < np.inf}
    return components.averaged(signs.radius)


def _require(pixels: int, kind: str, count: int, name: str) -> None:
    if pixels < count:
        raise HsiclustError(
            f"{name}: too few {kind} pixels ({pixels}) for {count} clusters. Lower k, or check the masks and bands."
        )


def _log(used: dict[str, Any], evidence: dict[str, Any]) -> None:
    width = used["spatial_scale"]
    context = f"at a spatial scale of {width} pixels" if width > 1 else "from spectra alone"
    log.info("%s %d clusters %s", "Proposed" if "k" in evidence else "Fitted", used["k"], context)
    if "spatial_scale" in evidence:
        log.debug("The spatial scale was chosen from %s", evidence["spatial_scale"])
