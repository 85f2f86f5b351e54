"""Labels from a raster file, or from an array in memory."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from hsiclust.cube.grid import Grid, grid_of
from hsiclust.cube.windows import Window, tiles
from hsiclust.errors import HsiclustError
from hsiclust.io.maps import MAX_LABEL, Colour, read_attrs
from hsiclust.io.readers import open_source
from hsiclust.io.staging import TRAINING_SUFFIX
from hsiclust.io.text import read_text
from hsiclust.labels.classes import MOST_CLASSES, LabelClass, label_type, lookup_table, stated_class, zero_class
from hsiclust.labels.layer import Layer, Placed
from hsiclust.labels.legends import legend_of
from hsiclust.labels.painted import painted_classes
from hsiclust.labels.warping import Warp

log = logging.getLogger(__name__)

# Of a larger raster, such as a national map, only the part around the scene is read.
_WHOLE_PIXELS = 250_000_000
_TILE = (1024, 2048)
Reader = Callable[[Window], np.ma.MaskedArray]


@dataclass(frozen=True)
class Raster:
    """One band of class numbers. `read` gives a window's stored values, masked where there is no data."""

    name: str
    grid: Grid
    read: Reader
    nodata: float | None = None  # as declared; NaN where a mask marks it
    names: Mapping[int, str] = field(default_factory=dict)
    colours: Mapping[int, Colour] = field(default_factory=dict)
    record: Mapping[str, Any] = field(default_factory=dict)
    files: tuple[Path, ...] = ()
    numbered: bool = True
    outside: Mapping[int, int] = field(default_factory=dict)  # what labels lost when they were placed before
    contested: Mapping[int, int] = field(default_factory=dict)


def from_file(path: Path, variable: str | None) -> Raster:
    """A raster file: one band of class numbers, or a picture with a colour for each class."""
    source = open_source(path, dimensions=2, variable=variable)
    is_picture = source.shape[0] == 3 and source.dtype == np.uint8 and np.prod(source.grid.shape) <= _WHOLE_PIXELS
    if source.shape[0] != 1 and not is_picture:
        raise HsiclustError(
            f"{path.name} has {source.shape[0]} bands, but labels and maps are one band of class numbers, or a "
            "picture in flat colours. Check that this is not the scene."
        )

    def read_bands(window: Window) -> np.ma.MaskedArray:
        stored = source.read(range(source.shape[0]), window)
        holes, inside = source.holes(stored), source.inside(window)
        blank = np.zeros(window.shape, bool) if holes is None else holes.all(0)
        blank |= False if inside is None else ~inside
        return np.ma.masked_array(stored, np.broadcast_to(blank, stored.shape))

    if is_picture:
        values, colours = painted_classes(read_bands(Window(0, 0, *source.grid.shape)), path.name)
        names = {value: f"#{bytes(colour).hex()}" for value, colour in colours.items()}
        picture = replace(from_memory(values, path.name), grid=source.grid, files=source.files, nodata=0)
        return replace(picture, names=names, colours=colours, numbered=not names)

    record, own_names, own_colours = read_attrs(source.tags, path.name)
    if "training" in record and (places := path.with_name(path.name + TRAINING_SUFFIX)).is_file():
        record["training"]["labels"] = read_text(places, limit=1 << 30)
    names, colours = legend_of(source)
    return Raster(
        path.name,
        source.grid,
        lambda window: read_bands(window)[0],
        nodata=np.nan if source.fill is None and source.has_mask else source.fill,
        # Our own tag beats the sidecar, which QGIS may have written back from an older map of the same name.
        names=own_names or names,
        colours=own_colours or colours,
        record=record,
        files=source.files,
    )


def grid_of_file(path: str | PathLike[str]) -> Grid:
    """The grid of a scene or a map."""
    return open_source(path, keep_clouds=True).grid


def from_memory(labels: Any, name: str) -> Raster:
    """An array, a list of rows or a DataArray."""
    grid, attrs, encoding = None, {}, {}
    if isinstance(labels, xr.DataArray):
        attrs, encoding = labels.attrs, labels.encoding
        if {"y", "x"} <= set(labels.dims):
            labels = labels.squeeze([dim for dim in labels.dims if dim not in ("y", "x") and labels.sizes[dim] == 1])
            labels, grid = labels.transpose(..., "y", "x"), grid_of(labels)
    name = attrs.get("source", name)
    try:
        labels = labels if hasattr(labels, "dtype") else np.array(labels)
    except ValueError as error:
        raise HsiclustError(f"The rows of {name} differ in length.") from error
    if labels.ndim != 2 or not labels.size or labels.dtype.kind not in "buif":
        raise HsiclustError(
            f"Expected a file or a (y, x) array of class numbers for {name}, but got {labels.dtype} values of shape "
            f"{labels.shape}."
        )
    stored = np.ma.asarray(labels if np.ma.isMaskedArray(labels) else np.asarray(labels))
    fill = attrs.get("_FillValue", attrs.get("nodata"))

    def read(window: Window) -> np.ma.MaskedArray:
        return np.ma.masked_equal(stored[window.slices], fill) if fill else stored[window.slices]

    record, names, colours = read_attrs(attrs, name, encoding)
    nodata = np.nan if np.ma.is_masked(stored) else encoding.get("_FillValue") if fill is None else fill
    # An array that another library read from a file has all its attributes as text.
    keys = ("files", "numbered", "outside", "contested")
    earlier = {key: attrs[key] for key in keys if not isinstance(attrs.get(key, ""), str)}
    return Raster(name, grid or Grid(stored.shape), read, nodata, names, colours, record, **earlier)


def where_equal(raster: Raster, values: Sequence[int]) -> Raster:
    """1 where a raster stores one of these values, even if that is its nodata value, and elsewhere 0."""

    def read(window: Window) -> np.ma.MaskedArray:
        return np.ma.asarray(np.isin(raster.read(window).data, values))

    return Raster(raster.name, raster.grid, read, files=raster.files)


def raster_layer(raster: Raster, grid: Grid | None, as_mask: bool = False) -> Layer:
    """One pass finds the classes and what lies outside `grid`; `place` makes a second."""
    warp = Warp(raster.grid, grid or raster.grid, raster.name)

    def read(window: Window) -> np.ma.MaskedArray:
        found = raster.read(window)
        stored, blank = found.data, np.ma.getmaskarray(found)
        if stored.dtype.kind == "f":
            blank = blank | np.isnan(stored)
        if as_mask or stored.dtype == bool:
            stored = (stored != 0).view(np.uint8)
        if as_mask or raster.nodata == 0 or raster.record:
            blank = blank | (stored == 0)
        return np.ma.masked_array(stored, blank)

    present, beyond = _survey(read, warp, raster.name)
    outside = Counter(raster.outside)
    outside.update({value: max(1, round(count / warp.area_ratio)) for value, count in beyond.items()})
    stored_values = sorted({*present, *outside, *raster.contested})
    classes = [_class_of(raster, value, stored_values) for value in stored_values]

    def place(values: Sequence[int]) -> Placed:
        new = dict(zip(stored_values, values, strict=True))
        labels = np.zeros(warp.target.shape, label_type(values))
        warp.resample(lambda window: _translate(read(window), new), labels)
        return Placed(labels, _regroup(outside, new), _regroup(raster.contested, new))

    return Layer(raster.name, tuple(raster.files), warp.target, classes, place, raster.numbered, raster.record)


def _class_of(raster: Raster, value: int, values: Sequence[int]) -> LabelClass:
    name, colour = raster.names.get(value), raster.colours.get(value)
    if value == 0:  # it means unlabelled, unless something else is declared to
        return LabelClass(0) if raster.nodata is None else zero_class(values, name, colour)
    return replace(stated_class(value, name, colour), is_unknown=value == raster.record.get("unknown"))


def _survey(read: Reader, warp: Warp, name: str) -> tuple[set[int], Counter[int]]:
    """The values in a raster, and how many of its pixels of each lie beyond the target."""
    shape, present, beyond = warp.source.shape, set(), Counter[int]()
    same = warp.offset == (0, 0) and shape == warp.target.shape
    whole = same or shape[0] * shape[1] <= _WHOLE_PIXELS
    if not whole:
        log.info("%s is large, so labels far from the scene are not counted.", name)
    for window in tiles(shape, _TILE, None if whole else warp.footprint):
        stored = read(window)
        values = np.unique(_run_starts(stored.compressed()))
        if (odd := values[~np.isfinite(values) | (values != np.rint(values))]).size:
            raise HsiclustError(
                f"{name} holds values that are not whole numbers, such as {odd[0]:g}, so they are not classes. If "
                "it was resampled, do that again by nearest neighbour; if the value means no data, declare it."
            )
        present |= set(map(int, values.tolist()))
        if len(present) > MOST_CLASSES + 1:
            raise HsiclustError(
                f"{name} has over {MOST_CLASSES:,} classes, the limit. Is it a measurement, not labels?"
            )
        if not same and values.size:
            values, counts = np.unique(stored[warp.outside(window)].compressed(), return_counts=True)
            beyond.update(dict(zip(map(int, values.tolist()), counts.tolist(), strict=True)))
    return present, beyond


def _run_starts(values: NDArray[Any]) -> NDArray[Any]:
    """The first value of each run of equal ones. Labels come in long runs, so this leaves little to sort."""
    return np.append(values[:1], values[1:][values[1:] != values[:-1]])


def _translate(found: np.ma.MaskedArray, new: dict[int, int]) -> NDArray[np.unsignedinteger]:
    stored = found.filled(0)
    if stored.dtype in (np.uint8, np.uint16):
        labels = lookup_table({old: value for old, value in new.items() if 0 <= old <= MAX_LABEL})[stored]
    else:
        old = sorted({0, *new})
        table = np.array([new.get(value, 0) for value in old], label_type(new.values()))
        labels = table[np.searchsorted(np.array(old, stored.dtype), stored)]
    if new.get(0):
        labels[found.mask] = 0
    return labels


def _regroup(counts: Mapping[int, int], new: dict[int, int]) -> dict[int, int]:
    regrouped = Counter[int]()
    for old, count in counts.items():
        regrouped[new[old]] += count
    return {value: count for value, count in regrouped.items() if value}
