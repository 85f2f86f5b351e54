"""Shapes in pixel coordinates to labelled pixels."""

import logging
from collections import Counter
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from rasterio.features import rasterize
from rasterio.transform import Affine

from hsiclust.labels.classes import label_type
from hsiclust.labels.layer import Placed, totals
from hsiclust.labels.pixels import strips

log = logging.getLogger(__name__)

Shapes = NDArray[Any]


def burn(shapes: Shapes, values: NDArray[np.integer], shape: tuple[int, int], name: str) -> Placed:
    """A polygon labels the pixels whose centres it holds, and a point or line those that it lies in.

    A polygon that holds no centre labels the pixel around it, if that is free. A pixel claimed by two classes is left
    unlabelled.
    """
    shapes, values = _single_parts(shapes[values > 0], values[values > 0])
    height, width = shape
    left, top, right, bottom = shapely.bounds(shapes).T
    near = (right >= 0) & (left < width) & (bottom >= 0) & (top < height)
    crossing = near & ((left < 0) | (right > width) | (top < 0) | (bottom > height))
    outside = np.zeros(len(shapes))
    outside[~near] = np.maximum(_size(shapes[~near]), 1)
    outside[crossing] = _size(
        shapely.difference(shapely.make_valid(shapes[crossing]), shapely.box(0, 0, width, height))
    )

    canvas = _Canvas(shape, values)
    points = near & (shapely.get_dimensions(shapes) == 0)
    drawn = near & ~points & (shapely.get_num_coordinates(shapes) >= 2 * shapely.get_dimensions(shapes))
    missed = near & ~points
    missed[drawn] = ~canvas.draw(shapes[drawn], values[drawn])
    repeats = canvas.mark(shapes[points], values[points])
    if repeats:
        log.info("%s: %d points lie in a pixel that already has their class, and count once.", name, repeats)
    canvas.mark(shapely.point_on_surface(shapely.make_valid(shapes[missed])), values[missed], only_free=True)
    return Placed(canvas.finish(), totals(values, outside), dict(canvas.contested))


def _single_parts(shapes: Shapes, values: NDArray[np.integer]) -> tuple[Shapes, NDArray[np.integer]]:
    while (shapely.get_type_id(shapes) >= shapely.GeometryType.MULTIPOINT).any():
        shapes, owners = shapely.get_parts(shapes, return_index=True)
        values = values[owners]
    solid = ~shapely.is_empty(shapes)
    return shapes[solid], values[solid]


def _size(shapes: Shapes) -> NDArray[np.float64]:
    """About how many pixels each shape would label."""
    return np.where(shapely.get_dimensions(shapes) == 2, shapely.area(shapes), shapely.length(shapes))


class _Canvas:
    """Labels in the making. Until `finish`, a value that no class has marks the contested pixels."""

    def __init__(self, shape: tuple[int, int], values: NDArray[np.integer]) -> None:
        used = set(np.unique(values).tolist())
        self._disputed = min(set(range(1, len(used) + 2)) - used)
        self._labels = np.zeros(shape, label_type({self._disputed, *used}))
        self.contested: Counter[int] = Counter()

    def draw(self, shapes: Shapes, values: NDArray[np.integer]) -> NDArray[np.bool_]:
        """Draw polygons and lines, and tell which of them show."""
        order = np.argsort(values, kind="stable")
        _, top, _, bottom = shapely.bounds(shapes[order]).T
        value_of = np.append(0, values).astype(self._labels.dtype)
        shown = np.zeros(len(value_of), bool)
        for rows in strips(self._labels.shape):
            here = [(shapes[i].__geo_interface__, i + 1) for i in order[(bottom >= rows.start) & (top < rows.stop)]]
            if not here:
                continue
            strip, shift = self._labels[rows], Affine.translation(0, rows.start)
            # The last shape drawn wins, so the two orders give each pixel's highest and lowest class.
            last, first = (rasterize(run, strip.shape, transform=shift, dtype="int32") for run in (here, here[::-1]))
            shown[last] = shown[first] = True
            high, low = value_of[last], value_of[first]
            self.contested.update(totals(np.append(high[high != low], low[high != low])))
            strip[:] = np.where(high == low, high, self._disputed)
        return shown[1:]

    def mark(self, points: Shapes, values: NDArray[np.integer], only_free: bool = False) -> int:
        """Label the pixels under points, and tell how many points added nothing."""
        (height, width), flat = self._labels.shape, self._labels.reshape(-1)
        coordinates, owners = shapely.get_coordinates(points, return_index=True)
        x, y = np.floor(coordinates).T
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        places, values = (y * width + x)[inside].astype(np.int64), values[owners[inside]]
        if only_free:
            places, values = places[flat[places] == 0], values[flat[places] == 0]
        before = flat[places]
        flat[places] = values
        disputed = np.isin(places, places[(flat[places] != values) | ((before != 0) & (before != values))])
        flat[places[disputed]] = self._disputed
        claims = np.stack([np.tile(places[disputed], 2), np.append(values[disputed], before[disputed])])
        claimants = np.unique(claims, axis=1)[1]
        self.contested.update(totals(claimants[claimants != self._disputed]))
        return int((~disputed).sum()) - len(np.unique(places[~disputed & (before == 0)]))

    def finish(self) -> NDArray[np.unsignedinteger]:
        for rows in strips(self._labels.shape) if self.contested else ():
            strip = self._labels[rows]
            strip[strip == self._disputed] = 0
        return self._labels
