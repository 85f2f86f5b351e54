"""Open labels of any kind on a scene's grid."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from hsiclust.cube.grid import Grid, grid_of
from hsiclust.errors import HsiclustError
from hsiclust.io.kinds import not_a
from hsiclust.io.maps import MAX_LABEL, layer_attrs, layer_encoding
from hsiclust.labels.class_map import ClassMapLike, recode
from hsiclust.labels.classes import MOST_CLASSES, ZERO, LabelClass, check_all_named, check_joinable, listing
from hsiclust.labels.formats import VECTOR_SUFFIXES
from hsiclust.labels.joining import join_layers
from hsiclust.labels.layer import Layer
from hsiclust.labels.rasters import from_file, from_memory, grid_of_file, raster_layer, where_equal
from hsiclust.labels.warping import Warp

log = logging.getLogger(__name__)


class Result(Protocol):
    """A clustering or a classification."""

    @property
    def labels(self) -> xr.DataArray: ...

    @property
    def files(self) -> Sequence[str | PathLike[str]]: ...


LabelSource = str | PathLike[str] | xr.DataArray | Result | ArrayLike
LabelsLike = LabelSource | Sequence[LabelSource]
GridLike = xr.DataArray | Grid | Result | str | PathLike[str]
MOST_PIXELS = 2_000_000_000
_NOT_LABELS = (".dbf", ".shx", ".prj", ".xlsx", ".xls", ".ods", ".roi", ".evf", ".qml", ".qgz", ".gdb", ".jpg", ".jpeg")


def open_labels(
    source: LabelsLike,
    like: GridLike | None = None,
    field: str | None = None,
    class_map: ClassMapLike | None = None,
) -> xr.DataArray:
    """Read labels of any kind onto a scene's grid.

    Parameters
    ----------
    source : path, array, map, or a list of them
        A raster, a vector file, a table of points or ENVI's regions of interest. Several are joined by class name.
    like : cube, map or path, optional
        The scene to place the labels on. Only a raster can do without it.
    field : str, optional
        The class column of a vector file, or the variable of a `.mat` file, if there is a choice.
    class_map : path or dict, optional
        Renames, merges or (with 0) drops classes.

    Returns
    -------
    xarray.DataArray
        The (y, x) class values, 0 where there is none. By class value, its `attrs` hold the `names` and `colours`
        that the source states, how many labels lay `outside` the grid, and how many pixels were left out as
        `contested` between classes.

    Examples
    --------
    >>> labels = open_labels([[1, 2], [3, 0]], class_map={1: "forest", 2: "forest"})
    >>> labels.values.tolist(), labels.attrs["names"]
    ([[1, 1], [3, 0]], {1: 'forest'})
    """
    return place_labels(recode([read_layer(source, like, field)], class_map)[0])


def open_label_pair(
    train: LabelsLike,
    reference: LabelsLike | None,
    like: GridLike,
    train_field: str | None = None,
    reference_field: str | None = None,
    class_map: ClassMapLike | None = None,
) -> tuple[xr.DataArray, xr.DataArray | None]:
    """Training labels and perhaps a reference, under one class map. Refuses classes that cannot be compared."""
    if reference is None:
        return open_labels(train, like, train_field, class_map), None
    training = read_layer(train, like, train_field, "the training array")
    checking, training = recode([read_layer(reference, like, reference_field, "the reference"), training], class_map)
    placed = place_labels(training), place_labels(checking)
    check_joinable(training.kept, checking.kept, training.name, checking.name)
    return placed


def open_mask(source: LabelsLike, like: GridLike) -> xr.DataArray:
    """1 where a raster is neither 0 nor no data, or where a vector file has any feature; elsewhere 0."""
    return place_layer(read_layer(source, like, None, "the mask", as_mask=True))


def open_invalid(source: LabelsLike, like: GridLike, values: Sequence[int] | None = None) -> xr.DataArray:
    """True where any source is a mask, as for `open_mask`, or where a raster has one of `values`. It may be nowhere."""
    grid = _grid(like)
    assert grid
    invalid = np.zeros(grid.shape, bool)
    files: list[Path] = []
    for one in _sources(source):
        is_file = isinstance(one, str | PathLike)
        if is_file and Path(one).suffix.lower() in VECTOR_SUFFIXES:
            layer = _read_one(one, grid, None, "the mask", as_mask=True)
        else:
            raster = from_file(Path(one).expanduser(), None) if is_file else from_memory(one, "the mask")
            if 0 in Warp(raster.grid, grid, raster.name).footprint.shape:
                raise HsiclustError(f"{raster.name} does not overlap the scene. Check its CRS and its extent.")
            layer = raster_layer(raster if values is None else where_equal(raster, values), grid, as_mask=True)
        invalid |= layer.place([1] * len(layer.classes)).labels > 0
        files += layer.files
    return xr.DataArray(invalid, dims=("y", "x"), attrs={"files": files})


def read_layer(
    source: LabelsLike, like: Any, field: str | None, role: str = "the label array", as_mask: bool = False
) -> Layer:
    """`role` names a source that is not a file. A clustering or classification stands for its `labels`."""
    grid = _grid(like)
    sources = _sources(source)
    if len(sources) == 1:
        return _read_one(sources[0], grid, field, role, as_mask)
    # The field is that of the vector files, so rasters may stand beside them.
    vectors = [isinstance(one, str | PathLike) and Path(one).suffix.lower() in VECTOR_SUFFIXES for one in sources]
    layers = []
    for number, (one, is_vector) in enumerate(zip(sources, vectors, strict=True), 1):
        own_field = field if is_vector or not any(vectors) else None
        layers.append(_read_one(one, grid, own_field, f"{role} {number}", as_mask))
        grid = layers[0].grid
    return join_layers(layers)


def _sources(given: Any) -> list[Any]:
    """The items of a list of sources, or else the one source, which may be a list of rows."""

    def is_source(item: Any) -> bool:
        return isinstance(item, str | PathLike) or hasattr(item, "labels") or getattr(item, "ndim", 0) > 1

    return list(given) if isinstance(given, list | tuple) and any(map(is_source, given)) else [given]


def _grid(like: Any) -> Grid | None:
    if like is None or isinstance(like, Grid):
        return like
    if isinstance(like, str | PathLike):
        return grid_of_file(like)
    like = like if isinstance(like, xr.DataArray) else getattr(like, "labels", like)
    if not {"y", "x"} <= set(getattr(like, "dims", ())):
        raise HsiclustError("like= must be a scene's file, a cube from open_scene or as_cube, or a map.")
    return grid_of(like)


def _read_one(source: Any, grid: Grid | None, field: str | None, role: str, as_mask: bool) -> Layer:
    if not isinstance(source, xr.DataArray) and hasattr(source, "labels"):
        layer = raster_layer(from_memory(source.labels, role), grid, as_mask)
        return replace(layer, files=tuple(map(Path, source.files)))
    if not isinstance(source, str | PathLike):
        return raster_layer(from_memory(source, role), grid, as_mask)
    path = Path(source).expanduser()
    if path.suffix.lower() in _NOT_LABELS:
        raise HsiclustError(not_a(path, "a label layer", "Give a raster, a vector file or a table of points."))
    if path.suffix.lower() not in VECTOR_SUFFIXES:
        raster = from_file(path, field)
        _check_size(grid or raster.grid, path)
        return raster_layer(raster, grid, as_mask)
    if grid is None:
        raise HsiclustError(f"{path.name} is a vector file, which has no grid. Give like=, the scene to place it on.")
    from hsiclust.labels.vectors import read_vector

    _check_size(grid, path)
    return read_vector(path.absolute(), grid, field, as_mask)


def place_labels(layer: Layer, zero_is_class: bool = False) -> xr.DataArray:
    """Training or reference labels on their grid. What a map calls Unknown is no label."""
    if not zero_is_class and any(entry.name == ZERO for entry in layer.kept):
        raise HsiclustError(
            f"{layer.name} has a class 0 that it does not declare as no data, so 0 may be a class or mean unlabelled. "
            "Say which with --class-map (class_map= in Python): the line '0,NAME' keeps it, and '0,0' leaves it out."
        )
    return place_layer(
        replace(layer, classes=[LabelClass(0) if entry.is_unknown else entry for entry in layer.classes])
    )


def place_layer(layer: Layer) -> xr.DataArray:
    """A layer on its grid, as the DataArray that `open_labels` describes."""
    classes = layer.kept
    _check_classes(layer)
    placed = layer.place([entry.value for entry in layer.classes])
    if placed.contested:
        log.warning(
            "%s: where different classes overlap (%s), the pixels are left unlabelled.",
            layer.name,
            listing(entry for entry in classes if entry.value in placed.contested),
        )
    if not placed.labels.any():
        if placed.contested:
            cause = "every label overlaps one of another class. Remove the overlaps"
        elif placed.outside:
            cause = "its labels do not overlap the scene, but all lie outside it. Check its CRS and its extent"
        else:
            cause = "no label covers most of a pixel of the scene. Give such small labels as polygons or points"
        raise HsiclustError(f"{layer.name}: {cause}.")
    attrs = {
        "names": {entry.value: entry.name for entry in classes if entry.name},
        "colours": {entry.value: entry.colour for entry in classes if entry.colour},
        "outside": dict(placed.outside),
        "contested": dict(placed.contested),
        "numbered": layer.numbered,
        "source": layer.name,
        "files": layer.files,
    }
    attrs |= {"nodata": 0} | (layer_attrs(layer.record) if layer.record else {})
    labels = xr.DataArray(placed.labels, layer.grid.coords(), ("y", "x"), "labels", attrs)
    labels.encoding = layer_encoding(layer.record or {})
    return labels


def _check_size(grid: Grid, path: Path) -> None:
    if np.prod(grid.shape, dtype=float) > MOST_PIXELS:
        raise HsiclustError(f"{path.name} would fill over {MOST_PIXELS:,} pixels, the limit. Work on a part of it.")


def _check_classes(layer: Layer) -> None:
    parts: dict[str, list[LabelClass]] = {}
    for origin, entry in zip(layer.origins, layer.classes, strict=False):
        if entry.value:
            parts.setdefault(origin, []).append(entry)
    for first, second in combinations(parts, 2):
        check_all_named(parts[first], parts[second], first, second)
    if not layer.kept and not layer.unknown:
        raise HsiclustError(
            f"{layer.name} has no labels that overlap the scene: it holds only 0, which means unlabelled, or no data."
        )
    if len(layer.kept) > MOST_CLASSES:
        raise HsiclustError(f"{layer.name} has over {MOST_CLASSES:,} classes, the limit. Is that the right field?")
    if odd := [entry.value for entry in layer.kept if not 0 < entry.value <= MAX_LABEL]:
        raise HsiclustError(
            f"{layer.name} has class numbers outside 1 to {MAX_LABEL}: {listing(odd)}. If that is no data, "
            f"declare it so, or give --class-map a CSV file with the line '{odd[0]},0'. Such a line can also name it."
        )
