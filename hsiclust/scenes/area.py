"""Cropping a cube to an area."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely
import xarray as xr

from hsiclust.cube.grid import Grid, grid_of
from hsiclust.cube.scene import name_of
from hsiclust.errors import HsiclustError
from hsiclust.labels.formats import VECTOR_SUFFIXES
from hsiclust.labels.formats.features import LONGITUDE_LATITUDE, Features
from hsiclust.labels.vectors import in_pixels, read_features
from hsiclust.scenes.steps import with_files

_ROUNDING = 1e-3  # pixels: an edge this near to a pixel's edge does not take in that pixel


def within_area(cube: xr.DataArray, area: str | os.PathLike[str] | Sequence[float]) -> xr.DataArray:
    """The smallest crop that holds what the cube has of a box, or of a vector file's features."""
    grid = grid_of(cube)
    if isinstance(area, str | os.PathLike) and Path(area).suffix.lower() in VECTOR_SUFFIXES:
        path = Path(area).expanduser()
        features, name, cube = read_features(path), path.name, with_files(cube, [path])
    else:
        features, name = _box(area, grid), "The area"
    shapes = features.shapes[~(shapely.is_missing(features.shapes) | shapely.is_empty(features.shapes))]
    if len(shapes):
        left, bottom, right, top = shapely.total_bounds(shapes)
        # Straight edges bend in another CRS.
        shapes = shapely.segmentize(shapes, max(right - left, top - bottom) / 64 or 1)
        shapes = in_pixels(replace(features, shapes=shapes), grid, name)
    height, width = grid.shape
    inside = shapely.intersection(shapely.make_valid(shapes), shapely.box(0, 0, width, height))
    inside = inside[~shapely.is_empty(inside) & (shapely.get_dimensions(inside) >= shapely.get_dimensions(shapes))]
    if not len(inside):
        raise HsiclustError(f"{name} does not overlap {name_of(cube)}, {_extent(grid)}.")
    left, top, right, bottom = shapely.total_bounds(inside)
    return cube.isel(y=_span(top, bottom, height), x=_span(left, right, width))


def _box(area: object, grid: Grid) -> Features:
    try:
        words = re.split(r"[\s,;]+", str(area).strip(" []()")) if isinstance(area, str | os.PathLike) else area
        west, south, east, north = np.array(words, float)
    except (TypeError, ValueError):
        raise HsiclustError(f"The area '{area}' is neither four numbers, W,S,E,N, nor a vector file.") from None
    if not (west < east and south < north):
        raise HsiclustError(f"The area '{area}' must be in the order west, south, east, north.")
    crs = grid.crs or grid.gcp_crs
    fits_degrees = max(-west, east) <= 180 and max(-south, north) <= 90
    box = shapely.box(west, south, east, north)
    if crs and crs.is_projected and fits_degrees and not box.intersects(_outline(grid)):
        return Features(np.array([box]), {}, LONGITUDE_LATITUDE)
    return Features(np.array([box]), {}, crs)


def _outline(grid: Grid) -> shapely.Polygon:
    height, width = grid.shape
    return shapely.Polygon([grid.transform @ corner for corner in ((0, 0), (width, 0), (width, height), (0, height))])


def _extent(grid: Grid) -> str:
    if grid.gcps and not grid.georeferenced:
        return "as its control points place it"
    code = grid.crs and grid.crs.to_authority()
    unit = ":".join(code) if code else "its own CRS" if grid.crs else "its own coordinates"
    return f"which spans {','.join(f'{edge:.9g}' for edge in _outline(grid).bounds)} in {unit}"


def _span(start: float, stop: float, length: int) -> slice:
    first = min(math.floor(start + _ROUNDING), length - 1)
    return slice(first, max(math.ceil(stop - _ROUNDING), first + 1))
