"""Score a map against reference labels."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from hsiclust.assess.accuracy import TRAINING_DATA, Accuracy, Matching
from hsiclust.assess.pictures import colours_of
from hsiclust.assess.scoring import score
from hsiclust.assess.tally import Preview, Tally, tally_map
from hsiclust.core import metrics
from hsiclust.errors import HsiclustError
from hsiclust.io.maps import MAX_LABEL, layer_attrs, layer_encoding, read_attrs
from hsiclust.io.staging import TRAINING_SUFFIX
from hsiclust.labels.class_map import ClassMapLike, recode
from hsiclust.labels.classes import ZERO, LabelClass, check_joinable, listing, lookup_table
from hsiclust.labels.formats import VECTOR_SUFFIXES
from hsiclust.labels.layer import Layer
from hsiclust.labels.opening import LabelsLike, place_labels, place_layer, read_layer
from hsiclust.labels.pixels import ClassCount, LabelledPixels, classes_of, count_values, strips
from hsiclust.labels.training import digest, layer_record, training_labels
from hsiclust.version import __version__

log = logging.getLogger(__name__)
_MATCHINGS: dict[bool | str, Matching] = {True: "one-to-one", False: "none", "majority": "majority"}


def evaluate(
    map: LabelsLike,
    reference: LabelsLike,
    match: bool | Literal["majority"] | None = None,
    *,
    reference_field: str | None = None,
    class_map: ClassMapLike | None = None,
) -> Accuracy:
    """Score a map against reference labels.

    Pixels that the map was trained on are left out, unless there are no others. Its label Unknown counts as an error.

    Parameters
    ----------
    map : result, path or array
        A clustering or a classification, by hsiclust or by another tool.
    reference : path, array, or a list of them
        Anything that `open_labels` reads.
    match : bool or "majority", optional
        True pairs clusters with classes one to one, "majority" gives each cluster its commonest class, and False
        compares classes as they are. A map made by hsiclust knows whether it is a clustering.
    reference_field : str, optional
        The reference's class column, if there is a choice.
    class_map : path or dict, optional
        Renames, merges or (with 0) drops classes.

    Returns
    -------
    Accuracy
        The scores, the confusion matrix and the figures for each class.

    Examples
    --------
    >>> evaluate([[2, 2, 1, 1]], [[1, 1, 1, 2]], match=True).oa
    0.75
    """
    if match is not None and match not in _MATCHINGS:
        raise HsiclustError(f'match must be True, False or "majority", not {match!r}.')
    stored = _read_map(map)
    if match is None:
        match = {"clustering": True, "classification": False}.get((stored.record or {}).get("kind", ""))
    known = read_layer(reference, stored.grid, reference_field, "the reference")
    if match:  # a class map is about classes, and says nothing of clusters
        known, mapped = recode([known], class_map)[0], stored
    else:
        known, mapped = recode([known, stored], class_map)
    both_count_from_zero = not match and any(entry.name == ZERO for entry in mapped.kept)
    truth, labels = place_labels(known, both_count_from_zero), place_layer(mapped)
    unknown = mapped.unknown.value if mapped.unknown else None

    training, doubts = _training(stored, truth.values, labels.values)
    as_reference = None
    if not match and mapped.kept:
        _check_classes(mapped, known)
        if not stored.grid.crs:  # where georeferencing says which ground was trained on, the classes need not
            as_reference = _as_reference(stored.classes, mapped.classes, known)
    tally, preview = tally_map(truth.values, labels.values, training, as_reference)
    on_data = tally.take(tally.found > 0)
    if not on_data.total:
        raise HsiclustError(
            f"{known.name} does not overlap the data of {mapped.name}: the map is 0 at every labelled pixel. Check "
            "that they are of the same place."
        )
    if match is None and all(entry.is_bare for entry in mapped.kept):
        _check_matching_changes_nothing(on_data, _as_reference(mapped.kept, mapped.kept, known), mapped.name)
    validation, notes = _scheme(on_data)
    matching = _MATCHINGS[match or False]
    notes += doubts
    accuracy = score(tally, preview, truth, labels, known.kept, mapped.kept, matching, validation, notes, unknown)
    files = (*mapped.files, *known.files)
    accuracy = replace(accuracy, title=f"{mapped.name} against {known.name}", files=files)
    accuracy = replace(accuracy, notes=(*accuracy.notes, *_cautions(accuracy, mapped, known, labels)))
    if matching == "majority":
        return replace(accuracy, classified=_classified(accuracy, labels, truth, known.kept, mapped))
    return accuracy


def evaluate_pixels(
    pixels: LabelledPixels,
    found: ArrayLike,
    validation: str,
    layer: xr.DataArray,
    labels: xr.DataArray | None = None,
    notes: Iterable[str] = (),
    counts: Iterable[ClassCount] = (),
) -> Accuracy:
    """Score held-out predictions, `found`, for some pixels of a layer from `open_labels`.

    `labels`, the map, is only drawn. `counts` tells how many of the layer's other labels fell on no data.
    """
    predicted, trained = np.asarray(found, np.uint16), np.zeros(len(pixels), bool)
    preview = Preview(layer.shape)
    preview.add(pixels, predicted, trained)
    record, _, colours = read_attrs({} if labels is None else labels.attrs)
    classes = [replace(entry, colour=entry.colour or colours.get(entry.value)) for entry in classes_of(layer)]
    tally = Tally.of_pixels(pixels, predicted, trained)
    unknown = record.get("unknown")
    accuracy = score(tally, preview, layer, labels, classes, classes, "none", validation, notes, unknown)
    no_data = {count.value: count.no_data for count in counts}
    per_class = tuple(replace(entry, no_data=no_data.get(entry.value, 0)) for entry in accuracy.per_class)
    return replace(accuracy, per_class=per_class, title=f"Classification from {layer.attrs['source']}")


def _read_map(source: LabelsLike) -> Layer:
    if isinstance(source, str | Path) and Path(source).suffix.lower() in VECTOR_SUFFIXES:
        raise HsiclustError(f"{source} is a vector file, but the map must be a raster. Is it meant as the reference?")
    return read_layer(source, None, None, "the map")


def _training(stored: Layer, truth: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray | None, list[str]]:
    """The map's training labels. Without their sidecar, only a reference of exactly those pixels is recognised."""
    recorded = (stored.record or {}).get("training")
    if not recorded or "labels" in recorded:
        return training_labels(stored.record, stored.grid, stored.name), []
    if recorded["digest"] == digest((truth > 0) & (labels > 0)):
        return truth, []
    return None, [
        f"{stored.name}{TRAINING_SUFFIX} is not beside the map, so any of its {recorded['count']:,} training pixels "
        "that the reference holds are scored too, and flatter it."
    ]


def _check_classes(mapped: Layer, known: Layer) -> None:
    try:
        check_joinable(mapped.kept, known.kept, mapped.name, known.name)
    except HsiclustError as error:
        if (mapped.record or {}).get("kind") == "classification":
            raise
        raise HsiclustError(f"{error} If the map is a clustering, give --match or --majority instead.") from None


def _as_reference(stored: Sequence[LabelClass], recoded: Sequence[LabelClass], known: Layer) -> np.ndarray:
    """A table from the map's values to the reference's values for the same classes, with 0 for one that it lacks."""
    values = {entry.key: entry.value for entry in known.kept}
    return lookup_table({old.value: values.get(new.key, 0) for old, new in zip(stored, recoded, strict=True)})


def _check_matching_changes_nothing(tally: Tally, as_reference: np.ndarray, name: str) -> None:
    """Of another tool's map, we need to know whether it is a clustering only if that would change the result."""
    (truth, rows), (found, columns) = (np.unique(side, return_inverse=True) for side in (tally.truth, tally.found))
    matched = metrics.matched_accuracy(metrics.count_pairs(rows, columns, (len(truth), len(found)), tally.counts))
    if matched > tally.take(tally.truth == as_reference[tally.found]).total / tally.total:
        raise HsiclustError(
            f"{name} does not record what its numbers are. Give --match (match=True in Python) if they are clusters, "
            "or --no-match (match=False) if they are the reference's classes."
        )


def _scheme(tally: Tally) -> tuple[str, list[str]]:
    if tally.trained.all():
        note = (
            "The reference is the map's own training data. These figures tell how well it fits them, and overstate "
            "its accuracy: score it on labels that it has not seen."
        )
        log.warning(note)
        return TRAINING_DATA, [note]
    if not tally.trained.any():
        return "reference labels", []
    note = f"The reference overlaps the map's training data: {tally.take(tally.trained).total:,} pixels are left out."
    if near := tally.take(~tally.trained & np.isin(tally.groups, tally.groups[tally.trained])).total:
        note += f" Of those scored, {near:,} share a region with training pixels, so expect less on new ground."
    return "reference labels less training pixels", [note]


def _cautions(accuracy: Accuracy, mapped: Layer, known: Layer, labels: xr.DataArray) -> Iterable[str]:
    lost = accuracy.unscored
    reasons = {"outside": "lie outside the map", "no_data": "fall on no data", "contested": "overlap another class"}
    if parts := [f"{lost[reason]:,} {words}" for reason, words in reasons.items() if lost[reason]]:
        yield f"Of {accuracy.n + sum(lost.values()):,} labels, {', '.join(parts)}: these are not scored."
    if accuracy.unknown:
        yield f"The map calls {accuracy.unknown:,} of the scored pixels Unknown. They count as errors."
    if accuracy.matching == "none":
        ours, theirs = ({entry.key for entry in layer.kept} for layer in (mapped, known))
        if ours - theirs and theirs - ours:
            yield (
                f"Only the map has {listing(e for e in mapped.kept if e.key not in theirs)}; only the reference has "
                f"{listing(e for e in known.kept if e.key not in ours)}. If some are the same, say so with --class-map."
            )
        return
    spare = [entry for entry in mapped.kept if entry.number not in accuracy.clusters]
    numbers = listing(entry.number for entry in spare)
    if accuracy.matching == "majority":
        yield "The clusters took their classes from these same labels, which flatters many small clusters."
        if spare:
            sizes = count_values(labels.values)
            share = sizes[[entry.value for entry in spare]].sum() / sizes[1:].sum()
            yield f"Clusters without a label ({numbers}) get no class. They cover {share:.1%} of the map."
    elif accuracy.confusion[:, len(accuracy.per_class) :].sum() > accuracy.unknown:
        yield f"Clusters left without a class ({numbers}) count as errors. --majority lets clusters share one."


def _classified(
    accuracy: Accuracy, labels: xr.DataArray, truth: xr.DataArray, classes: Sequence[LabelClass], mapped: Layer
) -> xr.DataArray:
    """The clusters as classes. The reference has thereby become the map's training data."""
    translation = {entry.value: accuracy.clusters.get(entry.number, 0) for entry in mapped.kept}
    given = [pair for pair in zip(classes, colours_of(classes), strict=True) if pair[0].value in translation.values()]
    names = {entry.value: entry.title for entry, _ in given}
    colours = {entry.value: colour for entry, colour in given}
    made = {key: entry for key, entry in (mapped.record or {}).items() if key not in ("model", "unknown")}
    record = made | {
        "kind": "classification",
        "version": __version__,
        "method": f"{made.get('method', 'clusters')}, then majority",
        "clusters": {str(cluster): value for cluster, value in accuracy.clusters.items()},
        "training": layer_record(truth.values, mapped.grid),
    }
    if unknown := mapped.unknown:
        value = record["unknown"] = translation[unknown.value] = 255 if max(names, default=0) < 255 else MAX_LABEL
        names[value], colours[value] = unknown.title, colours_of([unknown])[0]
    table = lookup_table(translation)
    values = np.zeros(labels.shape, table.dtype)
    for rows in strips(labels.shape):
        values[rows] = table[labels.values[rows]]
    classified = xr.DataArray(values, labels.coords, labels.dims, "labels", layer_attrs(record, names, colours))
    classified.encoding = layer_encoding(record)
    return classified
