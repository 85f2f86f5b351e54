"""The labelled pixels of a layer, the regions that they form, and what became of each class."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hsiclust.io.maps import MAX_LABEL
from hsiclust.labels.classes import LabelClass, stated_class

if TYPE_CHECKING:
    from xarray import DataArray

STRIP_PIXELS = 1 << 20


@dataclass(frozen=True)
class LabelledPixels:
    """Pixels in reading order, each with its class and its group.

    A group is a region of one class, joined at edges or corners: a polygon, several that touch, or a lone point.
    """

    rows: NDArray[np.int32]
    columns: NDArray[np.int32]
    values: NDArray[np.unsignedinteger]
    groups: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.values)

    def take(self, which: Any) -> "LabelledPixels":
        """The pixels that a mask, an index array or a slice picks."""
        return LabelledPixels(self.rows[which], self.columns[which], self.values[which], self.groups[which])


@dataclass(frozen=True)
class ClassCount:
    """What became of a class's labels, in pixels of the scene. A point counts as one."""

    value: int
    name: str
    used: int
    outside: int
    no_data: int
    contested: int


def strips(shape: tuple[int, ...]) -> Iterator[slice]:
    """Runs of rows small enough that work on one takes little memory."""
    step = max(1, STRIP_PIXELS // max(1, shape[1]))
    return (slice(top, min(top + step, shape[0])) for top in range(0, shape[0], step))


class Regions:
    """Finds the regions of a layer strip by strip, as labelling it whole would take 8 bytes a pixel.

    Iterating gives each strip's labelled pixels, grouped within the strip. Afterwards, `join` turns those groups into
    whole regions.
    """

    def __init__(self, labels: NDArray[np.unsignedinteger]) -> None:
        self._labels = labels
        self._count = 0
        self._seams = [np.zeros((2, 0), np.int32)]

    def __iter__(self) -> Iterator[LabelledPixels]:
        above = np.zeros(0, np.int32)
        for rows in strips(self._labels.shape):
            # A strip repeats the last row of the one before, so that both give a group to the pixels there.
            top = max(rows.start - 1, 0)
            found = _label_regions(self._labels[top : rows.stop])
            found = replace(found, rows=found.rows + np.int32(top), groups=found.groups + np.int32(self._count))
            self._count = int(found.groups.max(initial=self._count - 1)) + 1
            self._seams.append(np.stack([above, found.groups[: len(above)]]))
            yield found.take(slice(len(above), None))
            above = found.groups[found.rows == rows.stop - 1]

    def join(self, groups: NDArray[np.integer]) -> NDArray[np.int32]:
        links = np.concatenate(self._seams, axis=1)
        if not links.size:
            return groups.astype(np.int32)
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        graph = coo_array((np.ones(links.shape[1], bool), links), (self._count, self._count))
        return connected_components(graph, directed=False)[1][groups]


def labelled_pixels(layer: "DataArray") -> LabelledPixels:
    """Every pixel of a layer from `open_labels` that is not 0."""
    regions = Regions(layer.values)
    parts = [(part.rows, part.columns, part.values, part.groups) for part in regions]
    rows, columns, values, groups = map(np.concatenate, zip(*parts, strict=True))
    return LabelledPixels(rows, columns, values, regions.join(groups))


def count_values(labels: NDArray[np.unsignedinteger]) -> NDArray[np.int64]:
    """How many pixels hold each value from 0 to 65535."""
    counts = np.zeros(MAX_LABEL + 1, np.int64)
    for rows in strips(labels.shape):
        counts += np.bincount(labels[rows].ravel(), minlength=len(counts))
    return counts


def classes_of(layer: "DataArray") -> list[LabelClass]:
    """The classes of a layer from `open_labels`, with those that missed the scene."""
    present = np.flatnonzero(count_values(layer.values)).tolist()
    values = sorted({*present, *layer.attrs.get("outside", ()), *layer.attrs.get("contested", ())} - {0})
    names, colours = layer.attrs.get("names", {}), layer.attrs.get("colours", {})
    return [stated_class(value, names.get(value), colours.get(value)) for value in values]


def class_counts(layer: "DataArray", used: ArrayLike) -> list[ClassCount]:
    """Account for every label of a layer. `used` holds the class of each labelled pixel that lay on data."""
    placed, on_data = count_values(layer.values), np.bincount(np.asarray(used, np.intp), minlength=MAX_LABEL + 1)
    outside, contested = layer.attrs.get("outside", {}), layer.attrs.get("contested", {})
    return [
        ClassCount(
            entry.value,
            entry.title,
            used=int(on_data[entry.value]),
            outside=outside.get(entry.value, 0),
            no_data=int(placed[entry.value] - on_data[entry.value]),
            contested=contested.get(entry.value, 0),
        )
        for entry in classes_of(layer)
    ]


def _label_regions(labels: NDArray[np.unsignedinteger]) -> LabelledPixels:
    from skimage.measure import label

    places = np.flatnonzero(labels != 0).astype(np.int32)
    regions = label(labels, connectivity=2).take(places) - 1 if len(places) else places
    rows, columns = np.divmod(places, np.int32(labels.shape[1]))
    return LabelledPixels(rows, columns, labels.take(places), regions.astype(np.int32))
