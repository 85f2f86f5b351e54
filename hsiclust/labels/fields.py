"""The classes in a vector layer's fields, and the choice among those fields."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hsiclust.errors import HsiclustError
from hsiclust.labels.classes import LabelClass, fold, listing, parse_class, zero_class

_IDENTIFIER = re.compile(
    r"(ogc_)?fid(_.*)?|objectid(_\d+)?|[og]?id|uuid|globalid|no\.?|nr\.?|#|(plot|site|point|sample)[ _]?(id|no)?"
)
_MEASURE = re.compile(
    r"(shape|st)_(area|leng(th)?)|area|perimeter|date|time(stamp)?|(ele|elevation|alt|altitude|z|accuracy)( ?\(m\)|_m)?"
)
_REMARK = re.compile(r"(remark|note|comment|observer|photo)s?")
_CLASS_WORD = re.compile(r"class|label|cover|code|type|categ")
_MANY = 12  # so many different entries such as "P001" tell features apart, and are no classes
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
        """A remark, or an entry that only tells features apart."""
        if _REMARK.fullmatch(fold(self.name)):
            return True
        distinct = len(self.classes) == np.count_nonzero(self.index >= 0)
        serial = len(self.classes) >= _MANY and all(re.search(r"\d", entry.name or "") for entry in self.classes)
        serial = serial and not _CLASS_WORD.search(fold(self.name))
        return distinct and bool(serial or _IDENTIFIER.fullmatch(fold(self.name)))

    def explains(self, other: "Field") -> dict[int, LabelClass] | None:
        """The other field's class for each of this one's, if there is always just one."""
        pairs = np.unique(np.stack([self.index, other.index])[:, self.index >= 0], axis=1)
        if pairs.shape[1] > len(self.classes) or (pairs < 0).any():
            return None
        return {int(own): other.classes[theirs] for own, theirs in pairs.T}


def choose_field(columns: Mapping[str, NDArray[Any]], wanted: str | None, source: str) -> Field:
    """The field that is `wanted`, or else the only one that can hold classes."""
    fields = [found for name, column in columns.items() if (found := _read(name, column))]
    choices = [found for found in fields if not found.is_colour]
    chosen = _named(wanted, fields, columns, source) if wanted else _only(choices, columns, source)
    for colours in (chosen.explains(found) for found in fields if found.is_colour):
        for index, entry in (colours or {}).items():
            red, green, blue = bytes.fromhex(str(entry.name)[1:])
            chosen.classes[index] = replace(chosen.classes[index], colour=(red, green, blue))
    values = [entry.value for entry in chosen.classes]
    classes = [entry if entry.value else zero_class(values, entry.name, entry.colour) for entry in chosen.classes]
    return replace(chosen, classes=classes)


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
    fields = [found for found in fields if not _MEASURE.fullmatch(fold(found.name))]
    fields = [found for found in fields if not found.is_bookkeeping] or fields
    # Receivers and exports often repeat one column in another.
    fields = list({(tuple(found.classes), found.index.tobytes()): found for found in reversed(fields)}.values())[::-1]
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
    if pairs and names.explains(numbers) and all(entry.value >= 0 for entry in numbers.classes):
        return replace(numbers, classes=[replace(own, name=pairs[i].name) for i, own in enumerate(numbers.classes)])
    raise HsiclustError(
        f"{source} has several fields that may hold the classes. Choose one with {FIELD_OPTION}:{_describe(fields)}"
    )


def _describe(fields: list[Field]) -> str:
    return "".join(f"\n  {found.name}: {listing(found.classes)}" for found in fields)


def _read(name: str, column: NDArray[Any]) -> Field | None:
    """Spellings that differ only in case or spacing are one class. Names are numbered in alphabetical order."""
    if column.dtype.kind not in "iufO":
        return None
    # Whole numbers come as floats from a column with gaps.
    cells = [None if cell != cell else cell for cell in column.tolist()]
    cells = [
        int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else cell for cell in cells
    ]
    if not all(isinstance(cell, str | int | None) for cell in cells):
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
