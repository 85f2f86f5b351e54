"""The class map: a user's table that renames, merges and drops classes."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

from hsiclust.errors import HsiclustError
from hsiclust.io.maps import MAX_LABEL
from hsiclust.io.tables import read_rows
from hsiclust.labels.classes import LabelClass, fold, listing, means_unlabelled, parse_class
from hsiclust.labels.layer import Layer

log = logging.getLogger(__name__)

ClassMapLike = str | PathLike[str] | Mapping[Any, Any]
_FORM = "Each line must hold a class and what it becomes, such as '3,Forest'; 0 leaves a class out."

# Words of a header row: those that say which way it reads, and others that titles have.
_OLD, _NEW = {"old", "from", "source", "original"}, {"new", "to", "target", "merged"}
_TITLES = {"class", "classes", "value", "id", "code", "number", "name", "label"}


@dataclass(frozen=True)
class ClassMap:
    """Rows of an old class and what it becomes."""

    name: str
    files: tuple[Path, ...]
    rows: Sequence[Sequence[str]]
    is_legend: bool = False  # its titles, such as name and value, do not say which way it reads

    def targets(self, known: set[str]) -> dict[str, int | str]:
        """What each of the `known` spellings becomes. Other rows, such as a title, say nothing."""
        found: dict[str, int | str] = {}
        for old, *rest in self.rows:
            if _spelling(old) not in known:
                continue
            if len(rest) != 1:
                raise HsiclustError(
                    f"{self.name}: the line for {old} has {len(rest) + 1} column{'s' * bool(rest)}, not 2. {_FORM}"
                )
            new = 0 if _spelling(old) == "0" and means_unlabelled(rest[0]) else parse_class(rest[0])
            if _spelling(found.setdefault(_spelling(old), new)) != _spelling(new):
                raise HsiclustError(
                    f"{self.name} turns {old} into both {found[_spelling(old)]} and {new}. Keep one of the lines; to "
                    "merge classes, put them in the first column and their common name in the second."
                )
        return found


def open_class_map(source: ClassMapLike) -> ClassMap:
    """A table file of two columns, or a dict."""
    if isinstance(source, Mapping):
        return ClassMap("the class map", (), [(str(old), str(new or 0)) for old, new in source.items()])
    path = Path(source)
    body, is_legend = _body(read_rows(path))
    return ClassMap(path.name, (path,), [[cell for cell in row if cell] for row in body if any(row)], is_legend)


def _body(rows: list[list[str]]) -> tuple[list[list[str]], bool]:
    """The rows under the header, cut to the two columns that it names, and whether their order is left open."""
    start = next((number for number, row in enumerate(rows) if sum(map(bool, row)) > 1), None)
    if start is None or any(isinstance(parse_class(cell), int) for cell in rows[start]):
        return rows, False
    titles = [set(re.split(r"[\W_]+", fold(cell))) for cell in rows[start]]

    def columns_titled(words: set[str]) -> list[int]:
        return [place for place, title in enumerate(titles) if title & words and title <= words | _TITLES]

    old, new, titled = columns_titled(_OLD), columns_titled(_NEW), columns_titled(_TITLES | _OLD | _NEW)
    columns = old + new if len(old) == len(new) == 1 else titled
    if len(columns) != 2:
        return rows[start + 1 :] if titled else rows, False
    return [[row[column] for column in columns if column < len(row)] for row in rows[start + 1 :]], not old + new


def recode(layers: Sequence[Layer], source: ClassMapLike | None) -> list[Layer]:
    """Apply a class map to labels, the first layer, and to the map or training labels that they are compared with.

    That other layer is left alone if it already holds the new classes, as a map trained with this class map does.
    """
    labels, *others = layers
    if source is None:
        return list(layers)
    known = set().union(*map(_spellings, layers))
    table = _fitted_to(open_class_map(source), layers, known)
    targets = table.targets(known)
    if not targets:
        held = "; ".join(f"{layer.name} has {listing(layer.kept)}" for layer in layers)
        raise HsiclustError(f"{table.name} has none of the classes in its first column: {held}. {_FORM}")
    if unused := [old for old, *rest in table.rows if rest and _spelling(old) not in {*targets, "0"}]:
        log.warning("%s: passed over the lines for %s, as there is no such class.", table.name, listing(unused))
    new = {_spelling(row[-1]) for row in table.rows if len(row) > 1} | ({"0"} if targets.get("0") == 0 else set())

    def is_old(layer: Layer) -> bool:
        return any(spelling in targets and spelling not in new for spelling in _spellings(layer))

    changes = any(_spelling(targets.get(own, own)) != own for own in _spellings(labels))
    if changes and not is_old(labels) and any(map(is_old, others)):
        raise HsiclustError(
            f"{table.name} has the classes of {labels.name} ({listing(labels.kept)}) in both columns, so it is "
            "unclear whether they are old or new. Give the new classes names or numbers of their own."
        )
    # That 0 means unlabelled holds for old and new classes alike.
    only_zero: dict[str, int | str] = {"0": 0} if targets.get("0") == 0 else {}
    others = [_apply(other, targets if is_old(other) else only_zero, table) for other in others]
    return [_apply(labels, targets, table), *others]


def _fitted_to(table: ClassMap, layers: Sequence[Layer], known: set[str]) -> ClassMap:
    """The table with a first column that spells the classes as the layers do."""
    if table.is_legend and not any(_spelling(row[0]) in known for row in table.rows):
        table = replace(table, rows=[row[::-1] for row in table.rows])
    if layers[0].numbered and not any(entry.is_bare for layer in layers for entry in layer.kept):
        # With no bare number anywhere, a number can only be the value of a named class.
        names = {str(entry.value): str(entry.name) for entry in layers[0].kept if str(entry.value) not in known}
        table = replace(table, rows=[(names.get(_spelling(old), old), *rest) for old, *rest in table.rows])
    return table


def _spelling(entry: object) -> str:
    return fold(str(parse_class(entry)))


def _spellings(layer: Layer) -> set[str]:
    return {_spelling(entry.key) for entry in layer.classes if not entry.is_unknown}


def _apply(layer: Layer, targets: dict[str, int | str], table: ClassMap) -> Layer:
    """A merged class takes the value and colour of its first member, unless the table gives it a number."""
    wanted = [targets.get(_spelling(entry.key), entry.name or entry.value) for entry in layer.classes]
    taken = {0} | {target for target in wanted if isinstance(target, int)}
    used = taken | {entry.value for entry in layer.classes}
    spare = (value for value in count(1) if value not in used)
    merged: dict[int | str, LabelClass] = {}
    classes = []
    for entry, target in zip(layer.classes, wanted, strict=True):
        if entry.is_unknown:
            classes.append(replace(entry, value=next(spare)) if entry.value in taken else entry)
            continue
        new = LabelClass(target, None) if isinstance(target, int) else LabelClass(entry.value, target)
        if new.key not in merged:
            clashes = new.name is not None and (new.value in taken or not 0 < new.value <= MAX_LABEL)
            merged[new.key] = replace(new, value=next(spare) if clashes else new.value, colour=entry.colour)
        classes.append(merged[new.key])
    if [entry.key for entry in classes] != [entry.key for entry in layer.classes]:
        log.info("Applied %s to %s.", table.name, layer.name)
    return replace(layer, classes=classes, files=(*layer.files, *table.files))
