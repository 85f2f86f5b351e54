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
from hsiclust.mapping.clustering.count import TRIAL, proposal, trials
from hsiclust.mapping.clustering.features import SampleComponents
from hsiclust.mapping.clustering.landmarks import anchor_count
from hsiclust.mapping.clustering.patches import patch_features
from hsiclust.mapping.clustering.rare import rare_materials
from hsiclust.mapping.clustering.sample import DescribedSample
from hsiclust.mapping.clustering.settings import Settings
from hsiclust.mapping.estimators.prototypes import NearestPrototype
from hsiclust.progress import task

STARTS = 32  # of k-means on the anchors; many clusters get fewer
PROTOTYPES = 256
log = logging.getLogger(__name__)


def fit(blocks: Sequence[Block], settings: Settings, name: str) -> tuple[Features, NearestPrototype, dict[str, Any]]:
    """The features and the estimator for a sample, and the record of how they were made."""
    least = 2 if settings.k == "auto" else settings.k
    evidence: dict[str, Any] = {}
    _require(sum(int(block.valid.sum()) for block in blocks), "valid", least, name)
    source = patch_features(blocks, settings.patch) if settings.patch else SampleComponents.of(blocks)

    def prepare(count: int) -> tuple[Features, Anchors, list[np.ndarray]]:
        sample = _scaled(source, count, settings, evidence) if isinstance(source, SampleComponents) else source
        anchors, rare = common_and_rare(sample, count)
        _require(len(anchors.sizes) + len(rare), "distinct", least, name)
        return sample.features, anchors, rare

    if (count := settings.k) == "auto":
        _, anchors, rare = prepare(TRIAL)
        evidence["k"] = trials(anchors, len(rare))
        count = proposal(evidence["k"])
    random = np.random.default_rng(settings.seed)
    with task("Fitting", 2) as advance:
        features, anchors, rare = prepare(count)
        advance(1)
        labels = partition(anchors, count - len(rare), settings, random)
        estimator = prototypes(anchors, labels, rare, random)
        advance(1)
    evidence["rare_materials"] = len(rare)
    used = asdict(settings) | {"k": len(estimator.bounds) - 1, "spatial_scale": 2 * features.halo + 1}
    _log(used, evidence)
    record = {"kind": "clustering", "method": used.pop("method"), "settings": used, "evidence": evidence}
    return features, estimator, record


def common_and_rare(sample: DescribedSample, count: int) -> tuple[Anchors, list[np.ndarray]]:
    """The anchors of the common pixels, and the mean vector of each rare material that gets one of `count` clusters."""
    materials = rare_materials(sample.unbounded, sample.valid, count)
    common = np.ones(len(sample.vectors), bool)
    for pixels in materials:
        common[pixels] = False
    anchors = Anchors.of(sample.vectors, sample.links, anchor_count(count), common)
    return anchors, [sample.vectors[pixels].mean(0) for pixels in materials]


def partition(anchors: Anchors, count: int, settings: Settings, random: np.random.Generator) -> np.ndarray:
    """Each anchor's cluster, by k-means in the method's embedding."""
    if count == 1:
        return np.zeros(len(anchors.sizes), int)
    if len(anchors.sizes) <= count:
        return np.arange(len(anchors.sizes))
    embedding = CLUSTERING_METHODS[settings.method].load().embed(anchors, count, settings, random)
    randoms = random.spawn(min(max(512 // count, 4), STARTS))
    runs = run_all(lambda own: kmeans(embedding, count, own, anchors.sizes, starts=1, rounds=30), randoms)
    return min(runs, key=lambda run: float(run.inertia)).labels


def prototypes(
    anchors: Anchors, labels: np.ndarray, rare: list[np.ndarray], random: np.random.Generator
) -> NearestPrototype:
    """Sum up each cluster's anchors in a few prototypes. A rare material has one."""
    groups = []
    for label in np.unique(labels):
        centres, sizes = anchors.centres[labels == label], anchors.sizes[labels == label]
        count = max(round(PROTOTYPES * len(centres) / len(labels)), 3)
        groups.append(lloyd(centres, centres[draw(len(centres), count, random)], sizes, 3).centres)
    groups += [mean[None] for mean in rare]
    return NearestPrototype(np.concatenate(groups), np.cumsum([0, *map(len, groups)]))


def _scaled(components: SampleComponents, count: int, settings: Settings, evidence: dict[str, Any]) -> DescribedSample:
    """The features at the user's spatial scale, or else at one that is chosen, with the reason put in `evidence`."""
    if settings.spatial_scale:
        return components.averaged(settings.spatial_scale // 2)
    speckle = components.speckle(count)
    evidence["spatial_scale"] = {"speckle": round(speckle, 4)}
    return components.averaged(components.radius_for(speckle))


def _require(pixels: int, kind: str, count: int, name: str) -> None:
    if pixels < count:
        raise HsiclustError(
            f"{name}: too few {kind} pixels ({pixels}) for {count} clusters. Lower k, or check the masks and bands."
        )


def _log(used: dict[str, Any], evidence: dict[str, Any]) -> None:
    width, rare = used["spatial_scale"], evidence["rare_materials"]
    context = f"at a spatial scale of {width} pixels" if width > 1 else "from spectra alone"
    context += f", {rare} of them for rare materials" if rare else ""
    log.info("%s %d clusters %s", "Proposed" if "k" in evidence else "Fitted", used["k"], context)
    if "spatial_scale" in evidence:
        log.debug("The spatial scale was chosen from %s", evidence["spatial_scale"])
