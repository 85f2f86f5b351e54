"""What a class is, and when two layers' classes are the same."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hsiclust.errors import HsiclustError
from hsiclust.io.maps import MAX_LABEL, Colour

MOST_CLASSES = 2000
ZERO = "Class 0"  # the name of a class that its file numbers 0, while it waits under another value
_UNLABELLED = re.compile(r"un(classified|labell?ed|defined|assigned|known)|background|no[ _]?(data|class|label)|none")
# "Class 3" is what this and other tools call a class that has no name; "3.0" is how a spreadsheet may save it.
_NUMBER = re.compile(r"(?:(?:class|cluster)[ _]?)?(-?[0-9]{1,18})(?:[.,]0+)?")


@dataclass(frozen=True)
class LabelClass:
    """One class of a label layer or map. Without a name it is a bare number."""

    value: int
    name: str | None = None
    colour: Colour | None = None
    is_unknown: bool = False  # a map's label for pixels unlike any class: it is no class itself

    @property
    def is_bare(self) -> bool:
        """Whether its file gives it only a number."""
        return self.name in (None, ZERO)

    @property
    def number(self) -> int:
        """What its file calls it, if that is a number."""
        return 0 if self.name == ZERO else self.value

    @property
    def key(self) -> int | str:
        """Equal for the same class in any layer."""
        return self.value if self.name is None else fold(self.name)

    @property
    def title(self) -> str:
        return self.name or f"Class {self.value}"


def tidy(text: str) -> str:
    """A name on one line, without control characters or stray spaces."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f\u200b\ufeff]", " ", unicodedata.normalize("NFC", text)).split())


def fold(text: str) -> str:
    return tidy(unicodedata.normalize("NFKC", text)).casefold()


def parse_class(entry: object) -> int | str:
    """A class as a user wrote it: a number if it spells one, or else a name."""
    number = _NUMBER.fullmatch(fold(str(entry)))
    return int(number[1]) if number else tidy(str(entry))


def stated_class(value: int, name: str | None, colour: Colour | None) -> LabelClass:
    """A raster's class. A name that only repeats the number is none."""
    named = name is not None and parse_class(name) not in (value, "")
    return LabelClass(value, tidy(str(name)) if named else None, colour)


def zero_class(values: Iterable[int], name: str | None = None, colour: Colour | None = None) -> LabelClass:
    """The class that a file numbers 0. Here 0 means unlabelled, so it takes the lowest value that is free."""
    if means_unlabelled(name or ""):
        return LabelClass(0)
    used = set(values)
    value = min(set(range(1, len(used) + 2)) - used)
    return LabelClass(value, stated_class(0, name, colour).name or ZERO, colour)


def means_unlabelled(name: object) -> bool:
    """Whether this is what tools call the pixels without a class."""
    return bool(_UNLABELLED.fullmatch(fold(str(name))))


def listing(entries: Iterable[object], most: int = 12) -> str:
    """The first few entries, for a message."""
    words = [str(entry.name or entry.value) if isinstance(entry, LabelClass) else str(entry) for entry in entries]
    words = [word if len(word) <= 60 else word[:57] + "..." for word in dict.fromkeys(words)]
    return ", ".join(words[:most]) + (f" and {len(words) - most:,} more" if len(words) > most else "")


def label_type(values: Iterable[int]) -> type[np.unsignedinteger]:
    return np.uint8 if max(values, default=0) <= 255 else np.uint16


def lookup_table(translation: dict[int, int]) -> NDArray[np.unsignedinteger]:
    """An array that translates label values, and gives 0 for all others."""
    table = np.zeros(MAX_LABEL + 1, label_type(translation.values()))
    table[list(translation)] = list(translation.values())
    return table


def check_all_named(ours: Sequence[LabelClass], theirs: Sequence[LabelClass], our_name: str, their_name: str) -> None:
    """Refuse two sets of classes if a name in one might stand for a bare number in the other."""
    common = {entry.key for entry in ours} & {entry.key for entry in theirs}
    our_rest, their_rest = ([entry for entry in side if entry.key not in common] for side in (ours, theirs))
    for naming, named_in, numbering, numbered_in in (
        (our_rest, our_name, their_rest, their_name),
        (their_rest, their_name, our_rest, our_name),
    ):
        named = [entry for entry in naming if not entry.is_bare]
        bare = [entry for entry in numbering if entry.is_bare]
        if named and bare:
            raise HsiclustError(
                f"{named_in} names its classes ({listing(named)}), but {numbered_in} has bare numbers "
                f"({listing(bare)}), and guessing which is which could give a wrong result. Give --class-map a "
                "CSV file with a line 'number,name' for each number."
            )


def check_joinable(ours: Sequence[LabelClass], theirs: Sequence[LabelClass], our_name: str, their_name: str) -> None:
    """Refuse two sets of classes that cannot be compared."""
    check_all_named(ours, theirs, our_name, their_name)
    if not {entry.key for entry in ours} & {entry.key for entry in theirs}:
        raise HsiclustError(
            f"{our_name} ({listing(ours)}) and {their_name} ({listing(theirs)}) have no class in common. Give "
            "--class-map a CSV file with a line 'class,new class' for each class to rename."
        )
