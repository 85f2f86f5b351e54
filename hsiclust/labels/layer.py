"""Labels whose classes are known, but which are not yet on a grid."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hsiclust.cube.grid import Grid
from hsiclust.labels.classes import LabelClass


@dataclass(frozen=True)
class Placed:
    """Labels on a grid, and by value, how many missed it and how many pixels were also claimed by another class."""

    labels: NDArray[np.unsignedinteger]
    outside: Mapping[int, int] = field(default_factory=dict)
    contested: Mapping[int, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Layer:
    """`place` takes the value to write for each of `classes`, so a class map acts before overlaps are judged."""

    name: str
    files: tuple[Path, ...]
    grid: Grid  # where `place` puts the labels
    classes: Sequence[LabelClass]
    place: Callable[[Sequence[int]], Placed]
    numbered: bool = True  # whether the values of named classes are the user's own
    record: Mapping[str, Any] | None = None
    origins: Sequence[str] = ()  # of several joined sources, the one that each of `classes` came from

    @property
    def kept(self) -> list[LabelClass]:
        """Each class once, without what is unlabelled or Unknown."""
        return [entry for entry in dict.fromkeys(self.classes) if entry.value and not entry.is_unknown]

    @property
    def unknown(self) -> LabelClass | None:
        """The label Unknown, if this is a map that holds it."""
        return next((entry for entry in self.classes if entry.is_unknown), None)


def totals(values: NDArray[np.integer], amounts: NDArray[Any] | None = None) -> dict[int, int]:
    """The amounts summed by label value, without 0 and without those that round to nothing."""
    sums = np.rint(np.bincount(values, amounts))
    return {int(value): int(sums[value]) for value in np.flatnonzero(sums) if value}
