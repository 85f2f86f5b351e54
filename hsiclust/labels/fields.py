"""The classes in a vector layer's fields, and the choice among those fields."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hsiclust.errors import HsiclustError
from hsiclust.labels.classes import LabelClass, fold, listing, parse_class

_IDENTIFIER = re.compile(r"(ogc_)?fid(_.*)?|objectid(_\d+)?|[og]?id|uuid|globalid")
_MEASURE = re.compile(r"(shape|st)_(area|leng(th)?)|area|perimeter")
_COLOUR = re.compile(r"#[0-9a-fA-F]{6}")
FIELD_OPTION = "--train-field or --reference-field (train_field=, reference_field= or field= in Python)"


@dataclass(frozen=True)
class Field:
    """A column read as classes. `index` gives each feature's place in `classes`, or -1 where it has none."""

    name: str
    classes: list[LabelClass]
    index: NDArray[np.intp]
    numbered: bool

    @property
    def is_text(self) -> bool:
        return all(entry.name is not None for entry in self.classes)

    @property
    def is_colour(self) -> bool:
        return all(_COLOUR.fullmatch(entry.name or "") for entry in self.classes)

    @property
    def is_bookkeeping(self) -> bool:
        """A size, or a number that only tells features apart."""
        distinct = len(self.classes) == np.count_nonzero(self.index >= 0)
        return bool(_MEASURE.fullmatch(fold(self.name)) or (distinct and _IDENTIFIER.fullmatch(fold(self.name))))

    def explains(self, other: "Field") -> dict[int, LabelClass] | None:
        """The other field's class for each of this one's, if there is always just one."""
        pairs = np.unique(np.stack([self.index, other.index])[:, self.index >= 0], axis=1)
        if pairs.shape[1] > len(self.classes) or (pairs < 0).any():
            return None
        return {int(own): other.classes[theirs] for own, theirs in pairs.T}


def choose_field(columns: Mapping[str, NDArray[Any]], wanted: str | None, source: str) -> Field:
    fields = [found for name, column in columns.items() if (found := _read(name, column))]
    choices = [found for found in fields if not found.is_colour]
    chosen = _named(wanted, fields, columns, source) if wanted else _only(choices, columns, source)
    for colours in (chosen.explains(found) for found in fields if found.is_colour):
        for index, entry in (colours or {}).items():
            red, green, blue = bytes.fromhex(str(entry.name)[1:])
            chosen.classes[index] = replace(chosen.classes[index], colour=(red, green, blue))
    return chosen


def _named(wanted: str, fields: list[Field], columns: Mapping[str, Any], source: str) -> Field:
    for matches in ([f for f in fields if f.name == wanted], [f for f in fields if fold(f.name) == fold(wanted)]):
        if matches:
            return matches[0]
    if fold(wanted) in map(fold, columns):
        cause = f"the field {wanted} is empty, or holds values that are neither names nor whole numbers"
    else:
        cause = f"there is no field {wanted}"
    raise HsiclustError(f"{source}: {cause}. Fields that can hold classes:{_describe(fields) or ' none.'}")


def _only(fields: list[Field], columns: Mapping[str, Any], source: str) -> Field:
    fields = [found for found in fields if not found.is_bookkeeping] or fields
    if not fields:
        raise HsiclustError(
            f"{source} has no field of class names or whole numbers (its fields: {listing(columns) or 'none'}). "
            "Add one, and fill it in for each feature."
        )
    if len(fields) == 1:
        return fields[0]
    numbers, names = sorted(fields, key=lambda found: not found.numbered)[:2]
    # A number and a name for the same classes leave nothing to choose.
    pairs = numbers.explains(names) if len(fields) == 2 and numbers.numbered and names.is_text else None
    if pairs and names.explains(numbers) and all(entry.value > 0 for entry in numbers.classes):
        return replace(numbers, classes=[replace(own, name=pairs[i].name) for i, own in enumerate(numbers.classes)])
    raise HsiclustError(
        f"{source} has several fields that may hold the classes. Choose one with {FIELD_OPTION}:{_describe(fields)}"
    )


def _describe(fields: list[Field]) -> str:
    return "".join(f"\n  {found.name}: {listing(found.classes)}" for found in fields)


def _read(name: str, column: NDArray[Any]) -> Field | None:
    """Spellings that differ only in case or spacing are one class. Names are numbered in alphabetical order."""
    cells = column.tolist()
    if column.dtype.kind == "f":  # also a whole-number column with gaps
        known = column[~np.isnan(column)]
        if (known != np.rint(known)).any() or (np.abs(known) > 1e15).any():
            return None
        cells = [None if cell != cell else int(cell) for cell in cells]
    elif column.dtype.kind not in "iuO" or not all(isinstance(cell, str | int | None) for cell in cells):
        return None
    parsed = {cell: entry for cell in dict.fromkeys(cells) if cell is not None and (entry := parse_class(cell)) != ""}
    numbers = {entry for entry in parsed.values() if isinstance(entry, int)}
    names = {fold(entry): entry for entry in reversed(parsed.values()) if isinstance(entry, str)}
    spare = (value for value in count(1) if value not in numbers)
    classes = [LabelClass(value) for value in sorted(numbers)]
    classes += [LabelClass(next(spare), names[key]) for key in sorted(names)]
    place = {entry.key: index for index, entry in enumerate(classes)}
    index = {cell: place[entry if isinstance(entry, int) else fold(entry)] for cell, entry in parsed.items()}
    return Field(name, classes, np.array([index.get(cell, -1) for cell in cells]), not names) if classes else None
