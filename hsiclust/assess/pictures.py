"""What an accuracy keeps of the reference and the map, to draw them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from hsiclust.assess.tally import Preview
from hsiclust.io.maps import MAX_LABEL, default_colours
from hsiclust.labels.classes import Colour, LabelClass

Image = NDArray[np.int32]
_UNMATCHED = ("No class", (190, 190, 190))


@dataclass(frozen=True)
class Pictures:
    """`truth_rows` and `found_rows` give each value's place in `classes`; one past the end is no class."""

    preview: Preview
    labels: xr.DataArray | None  # the map at the preview's size
    classes: Sequence[LabelClass]
    truth_rows: NDArray[np.int32]
    found_rows: NDArray[np.int32]
    scores_training: bool

    def panels(self) -> tuple[Image, Image | None, Image, list[tuple[str, Colour]]]:
        """The reference and the map as places in the legend from 1, the outcomes, and the legend.

        An outcome is 0 without a label, 1 if right, 2 if wrong and 3 if not scored.
        """
        preview = self.preview
        reference, found = self.truth_rows[preview.truth] + 1, self.found_rows[preview.found] + 1
        skipped = (found == 0) | (preview.trained & (not self.scores_training))
        outcomes = np.select([reference == 0, skipped, reference == found], [0, 3, 1], 2).astype(np.int32)
        mapped = None if self.labels is None else self.found_rows[self.labels.values] + 1
        legend = list(zip((entry.title for entry in self.classes), colours_of(self.classes), strict=True))
        unmatched = mapped is not None and mapped.max() > len(legend)
        return reference, mapped, outcomes, legend + [_UNMATCHED] * bool(unmatched)


def colours_of(classes: Sequence[LabelClass]) -> list[Colour]:
    defaults = default_colours([entry.value for entry in classes])
    return [entry.colour or defaults[entry.value] for entry in classes]


def places(rows: dict[int, int]) -> NDArray[np.int32]:
    """A table from label values to rows, with -1 for 0 and any other."""
    table = np.full(MAX_LABEL + 1, -1, np.int32)
    table[list(rows)] = list(rows.values())
    return table
