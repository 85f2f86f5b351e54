"""Several label layers as one, with their classes joined by name."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from hsiclust.labels.classes import LabelClass, label_type
from hsiclust.labels.layer import Layer, Placed, totals


def join_layers(layers: Sequence[Layer]) -> Layer:
    """One layer with the labels of all, which must be on one grid. A pixel that they disagree on is unlabelled."""
    if len(layers) == 1:
        return layers[0]
    own = [LabelClass(0) if entry.is_unknown else entry for layer in layers for entry in layer.classes]
    numbered = all(layer.numbered for layer in layers)
    joined = _joined_classes(own, numbered)
    classes = [joined[entry.key] for entry in own]

    def place(values: Sequence[int]) -> Placed:
        ends = np.cumsum([len(layer.classes) for layer in layers])
        labels = np.zeros(layers[0].grid.shape, label_type(values))
        disputed = np.zeros(labels.shape, bool)
        outside, contested = Counter[int](), Counter[int]()
        for layer, end in zip(layers, ends, strict=True):
            part = layer.place(values[end - len(layer.classes) : end])
            clash = (labels > 0) & (part.labels > 0) & (labels != part.labels)
            contested.update(totals(np.append(labels[clash & ~disputed], part.labels[clash])))
            contested.update(part.contested)
            outside.update(part.outside)
            disputed |= clash
            np.copyto(labels, part.labels, where=labels == 0)
        labels[disputed] = 0
        return Placed(labels, dict(outside), dict(contested))

    return Layer(
        name=" and ".join(layer.name for layer in layers),
        files=tuple(file for layer in layers for file in layer.files),
        grid=layers[0].grid,
        classes=classes,
        place=place,
        numbered=numbered and all(old.value == new.value for old, new in zip(own, classes, strict=True)),
        origins=[layer.name for layer in layers for _ in layer.classes],
    )


def _joined_classes(classes: Sequence[LabelClass], numbered: bool) -> dict[int | str, LabelClass]:
    """Each class once, by key. A named class keeps its number if that is the user's own and no other class has it."""
    joined: dict[int | str, LabelClass] = {}
    for entry in classes:
        first = joined.get(entry.key, entry)
        joined[entry.key] = replace(first, colour=first.colour or entry.colour)
    taken = {0} | {entry.value for entry in joined.values() if entry.name is None}
    unnumbered = []
    for key, entry in joined.items():
        if entry.name is not None and numbered and entry.value not in taken:
            taken.add(entry.value)
        elif entry.name is not None:
            unnumbered.append(key)
    free = (value for value in count(1) if value not in taken)
    return joined | {key: replace(joined[key], value=next(free)) for key in sorted(unnumbered)}
