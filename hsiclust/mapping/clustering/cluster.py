"""From cubes to cluster maps."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Literal, overload

import numpy as np

from hsiclust.choices import CLUSTERING_METHODS, default
from hsiclust.cube.parallel import one_blas_thread
from hsiclust.io.maps import default_colours
from hsiclust.mapping.adapting import in_light
from hsiclust.mapping.clustering.fit import fit
from hsiclust.mapping.clustering.settings import LAYERS, Settings
from hsiclust.mapping.joint import gather
from hsiclust.mapping.known import novelty_of_clusters, reference_spectra
from hsiclust.mapping.model import Model, check_handling
from hsiclust.mapping.result import LabelMap
from hsiclust.scenes.opening import CubeLike, to_cube


@overload
def cluster(cube: CubeLike, k: int | Literal["auto"], **options: Any) -> LabelMap: ...
@overload
def cluster(cube: list[Any] | tuple[Any, ...], k: int | Literal["auto"], **options: Any) -> list[LabelMap]: ...
def cluster(  # type: ignore[misc]
    cube: CubeLike | list[CubeLike] | tuple[CubeLike, ...],
    k: int | Literal["auto"],
    *,
    method: str = default(CLUSTERING_METHODS),
    seed: int = 0,
    spatial_scale: int | None = None,
    patch: int | None = None,
    layers: int = LAYERS,
    joint: bool = True,
    light: str = "auto",
    unknown: str = "mark",
) -> LabelMap | list[LabelMap]:
    """Map a scene into clusters of like material, without labels.

    Parameters
    ----------
    cube : cube or path, or a list of them
        The scene. Several scenes are fitted as one, so a label means the same in all of their maps.
    k : int or "auto"
        The number of clusters, from 2 to 500, or "auto" to have one proposed.
    method : {"spatial-ssc", "ddl-ssc", "ddl-kmeans", "kmeans"}
        How the features are clustered.
    seed : int
        Of the random choices.
    spatial_scale : int, optional
        The width in pixels of the window that is averaged, up to edges. 1 uses spectra alone, and an even width counts
        as the next odd one. By default it is chosen from the scene.
    patch : {3, 5, 7}, optional
        Describe each pixel by the square patch of this width around it, as the thesis does.
    layers : int
        The number of dictionaries that the ddl methods learn, from 1 to 4.
    joint : bool
        Whether those dictionaries are trained together with the clustering, or before it.
    light : {"auto", "keep"}
        Match the light and units of several scenes to the first one's, or use their values as they are.
    unknown : {"mark", "nearest"}
        Label a pixel that is unlike any cluster as Unknown, or give it the nearest.

    Returns
    -------
    LabelMap, or a list of them for a list of scenes
        Clusters are numbered from 1, largest first. `.model.record` holds the "settings" as they were used, and the
        "evidence" for those that were chosen.

    Examples
    --------
    >>> clusters = hc.cluster(SAMPLE, 4)
    >>> list(clusters.sizes)
    [1, 2, 3, 4]
    """
    settings = Settings(k, method, seed, spatial_scale, patch, layers, joint)
    check_handling(light, unknown)
    cubes = list(cube) if isinstance(cube, list | tuple) else [cube]
    joined = gather([to_cube(each) for each in cubes], match_light=light == "auto")
    with one_blas_thread():
        features, estimator, record = fit(joined.sample, settings, joined.name)
        novelty = novelty_of_clusters(joined.sample, features, estimator)
    labels = range(1, record["settings"]["k"] + 1)
    model = Model(
        features=features,
        estimator=estimator,
        novelty=novelty,
        bands=joined.scenes[0].bands,
        value_range=joined.value_range,
        values=np.array(labels),
        names={label: f"Cluster {label}" for label in labels},
        colours=default_colours(labels),
        record=record,
        reference=reference_spectra(joined.sample),
        files=tuple(file for scene in joined.scenes for file in scene.files),
    )
    joined.release_sample()
    lit = zip(joined.scenes, joined.lights, strict=True)
    maps = [LabelMap(model, scene, in_light(features, own), own, unknown) for scene, own in lit]
    _number_by_size(maps)
    return maps if isinstance(cube, list | tuple) else maps[0]


def _number_by_size(maps: list[LabelMap]) -> None:
    sizes = np.sum([result.mapped.counts for result in maps], axis=0)
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    model = replace(maps[0].model, values=ranks + 1)
    for result in maps:
        result.model = model
