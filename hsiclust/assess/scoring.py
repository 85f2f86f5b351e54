"""From counted pixels to an accuracy."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from hsiclust.assess.accuracy import TRAINING_DATA, Accuracy, ClassAccuracy, Matching
from hsiclust.assess.pictures import Pictures, places
from hsiclust.assess.tally import Preview, Tally
from hsiclust.core import metrics
from hsiclust.labels.classes import LabelClass


def score(
    tally: Tally,
    preview: Preview,
    reference: xr.DataArray,
    labels: xr.DataArray | None,
    true_classes: Sequence[LabelClass],
    map_classes: Sequence[LabelClass],
    matching: Matching,
    validation: str,
    notes: Iterable[str] = (),
    unknown: int | None = None,
) -> Accuracy:
    """Score the entries that the map labels and, unless `validation` is the training data, did not train on.

    `unknown` is the map's value for Unknown, which is matched to no class.
    """
    left_out = tally.trained & (tally.found > 0) & (validation != TRAINING_DATA)
    scored = tally.take((tally.found > 0) & ~left_out)
    classes = _joined(true_classes, map_classes if matching == "none" else ())
    row_of = {entry.key: row for row, entry in enumerate(classes)}
    truth_rows = places({entry.value: row_of[entry.key] for entry in true_classes})
    size, rows = len(classes), truth_rows[scored.truth]

    # `table` has a column for each of the map's labels, and `square` one for each class and a last one for no class.
    map_values = [entry.value for entry in map_classes] + ([unknown] if unknown else [])
    columns = places({value: column for column, value in enumerate(map_values)})[scored.found]
    table = metrics.count_pairs(rows, columns, (size, len(map_values)), scored.counts)
    partners = np.full(len(map_values), -1)
    if matching == "none":
        partners[: len(map_classes)] = [row_of[entry.key] for entry in map_classes]
    elif map_classes:
        match = metrics.match_majority if matching == "majority" else metrics.match_one_to_one
        partners[: len(map_classes)] = match(table[:, : len(map_classes)])
    found_rows = places(dict(zip(map_values, np.where(partners < 0, size, partners).tolist(), strict=True)))
    square = metrics.count_pairs(rows, found_rows[scored.found], (size + 1, size + 1), scored.counts)
    table = square if matching == "none" else table

    sizes = np.bincount(scored.groups, scored.counts)
    right = np.bincount(scored.groups, scored.counts * (rows == found_rows[scored.found]))

    def by_class(values: Iterable[int] | NDArray[np.integer], counts: Iterable[int]) -> list[int]:
        index = truth_rows[np.fromiter(values, np.intp)]
        return np.bincount(index[index >= 0], np.fromiter(counts, float)[index >= 0], size).astype(int).tolist()

    outside, contested = (reference.attrs.get(reason, {}) for reason in ("outside", "contested"))
    outside, contested = by_class(outside, outside.values()), by_class(contested, contested.values())
    no_data = by_class(tally.truth[tally.found == 0], tally.counts[tally.found == 0])
    training = by_class(tally.truth[left_out], tally.counts[left_out])
    hits, labelled, mapped = np.diag(square).tolist(), square.sum(1).tolist(), square.sum(0).tolist()
    per_class = tuple(
        ClassAccuracy(
            entry.number,
            entry.title,
            n=labelled[row],
            producers_accuracy=hits[row] / labelled[row] if labelled[row] else None,
            users_accuracy=hits[row] / mapped[row] if mapped[row] else None,
            outside=outside[row],
            no_data=no_data[row],
            contested=contested[row],
            training=training[row],
        )
        for row, entry in enumerate(classes)
    )
    thinned = None if labels is None else labels[:: preview.step, :: preview.step].copy()  # a lazy map stays lazy
    pairs = zip(map_classes, partners.tolist(), strict=False)
    return Accuracy(
        oa=metrics.overall_accuracy(square),
        oa_interval=metrics.accuracy_interval(right[sizes > 0], sizes[sizes > 0]),
        aa=metrics.average_accuracy(square),
        kappa=metrics.kappa(square),
        nmi=metrics.nmi(table),
        ari=metrics.ari(table),
        purity=metrics.purity(table),
        entropy=metrics.entropy(table),
        n=scored.total,
        groups=int(np.count_nonzero(sizes)),
        per_class=per_class,
        confusion=square[:size, : size + bool(mapped[size])],
        validation=validation,
        matching=matching,
        clusters={entry.number: classes[row].value for entry, row in pairs if row >= 0 and matching != "none"},
        unknown=scored.take(scored.found == unknown).total if unknown else 0,
        notes=tuple(notes),
        files=tuple(reference.attrs.get("files", ())),
        pictures=Pictures(preview, thinned, classes, truth_rows, found_rows, validation == TRAINING_DATA),
    )


def _joined(true_classes: Sequence[LabelClass], map_classes: Sequence[LabelClass]) -> list[LabelClass]:
    """The reference's classes, then those that only the map has, each once and under a value of its own."""
    joined: dict[int | str, LabelClass] = {}
    used = {entry.value for entry in (*true_classes, *map_classes)}
    spare, taken = (value for value in count(1) if value not in used), set()
    for entry in (*true_classes, *map_classes):
        first = joined.get(entry.key) or replace(entry, value=next(spare) if entry.value in taken else entry.value)
        joined[entry.key] = replace(first, colour=first.colour or entry.colour)
        taken.add(first.value)
    return list(joined.values())
