"""Classify a scene, and say how far the map can be trusted."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, overload

import numpy as np
import xarray as xr

from hsiclust.assess.accuracy import Accuracy
from hsiclust.assess.evaluate import evaluate, evaluate_pixels
from hsiclust.choices import CLASSIFIERS, default
from hsiclust.core.metrics import accuracy_interval
from hsiclust.cube.parallel import one_blas_thread
from hsiclust.errors import HsiclustError, check_choice, check_seed
from hsiclust.io.maps import default_colours
from hsiclust.labels.class_map import ClassMapLike
from hsiclust.labels.classes import listing
from hsiclust.labels.opening import LabelsLike, open_label_pair
from hsiclust.labels.pixels import ClassCount, class_counts
from hsiclust.labels.training import training_record
from hsiclust.mapping.adapting import in_light
from hsiclust.mapping.classification.fitting import BUFFER, Fit, Form
from hsiclust.mapping.classification.training import Training
from hsiclust.mapping.footprints import union
from hsiclust.mapping.joint import gather
from hsiclust.mapping.known import reference_spectra
from hsiclust.mapping.model import Model, check_handling
from hsiclust.mapping.mosaic import Mosaic
from hsiclust.mapping.result import LabelMap
from hsiclust.scenes.opening import CubeLike, to_cube

log = logging.getLogger(__name__)


class Classification(LabelMap):
    """A map of classes, as `classify` gives it.

    Attributes
    ----------
    accuracy : Accuracy
        On pixels that the classifier had not seen. Its `validation` says which.
    training : list
        For each class, how many labels were used, lay outside or fell on no data.

    Examples
    --------
    >>> classes = hc.classify(SAMPLE, SAMPLE_LABELS, spatial="none")
    >>> classes.training[0].name, classes.training[0].used
    ('Alfalfa', 46)
    """

    accuracy: Accuracy
    training: Sequence[ClassCount]

    @property
    def settings(self) -> dict[str, Any]:
        """The spatial form, its scale and the kernel, whether given or chosen."""
        return self.model.record["settings"]


@overload
def classify(
    cube: CubeLike, train: LabelsLike, reference: LabelsLike | None = None, **options: Any
) -> Classification: ...
@overload
def classify(
    cube: list[Any] | tuple[Any, ...], train: LabelsLike, reference: LabelsLike | None = None, **options: Any
) -> list[Classification]: ...
def classify(  # type: ignore[misc]
    cube: CubeLike | list[CubeLike] | tuple[CubeLike, ...],
    train: LabelsLike,
    reference: LabelsLike | None = None,
    *,
    method: str = default(CLASSIFIERS),
    spatial: str = "composite",
    spatial_scale: int | None = None,
    gamma: float | None = None,
    train_field: str | None = None,
    reference_field: str | None = None,
    class_map: ClassMapLike | None = None,
    seed: int = 0,
    light: str = "auto",
    unknown: str = "mark",
) -> Classification | list[Classification]:
    """Map a scene into the classes of some labelled pixels.

    Parameters
    ----------
    cube : cube or path, or a list of them
        The scene. Several georeferenced scenes get one model, from labels that lie in any of them.
    train : labels, path, or a list of them
        A raster or vector file or an array, with 2 or more pixels of each class. Several are joined by class name.
    reference : labels or path, optional
        Labels to score the map on, less any pixel that it was trained on. Without them, the accuracy is by
        cross-validation that leaves out whole polygons or regions.
    method : {"ksrc"}
        The classifier.
    spatial : {"composite", "joint", "none"}
        How a pixel's neighbours count: as means beside its spectrum, as a window that is classified as one, or not.
    spatial_scale : int, optional
        The neighbourhood's width in pixels, of which the nearest of 1, 15, 45 and 107 is used; in the joint form, of
        1, 3, 5 and 9. By default it is chosen from the labels.
    gamma : float, optional
        How narrow the kernel is, over the training pixels' mean squared distance. By default it is chosen too.
    train_field, reference_field, class_map : optional
        As `field` and `class_map` of `open_labels`.
    seed : int
        Of the draws from very many labels.
    light : {"auto", "keep"}
        Match the light and units of several scenes to the first one's, or use their values as they are.
    unknown : {"mark", "nearest"}
        Label a pixel that is unlike the classes and all common ground as Unknown, or give it the nearest class.

    Returns
    -------
    Classification, or a list of them for a list of scenes
        The map, with its `accuracy`. That of several scenes is their mosaic's.

    Examples
    --------
    >>> classes = hc.classify(SAMPLE, SAMPLE_LABELS, spatial="none")
    >>> len(classes.sizes), classes.model.names[14]
    (16, 'Woods')
    """
    check_choice("classifier", method, CLASSIFIERS)
    form = Form(spatial, spatial_scale, gamma)
    check_seed(seed)
    check_handling(light, unknown)
    cubes = list(cube) if isinstance(cube, list | tuple) else [cube]
    joined = gather([to_cube(each) for each in cubes], match_light=light == "auto")
    scenes = joined.scenes
    grid = union([own.grid for own in scenes], [own.name for own in scenes]) if len(scenes) > 1 else scenes[0].grid
    layer, checking = open_label_pair(train, reference, grid, train_field, reference_field, class_map)
    training = Training.of(joined, layer, grid)
    counts = class_counts(layer, training.pixels.values)
    _check_counts(counts, layer.attrs["source"], joined.name)
    spectra = reference_spectra(joined.sample)
    with one_blas_thread():
        fitted: Fit = CLASSIFIERS[method].load().fit(training, form, np.random.default_rng(seed))

    record = {
        "kind": "classification",
        "method": method,
        "settings": {"spatial": spatial, **fitted.described(), "seed": int(seed)},
        "training": training_record(training.pixels, grid),
    }
    label_files = [*layer.attrs["files"], *(() if checking is None else checking.attrs["files"])]
    colours = default_colours(fitted.values.tolist())
    model = Model(
        features=fitted.features,
        estimator=fitted.estimator,
        novelty=fitted.novelty,
        bands=scenes[0].bands,
        value_range=joined.value_range,
        values=fitted.values,
        names={count.value: count.name for count in counts if count.used},
        colours={value: layer.attrs["colours"].get(value, colour) for value, colour in colours.items()},
        record=record,
        reference=spectra,
        files=(*(file for scene in scenes for file in scene.files), *label_files),
    )
    lit = zip(scenes, joined.lights, strict=True)
    maps = [Classification(model, scene, in_light(model.features, own), own, unknown) for scene, own in lit]
    whole = Mosaic(maps) if len(maps) > 1 else maps[0]
    accuracy = None if checking is None else evaluate(whole, checking, match=False)
    if accuracy is None or accuracy.is_training:
        notes = [] if accuracy is None else ["The reference holds only training pixels, so it was not used."]
        accuracy = _cross_validated(fitted, layer, whole, counts, notes)
    for result in maps:
        result.accuracy, result.training = replace(accuracy, files=tuple(map(Path, model.files))), counts
    return maps if isinstance(cube, list | tuple) else maps[0]


def _check_counts(counts: Sequence[ClassCount], source: str, scene: str) -> None:
    used = [count.name for count in counts if count.used]
    if not used:
        raise HsiclustError(f"{source} does not overlap the data of {scene}: no label lies on a valid pixel.")
    if len(used) == 1:
        raise HsiclustError(
            f"{source}: only one class ({used[0]}) lies on the data of {scene}. Label at least one more."
        )
    if lone := [count.name for count in counts if count.used == 1]:
        raise HsiclustError(
            f"{source}: a class needs 2 pixels on the data of {scene}, but these have 1: {listing(lone)}. Label more, "
            "or merge or drop them with --class-map."
        )
    if missing := [count.name for count in counts if not count.used]:
        log.warning("%s: the map lacks these classes, as they have no label on the data: %s.", source, listing(missing))


def _cross_validated(
    fitted: Fit, layer: xr.DataArray, result: LabelMap | Mosaic, counts: Sequence[ClassCount], notes: Iterable[str]
) -> Accuracy:
    notes, scheme = list(notes), "cross-validation leaving out whole patches"
    if count := len(fitted.halved):
        scheme += f", but only half of the one patch of {count} class{'es' * (count > 1)} (optimistic)"
        notes.append(
            f"One region holds all labels of: {listing(result.model.names[value] for value in fitted.halved)}. "
            "Each half was scored by the other, which flatters them. Label a second place, or give a reference."
        )
    if len(fitted.validated) < (total := sum(count.used for count in counts)):
        notes.append(f"The scored pixels are a random sample of the {total:,} labelled.")
    notes += _far_from_labels(fitted)
    return evaluate_pixels(fitted.validated, fitted.held_out, scheme, layer, result.labels, notes, counts)


def _far_from_labels(fitted: Fit) -> list[str]:
    """Points in one field vouch for each other though they do not touch. Say what is left without that."""
    scored = fitted.held_far > 0
    if not scored.any():
        return [f"Each class's labels lie within {BUFFER} pixels of each other. Expect less on ground far from them."]
    pixels, found = fitted.validated.take(scored), fitted.held_far[scored]
    right, groups = found == pixels.values, np.unique(pixels.groups, return_inverse=True)[1]
    low, high = accuracy_interval(np.bincount(groups, right), np.bincount(groups))
    if (fitted.held_out[scored] == pixels.values).mean() <= high:
        return []
    return [
        f"That holds near the labels. With all within {BUFFER} pixels left out too, which is a harsh test of new "
        f"ground in a small scene, OA falls to {right.mean():.3f} (95% interval {low:.3f} to {high:.3f}; "
        f"{len(pixels):,} pixels)."
    ]
