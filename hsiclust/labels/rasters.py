"""Labels from a raster file, or from an array in memory."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from hsiclust.cube.grid import Grid, Window, grid_of, tiles
from hsiclust.errors import HsiclustError
from hsiclust.io.gdal import GdalSource, opened
from hsiclust.io.maps import MAX_LABEL, read_attrs
from hsiclust.io.readers import open_source
from hsiclust.io.staging import TRAINING_SUFFIX
from hsiclust.labels.classes import MOST_CLASSES, label_type, lookup_table, stated_class
from hsiclust.labels.layer import Layer, Placed
from hsiclust.labels.legends import envi_legend, gdal_legend
from hsiclust.labels.warping import Warp

log = logging.getLogger(__name__)

# Of a larger raster, such as a national map, only the part around the scene is read.
_WHOLE_PIXELS = 250_000_000
_TILE = (1024, 2048)


@dataclass(frozen=True)
class Raster:
    """`read` gives a window's stored values, with 0 for no data. `attrs` are those of a label DataArray."""

    name: str
    grid: Grid
    read: Callable[[Window], NDArray[Any]]
    attrs: Mapping[Any, Any] = field(default_factory=dict)


def from_file(path: Path, variable: str | None) -> Raster:
    if variable is not None and path.suffix.lower() != ".mat":
        raise HsiclustError(f"{path.name} is a raster, so it has no field {variable}. Leave out the field option.")
    source = open_source(path, dimensions=2, variable=variable)
    if source.shape[0] != 1:
        raise HsiclustError(
            f"{path.name} has {source.shape[0]} bands, but labels and maps are one band of class numbers. Check that "
            "this is not the scene, or a picture of the classes."
        )
    names, colours = envi_legend(source.header) if source.header else ({}, {})
    if isinstance(source, GdalSource):
        with opened(source.path, source.name) as dataset:
            own_names, own_colours = gdal_legend(dataset)
        names, colours = own_names | names, own_colours | colours

    def read(window: Window) -> NDArray[Any]:
        stored = source.read([0], window)[0]
        holes, inside = source.holes(stored), source.inside(window)
        for blank in (holes, None if inside is None else ~inside):
            if blank is not None:
                stored[blank] = 0
        return stored

    record, own_names, own_colours = read_attrs(source.tags, path.name)
    places = path.with_name(path.name + TRAINING_SUFFIX)
    if record and "training" in record and places.is_file():
        record["training"]["labels"] = places.read_text(errors="replace")
    # Our own tag beats the sidecar, which QGIS may have written back from an older map of the same name.
    attrs = {"names": own_names or names, "colours": own_colours or colours, "files": source.files, "record": record}
    return Raster(path.name, source.grid, read, attrs)


def grid_of_file(path: Path) -> Grid:
    """The grid of a scene or a map."""
    return open_source(path).grid


def from_memory(labels: Any, name: str) -> Raster:
    fill: Any = 0
    grid, attrs = None, {}
    if isinstance(labels, xr.DataArray):
        # An array that another library read from a file has all its attributes as text.
        attrs = {key: entry for key, entry in labels.attrs.items() if not isinstance(entry, str)}
        attrs |= dict(zip(("record", "names", "colours"), read_attrs(labels.attrs, name), strict=True))
        name, fill = labels.attrs.get("source", name), attrs.get("_FillValue") or 0
        if {"y", "x"} <= set(labels.dims):
            labels = labels.squeeze([dim for dim in labels.dims if dim not in ("y", "x") and labels.sizes[dim] == 1])
            labels, grid = labels.transpose(..., "y", "x"), grid_of(labels)
    try:
        labels = labels if hasattr(labels, "dtype") else np.array(labels)
    except ValueError as error:
        raise HsiclustError(f"The rows of {name} differ in length.") from error
    if labels.ndim != 2 or not labels.size or labels.dtype.kind not in "buif":
        raise HsiclustError(
            f"Expected a file or a (y, x) array of class numbers for {name}, but got {labels.dtype} values of shape "
            f"{labels.shape}."
        )
    stored = labels.filled(0) if np.ma.isMaskedArray(labels) else np.asarray(labels)

    def read(window: Window) -> NDArray[Any]:
        part = stored[window.slices]
        return np.where(part == fill, 0, part) if fill else part

    return Raster(name, grid or Grid(stored.shape), read, attrs)


def raster_layer(raster: Raster, grid: Grid | None, as_mask: bool = False) -> Layer:
    """One pass finds the classes and what lies outside `grid`; `place` makes a second."""
    warp = Warp(raster.grid, grid or raster.grid, raster.name)

    def read(window: Window) -> NDArray[Any]:
        stored = raster.read(window)
        stored = np.where(np.isnan(stored), 0, stored) if stored.dtype.kind == "f" else stored
        return (stored != 0).view(np.uint8) if as_mask or stored.dtype == bool else stored

    present, beyond = _survey(read, warp, raster.name)
    names, colours = raster.attrs.get("names", {}), raster.attrs.get("colours", {})
    # Labels that were placed before still account for what they lost then.
    outside, contested = (Counter(raster.attrs.get(key, {})) for key in ("outside", "contested"))
    outside.update({value: max(1, round(count / warp.fineness)) for value, count in beyond.items()})
    stored_values = sorted({*present, *outside, *contested})
    classes = [stated_class(value, names.get(value), colours.get(value)) for value in stored_values]

    def place(values: Sequence[int]) -> Placed:
        new = dict(zip(stored_values, values, strict=True))
        labels = np.zeros(warp.target.shape, label_type(values))
        warp.resample(lambda window: _translate(read(window), new), labels)
        return Placed(labels, _regroup(outside, new), _regroup(contested, new))

    files, numbered = tuple(raster.attrs.get("files", ())), raster.attrs.get("numbered", True)
    return Layer(raster.name, files, warp.target, classes, place, numbered, raster.attrs.get("record"))


def _survey(read: Callable[[Window], NDArray[Any]], warp: Warp, name: str) -> tuple[set[int], Counter[int]]:
    """The values in a raster, and how many of its pixels of each lie beyond the target."""
    shape, present, beyond = warp.source.shape, set(), Counter[int]()
    same = warp.offset == (0, 0) and shape == warp.target.shape
    whole = same or shape[0] * shape[1] <= _WHOLE_PIXELS
    if not whole:
        log.info("%s is large, so labels far from the scene are not counted.", name)
    for window in tiles(shape, _TILE, None if whole else warp.footprint):
        stored = read(window)
        # Labels come in runs, and the first pixel of each run shows its value.
        values = np.unique(np.append(stored[:, 0], stored[:, 1:][stored[:, 1:] != stored[:, :-1]]))
        if (odd := values[~np.isfinite(values) | (values != np.rint(values))]).size:
            raise HsiclustError(
                f"{name} holds values that are not whole numbers, such as {odd[0]:g}, so they are not classes. If "
                "it was resampled, do that again by nearest neighbour; if the value means no data, declare it."
            )
        present |= set(map(int, values.tolist())) - {0}
        if len(present) > MOST_CLASSES:
            raise HsiclustError(
                f"{name} has over {MOST_CLASSES:,} classes, the limit. Is it a measurement, not labels?"
            )
        if not same and values.any():
            values, counts = np.unique(stored[warp.outside(window) & (stored != 0)], return_counts=True)
            beyond.update(dict(zip(map(int, values.tolist()), counts.tolist(), strict=True)))
    return present, beyond


def _translate(stored: NDArray[Any], new: dict[int, int]) -> NDArray[np.unsignedinteger]:
    if stored.dtype in (np.uint8, np.uint16):
        return lookup_table({old: value for old, value in new.items() if 0 < old <= MAX_LABEL})[stored]
    old = sorted({0, *new})
    table = np.array([new.get(value, 0) for value in old], label_type(new.values()))
    return table[np.searchsorted(np.array(old, stored.dtype), stored)]


def _regroup(counts: Mapping[int, int], new: dict[int, int]) -> dict[int, int]:
    regrouped = Counter[int]()
    for old, count in counts.items():
        regrouped[new[old]] += count
    return {value: count for value, count in regrouped.items() if value}
