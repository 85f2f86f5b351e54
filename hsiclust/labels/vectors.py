"""Polygons, points and lines as labels on a scene's grid."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.transform import GCPTransformer

from hsiclust.cube.grid import Grid
from hsiclust.errors import HsiclustError
from hsiclust.io.pairing import companions
from hsiclust.io.text import read_text
from hsiclust.labels.burning import Shapes, burn
from hsiclust.labels.classes import fold
from hsiclust.labels.fields import choose_field
from hsiclust.labels.formats import reader_for
from hsiclust.labels.formats.archives import read_archive
from hsiclust.labels.formats.features import LONGITUDE_LATITUDE, Features
from hsiclust.labels.layer import Layer, Placed
from hsiclust.labels.legends import qgis_colours
from hsiclust.labels.warping import counts_pixels, move

log = logging.getLogger(__name__)

# Labels for one scene do not span this many degrees, and labels in pixels do.
_WIDEST_DEGREES = 8
_FAR = 1e9  # pixels


def read_features(path: Path, field: str | None = None) -> Features:
    """One layer of a vector file of any format."""
    if not path.is_file():
        raise HsiclustError(f"{path} does not exist.")
    features = (reader_for(path.suffix) or read_archive)(path, field)
    if not len(features.shapes):
        raise HsiclustError(f"{path.name} has no features. If they are being edited in a GIS, save the edits first.")
    return features


def read_vector(path: Path, grid: Grid, field: str | None, as_mask: bool = False) -> Layer:
    """`field` is FIELD, or where the file has several layers, LAYER:FIELD or LAYER:. A mask needs no field."""
    features = read_features(path, field)
    shapes, field = features.shapes, (field or "").removeprefix(f"{features.layer}:")
    chosen = choose_field({"mask": np.ones(len(shapes), int)} if as_mask else features.columns, field, path.name)
    located = ~(shapely.is_missing(shapes) | shapely.is_empty(shapes))
    for lacking, what in ((~located, "geometry"), (located & (chosen.index < 0), f"class in {chosen.name}")):
        if lacking.any():
            log.warning(
                "%s: left out %d of %d features, which have no %s.", path.name, lacking.sum(), len(shapes), what
            )
    kept = located & (chosen.index >= 0)
    if not kept.any():
        raise HsiclustError(f"{path.name} has no feature with both a geometry and a class in {chosen.name}.")
    present, index = np.unique(chosen.index[kept], return_inverse=True)
    style = read_text(qml) if (qml := path.with_suffix(".qml")).is_file() else features.style
    colours = {fold(name): colour for name, colour in features.colours.items()} | qgis_colours(style, chosen.name)
    classes = [chosen.classes[place] for place in present]
    classes = [replace(entry, colour=entry.colour or colours.get(entry.key)) for entry in classes]
    shapes = in_pixels(replace(features, shapes=shapes[kept]), grid, path.name)

    def place(values: Sequence[int]) -> Placed:
        return burn(shapes, np.array(values)[index], grid.shape, path.name)

    return Layer(path.name, tuple(sorted(companions(path))), grid, classes, place, chosen.numbered)


def in_pixels(features: Features, grid: Grid, name: str) -> Shapes:
    """The shapes with x counting the grid's columns, and y its rows."""
    shapes = features.shapes
    if not np.isfinite(shapely.get_coordinates(shapes)).all():
        raise HsiclustError(f"{name} has coordinates that are not finite numbers. Mend or remove those features.")
    is_crop = counts_pixels(grid) and grid.georeferenced
    if features.in_pixels and not is_crop:
        if features.image_shape not in (None, grid.shape):
            raise HsiclustError(
                f"{name} counts the pixels of an image of {features.image_shape} lines and samples, but the scene has "
                f"{grid.shape}. Use it on that image, or export the labels with their map coordinates."
            )
        return shapes
    crs = _crs_of(features, grid, name)
    _, bottom, _, top = shapely.total_bounds(shapes)

    def to_pixels(points: NDArray[np.float64]) -> NDArray[np.float64]:
        x, y = points.T
        with np.errstate(invalid="ignore", over="ignore"):
            if not counts_pixels(grid):
                x, y = ~grid.transform @ move(x, y, crs, grid.crs)
            elif grid.gcps:
                with GCPTransformer([GroundControlPoint(**point) for point in grid.gcps]) as transformer:
                    y, x = transformer.rowcol(*move(x, y, crs, grid.gcp_crs), op=np.positive)
            else:  # a GIS shows a scene without georeferencing below the x axis
                x, y = ~grid.transform @ (x, -y if bottom + top < 0 else y)
        return np.nan_to_num(np.column_stack([x, y]), nan=_FAR, posinf=_FAR, neginf=_FAR)

    # A shape that the scene's CRS cannot express lies outside, wherever its edges would run.
    moved = shapely.transform(shapes, to_pixels)
    moved[np.abs(shapely.bounds(moved)).max(1) >= _FAR] = shapely.Point(-1, -1)
    return moved


def _crs_of(features: Features, grid: Grid, name: str) -> CRS | None:
    """The CRS that the coordinates are really in, or None for the scene's own coordinates."""
    crs, scene_crs = features.crs, grid.crs or grid.gcp_crs
    left, bottom, right, top = shapely.total_bounds(features.shapes)
    fits_degrees = max(-left, right) <= 360 and max(-bottom, top) <= 90
    is_wide = max(right - left, top - bottom) > _WIDEST_DEGREES
    # GeoJSON, and a new layer in QGIS, claim degrees whatever their coordinates are.
    if crs and crs.is_geographic and not fits_degrees:
        crs = None
    if counts_pixels(grid) and not grid.gcps:
        if grid.rpcs or (crs and not (crs.is_geographic and is_wide)):
            raise HsiclustError(
                f"{name} is in map coordinates, but the scene has no map grid to place it on. Georeference the scene, "
                "or give the labels as a raster of the scene's shape."
            )
        if crs:
            log.warning("%s claims to be in degrees, but is taken to count pixels, as the scene has no CRS.", name)
        return None
    if crs is None and scene_crs:
        if features.may_be_degrees and fits_degrees and not is_wide and scene_crs.is_projected:
            log.info("%s: x and y are taken to be longitude and latitude.", name)
            return LONGITUDE_LATITUDE
        log.warning("%s states no usable CRS, and is taken to be in the scene's.", name)
    return crs
