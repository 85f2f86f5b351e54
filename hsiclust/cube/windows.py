"""Rectangles of pixels, and putting an array together from pieces."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

CELL = (32, 256)  # rows and columns that are processed together: a few megabytes, which stay in the processor's cache


class Window(NamedTuple):
    """A rectangle of pixels."""

    top: int
    left: int
    height: int
    width: int

    @classmethod
    def between(cls, top: int, left: int, bottom: int, right: int) -> Self:
        return cls(top, left, max(bottom - top, 0), max(right - left, 0))

    @classmethod
    def around(cls, windows: Iterable["Window"]) -> Self:
        tops, lefts, bottoms, rights = zip(*((w.top, w.left, w.bottom, w.right) for w in windows), strict=True)
        return cls.between(min(tops), min(lefts), max(bottoms), max(rights))

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def moved(self, down: int, right: int) -> "Window":
        return Window(self.top + down, self.left + right, self.height, self.width)

    def within(self, outer: "Window") -> tuple[slice, slice]:
        """The slices that take this window from an array that covers `outer`."""
        return self.moved(-outer.top, -outer.left).slices

    def touches(self, other: "Window") -> bool:
        return 0 not in self.overlap(other).shape

    def overlap(self, other: "Window") -> "Window":
        return Window.between(
            max(self.top, other.top),
            max(self.left, other.left),
            min(self.bottom, other.bottom),
            min(self.right, other.right),
        )

    def grown(self, halo: int, shape: tuple[int, int]) -> "Window":
        """With a halo on every side, cut at the edges of a raster of this shape."""
        wider = Window(self.top - halo, self.left - halo, self.height + 2 * halo, self.width + 2 * halo)
        return wider.overlap(Window(0, 0, *shape))


def tiles(shape: tuple[int, int], size: tuple[int, int], touching: Window | None = None) -> list[Window]:
    """The tiles of this size that cover a raster, row by row; or just those that touch a window."""
    area = touching or Window(0, 0, *shape)
    return [
        Window.between(top, left, min(top + size[0], shape[0]), min(left + size[1], shape[1]))
        for top in range(area.top - area.top % size[0], area.bottom, size[0])
        for left in range(area.left - area.left % size[1], area.right, size[1])
    ]


def assemble(window: Window, pieces: Iterable[tuple[Window, np.ndarray]], out: np.ndarray) -> np.ndarray:
    """Copy into `out`, which covers `window`, what each piece holds of it. The first two axes are y and x."""
    for place, values in pieces:
        if place.touches(window):
            shared = place.overlap(window)
            out[shared.within(window)] = values[shared.within(place)]
    return out
