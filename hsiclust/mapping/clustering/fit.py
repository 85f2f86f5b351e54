"""From cubes to cluster maps."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Literal, overload

import numpy as np
import xarray as xr

from hsiclust.cube.masks import Block
from hsiclust.cube.parallel import one_blas_thread
from hsiclust.errors import HsiclustError
from hsiclust.mapping.clustering import ensemble
from hsiclust.mapping.clustering.anchors import Anchors
from hsiclust.mapping.clustering.count import TRIAL, trials
from hsiclust.mapping.clustering.features import Components
from hsiclust.mapping.clustering.labeller import Features, Prototypes
from hsiclust.mapping.clustering.patches import patch_features
from hsiclust.mapping.clustering.sample import Mosaic, gather
from hsiclust.mapping.clustering.settings import Settings
from hsiclust.mapping.model import Model
from hsiclust.mapping.result import LabelMap, first_maps
from hsiclust.progress import task

log = logging.getLogger(__name__)


@overload
def cluster(cube: xr.DataArray, k: int | Literal["auto"], **options: Any) -> LabelMap: ...
@overload
def cluster(
    cube: list[xr.DataArray] | tuple[xr.DataArray, ...], k: int | Literal["auto"], **options: Any
) -> list[LabelMap]: ...
def cluster(  # type: ignore[misc]
    cube: xr.DataArray | list[xr.DataArray] | tuple[xr.DataArray, ...],
    k: int | Literal["auto"],
    *,
    method: str = "ddl-ssc",
    seed: int = 0,
    spatial_scale: int | None = None,
    patch: int | None = None,
    layers: int = 3,
    joint: bool = True,
) -> LabelMap | list[LabelMap]:
    """Map a scene into clusters of like material, without labels.

    Args:
        cube: as from `open_scene`. A list of cubes is fitted as one, and gives a list of maps with the same labels.
        k: the number of clusters, from 2 to 500, or "auto" to have one proposed.
        method: "ddl-ssc", "ddl-kmeans" or "kmeans", all on the same features.
        seed: of the draws of landmarks.
        spatial_scale: the width in pixels of the window that is averaged, up to edges. 1 uses spectra alone, and an
            even width counts as the next odd one. By default it is chosen from the scene.
        patch: 3, 5 or 7, to use the thesis's patch features instead.
        layers: the number of dictionaries, from 1 to 4.
        joint: whether dictionaries are trained with the clustering term, or before it.

    Returns:
        The map, with clusters numbered from 1, largest first. `.model.record` holds the "settings" as they were
        used, and the "evidence" for those that were chosen.
    """
    settings = Settings(k, method, seed, spatial_scale, patch, layers, joint)
    cubes = list(cube) if isinstance(cube, list | tuple) else [cube]
    if not cubes:
        raise HsiclustError("There is no scene to cluster: the list is empty.")
    scenes, blocks = gather(cubes)
    with one_blas_thread():
        labeller, record = fit(blocks, settings, ", ".join(scene.name for scene in scenes[:3]))
    del blocks  # mapping frees the sample
    ends = np.array([scene.value_range for scene in scenes])
    value_range = float(ends.min()), float(ends.max())
    model = Model(labeller, scenes[0].bands, value_range, np.arange(1, len(labeller.bounds)), {}, {}, record)
    maps = first_maps(model, scenes)
    return maps if isinstance(cube, list | tuple) else maps[0]


def fit(blocks: Sequence[Block], settings: Settings, name: str) -> tuple[Prototypes, dict[str, Any]]:
    """The labeller for a sample, and the record of how it was made."""
    least, evidence = 2 if settings.k == "auto" else settings.k, dict[str, Any]()
    _require(sum(int(block.valid.sum()) for block in blocks), "valid", least, name)
    source = patch_features(blocks, settings.patch) if settings.patch else Components.of(blocks)

    def prepare(count: int) -> tuple[Features, Anchors, np.random.Generator]:
        features, sample = _scaled(source, count, settings, evidence) if isinstance(source, Components) else source
        random = np.random.default_rng(settings.seed)
        anchors = Anchors.of(sample, ensemble.anchor_count(count), random)
        _require(len(anchors.sizes), "distinct", least, name)
        return features, anchors, random

    if (count := settings.k) == "auto":
        _, anchors, random = prepare(TRIAL)
        evidence["k"] = trials(anchors, settings, random)
        count = int(max(evidence["k"], key=lambda trial: trial["score"])["k"])
    with task("Fitting", 2) as advance:
        features, anchors, random = prepare(count)
        advance(1)
        labeller = Prototypes.distil(features, anchors, ensemble.partition(anchors, count, settings, random), random)
        advance(1)
    used = asdict(settings) | {"k": len(labeller.bounds) - 1, "spatial_scale": 2 * labeller.halo + 1}
    log.info("%s %d clusters at %s", "Proposed" if "k" in evidence else "Fitted", used["k"], _in_words(used, evidence))
    return labeller, {"kind": "clustering", "method": used.pop("method"), "settings": used, "evidence": evidence}


def _scaled(
    components: Components, count: int, settings: Settings, evidence: dict[str, Any]
) -> tuple[Features, Mosaic]:
    """The features at the user's spatial scale, or else at one that is chosen, with its signs put in `evidence`."""
    if settings.spatial_scale:
        return components.at(settings.spatial_scale // 2)
    signs = components.evidence(count)
    evidence["spatial_scale"] = {sign: round(value, 4) for sign, value in signs._asdict().items() if value < np.inf}
    return components.at(signs.reach)


def _require(pixels: int, kind: str, count: int, name: str) -> None:
    if pixels < count:
        raise HsiclustError(
            f"{name}: too few {kind} pixels ({pixels}) for {count} clusters. Lower k, or check the masks and bands."
        )


def _in_words(used: dict[str, Any], evidence: dict[str, Any]) -> str:
    width = used["spatial_scale"]
    signs = ", ".join(
        f"{sign} {round(value, 3 if value < 10 else 0):g}" for sign, value in evidence.get("spatial_scale", {}).items()
    )
    scale = f"a spatial scale of {width} pixels" if width > 1 else "a spatial scale of 1 pixel: spectra alone"
    return f"{scale} (chosen from {signs})" if signs else scale
