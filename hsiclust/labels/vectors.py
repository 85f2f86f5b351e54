"""Polygons, points and lines from a GeoPackage, Shapefile or GeoJSON file."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import shapely
from numpy.typing import NDArray
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.transform import GCPTransformer

from hsiclust.cube.grid import Grid
from hsiclust.errors import HsiclustError
from hsiclust.io.pairing import companions
from hsiclust.labels.burning import Shapes, burn
from hsiclust.labels.classes import fold, listing
from hsiclust.labels.fields import FIELD_OPTION, choose_field
from hsiclust.labels.layer import Layer, Placed
from hsiclust.labels.legends import qgis_colours
from hsiclust.labels.warping import counts_pixels, move

log = logging.getLogger(__name__)

# Labels for one scene do not span this many degrees, and labels in pixels do.
_WIDEST_DEGREES = 8
_FAR = 1e9  # pixels


def read_vector(path: Path, grid: Grid, field: str | None, as_mask: bool = False) -> Layer:
    """`field` is FIELD, or where the file has several layers, LAYER:FIELD or LAYER:. A mask needs no field."""
    shapes, columns, crs, style, field = _read(path, field)
    if not len(shapes):
        raise HsiclustError(f"{path.name} has no features. If they are being edited in a GIS, save the edits first.")
    chosen = choose_field({"mask": np.ones(len(shapes), int)} if as_mask else columns, field, path.name)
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
    colours = qgis_colours(style, chosen.name)
    classes = [chosen.classes[place] for place in present]
    classes = [replace(entry, colour=entry.colour or colours.get(entry.key)) for entry in classes]
    shapes = _in_pixels(shapes[kept], crs, grid, path.name)

    def place(values: Sequence[int]) -> Placed:
        if any(entry.value == 0 == value for entry, value in zip(classes, values, strict=True)):
            log.warning(
                "%s: class 0 means unlabelled, and is left out. To keep it, rename it with --class-map.", path.name
            )
        return burn(shapes, np.array(values)[index], grid.shape, path.name)

    return Layer(path.name, tuple(sorted(companions(path))), grid, classes, place, chosen.numbered)


def _read(path: Path, field: str | None) -> tuple[Shapes, dict[str, Any], str | None, str, str | None]:
    """One layer's shapes, columns, CRS and QGIS style, and `field` without the layer's name."""
    # pyogrio takes "!" to end the name of an archive, except in a path that is already in GDAL's own form.
    source = f"/vsisubfile/0,{path}" if "!" in str(path) else str(path)
    shapefile = path.suffix.lower() == ".shp"
    try:
        if shapefile:  # GDAL gives the features past the end of a cut file no geometry
            with path.open("rb") as file:
                if path.stat().st_size < 2 * int.from_bytes(file.read(28)[24:], "big"):
                    raise HsiclustError(f"{path.name} is truncated. Copy it again.")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of heights, measures and unclosed rings, which do no harm
            layers = dict(pyogrio.list_layers(source).tolist())
            layer, field = _choose_layer(source, [name for name, kind in layers.items() if kind], field)
            about, _, geometries, columns = pyogrio.raw.read(source, layer=layer, force_2d=True)
            shapes = shapely.from_wkb(geometries, on_invalid="fix")
            if (qml := path.with_suffix(".qml")).is_file():
                style = qml.read_text(encoding="utf-8-sig", errors="replace")
            else:
                style = _saved_style(source, layer) if "layer_styles" in layers else ""
    except (DataSourceError, DataLayerError, shapely.errors.ShapelyError, UnicodeError, OSError) as error:
        cause = str(error).partition("; It might help")[0].rstrip(".")
        whole = " A Shapefile needs its .shp, .shx and .dbf files together." * shapefile
        raise HsiclustError(f"{path.name} cannot be read as labels: {cause}.{whole}") from error
    return shapes, dict(zip(about["fields"], columns, strict=True)), about["crs"], style, field


def _choose_layer(source: str, layers: list[str], field: str | None) -> tuple[str, str | None]:
    for layer in layers:
        if field and field.startswith(f"{layer}:"):
            return layer, field.removeprefix(f"{layer}:") or None
    if len(layers) == 1:
        return layers[0], field
    if not layers:
        raise HsiclustError(f"{Path(source).name} has no layer of polygons or points.")
    about = {layer: pyogrio.read_info(source, layer=layer) for layer in layers}
    fitting = [
        layer
        for layer, info in about.items()
        if info["features"] and (not field or fold(field) in map(fold, info["fields"]))
    ]
    if len(fitting) == 1:
        return fitting[0], field
    described = "".join(f"\n  {layer} (fields: {listing(info['fields'])})" for layer, info in about.items())
    raise HsiclustError(f"{Path(source).name} has several layers. Give {FIELD_OPTION} one as LAYER:FIELD:{described}")


def _saved_style(source: str, layer: str) -> str:
    about, _, _, columns = pyogrio.raw.read(source, layer="layer_styles", read_geometry=False)
    rows = (dict(zip(about["fields"], row, strict=True)) for row in zip(*columns, strict=True))
    return next(
        (row.get("styleQML") or "" for row in rows if row.get("f_table_name") == layer and row.get("useAsDefault")), ""
    )


def _in_pixels(shapes: Shapes, stated: str | None, grid: Grid, name: str) -> Shapes:
    """The shapes with x counting the grid's columns, and y its rows."""
    crs = CRS.from_user_input(stated) if stated and "undefined" not in stated[:40].lower() else None
    left, bottom, right, top = shapely.total_bounds(shapes)
    # GeoJSON, and a new layer in QGIS, claim degrees whatever their coordinates are.
    if crs and crs.is_geographic and (max(-left, right) > 360 or max(-bottom, top) > 90):
        crs = None
    unplaced = counts_pixels(grid) and not grid.gcps
    in_pixels = crs and crs.is_geographic and max(right - left, top - bottom) > _WIDEST_DEGREES
    if unplaced and (grid.rpcs or (crs and not in_pixels)):
        raise HsiclustError(
            f"{name} is in map coordinates, but the scene has no map grid to place it on. Georeference the scene, or "
            "give the labels as a raster of the scene's shape."
        )
    if unplaced and crs:
        log.warning("%s claims to be in degrees, but is taken to count pixels, as the scene has no CRS.", name)
    elif crs is None and (grid.crs or grid.gcp_crs):
        log.warning("%s states no usable CRS, and is taken to be in the scene's.", name)

    def to_pixels(points: NDArray[np.float64]) -> NDArray[np.float64]:
        x, y = points.T
        with np.errstate(invalid="ignore"):
            if unplaced:  # a GIS shows such a scene below the x axis
                x, y = ~grid.transform @ (x, -y if bottom + top < 0 else y)
            elif counts_pixels(grid):
                with GCPTransformer([GroundControlPoint(**point) for point in grid.gcps]) as transformer:
                    y, x = transformer.rowcol(*move(x, y, crs, grid.gcp_crs), op=np.positive)
            else:
                x, y = ~grid.transform @ move(x, y, crs, grid.crs)
        return np.nan_to_num(np.column_stack([x, y]), nan=_FAR, posinf=_FAR, neginf=_FAR)

    # A shape that the scene's CRS cannot express lies outside, wherever its edges would run.
    moved = shapely.transform(shapes, to_pixels)
    moved[np.abs(shapely.bounds(moved)).max(1) >= _FAR] = shapely.Point(-1, -1)
    return moved
