"""Reference labels counted against a map, in a form that stays small however large the scene is."""

import math
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hsiclust.labels.pixels import LabelledPixels, Regions

Labels = NDArray[np.unsignedinteger]
PREVIEW_SIDE = 1000


@dataclass(frozen=True)
class Tally:
    """Each entry counts the pixels of one group that the map gives one value, and that it did or did not train on."""

    groups: NDArray[np.int32]
    truth: Labels
    found: Labels
    trained: NDArray[np.bool_]
    counts: NDArray[np.int32]

    @classmethod
    def of_pixels(cls, pixels: LabelledPixels, found: Labels, trained: NDArray[np.bool_]) -> Self:
        keys = pixels.groups.astype(np.int64) << 17 | trained.astype(np.int64) << 16 | found
        _, first, counts = np.unique(keys, return_index=True, return_counts=True)
        return cls(pixels.groups[first], pixels.values[first], found[first], trained[first], counts.astype(np.int32))

    def take(self, which: Any) -> "Tally":
        return Tally(*(getattr(self, field.name)[which] for field in fields(self)))

    @property
    def total(self) -> int:
        return int(self.counts.sum(dtype=np.int64))


class Preview:
    """Labelled pixels at no more than screen size. Each is drawn in, as thinning the raster would lose points."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.step = math.ceil(max(shape) / PREVIEW_SIDE)
        small = [math.ceil(side / self.step) for side in shape]
        self.truth, self.found, self.trained = (np.zeros(small, kind) for kind in (np.uint16, np.uint16, bool))

    def add(self, pixels: LabelledPixels, found: Labels, trained: NDArray[np.bool_]) -> None:
        places = (pixels.rows // self.step).astype(np.intp) * self.truth.shape[1] + pixels.columns // self.step
        for image, values in (self.truth, pixels.values), (self.found, found), (self.trained, trained):
            image.reshape(-1)[places] = values


def tally_map(
    reference: Labels, labels: Labels, training: Labels | None, as_reference: Labels | None
) -> tuple[Tally, Preview]:
    """`as_reference` translates the training classes, 0 if unknown. A pixel taught as another class counts as new.

    That keeps another scene of the same shape, without georeferencing, from being taken for the fitted one.
    """
    regions, preview, parts = Regions(reference), Preview(reference.shape), []
    for pixels in regions:
        places = pixels.rows, pixels.columns
        found, trained = labels[places], np.zeros(len(pixels), bool)
        if training is not None:
            trained = training[places] > 0
            if as_reference is not None:
                taught = as_reference[training[places]]
                trained &= (taught == pixels.values) | (taught == 0)
        preview.add(pixels, found, trained)
        parts.append(Tally.of_pixels(pixels, found, trained))
    groups, *rest = (np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Tally))
    return Tally(regions.join(groups), *rest), preview
