"""Writing label maps with their colours and names, and other single layers."""

import colorsys
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import xarray as xr

from hsiclust.cube.grid import grid_of
from hsiclust.cube.windows import Window, tiles
from hsiclust.errors import HsiclustError
from hsiclust.io.geotiff import write_geotiff
from hsiclust.io.pairing import TIFF_SUFFIXES
from hsiclust.io.staging import TRAINING_SUFFIX, PathLike, staged

Colour = tuple[int, int, int]
MAX_LABEL = 65_535
RECORD_TAG = "HSICLUST"
_TRAINING_KEY = "training_labels"
_PALETTE = (
    "2f6db5 f08a24 3d9e48 d23c3c 8e62b8 f2d43d 35bfcf e77fbf 7d4f35 a5d977 "
    "1b2f6b ffc59a 0f5c3a 86123f c9b8e8 9a9419 a9d3f0 5c5c5c ff9a94 bdbdbd"
)
_LAYOUT = {"count": 1, "tiled": True, "compress": "deflate", "zlevel": 1}
# Each column of the attribute table, with GDAL's codes for its type and its usage.
_FIELDS = [("Value", 0, 5), ("Count", 0, 1), ("Class_name", 2, 2)] + [
    (name, 0, usage) for usage, name in enumerate(("Red", "Green", "Blue", "Alpha"), 6)
]


def default_colours(values: Iterable[int]) -> dict[int, Colour]:
    """A distinct colour for each label. It depends on the label alone, so that it is the same in every map."""
    palette = _PALETTE.split()

    def colour(index: int) -> Colour:
        if index < len(palette):
            red, green, blue = bytes.fromhex(palette[index])
        else:
            shade = colorsys.hsv_to_rgb(
                index * 0.618034 % 1, 0.35 + index * 0.7548777 % 0.6, 0.5 + index * 0.56984 % 0.5
            )
            red, green, blue = (round(255 * part) for part in shade)
        return red, green, blue

    return {int(value): colour(int(value) - 1) for value in values}


def layer_attrs(
    record: Mapping[str, Any], names: Mapping[int, str] | None = None, colours: Mapping[int, Colour] | None = None
) -> dict[str, Any]:
    """The attributes of a map's layer, in a form that NetCDF and GeoTIFF can store.

    Parameters
    ----------
    record : mapping
        What made the layer: anything that JSON can hold.
    names, colours : mapping, optional
        By label value. An array with names holds labels, so it also declares 0 as no data.

    Returns
    -------
    dict
        One JSON text under "HSICLUST", as rioxarray gives on opening a map. `read_attrs` is the reverse.

    Examples
    --------
    >>> layer_attrs({"kind": "clustering"}, {1: "Reed"})
    {'HSICLUST': '{"kind": "clustering", "names": {"1": "Reed"}}', 'nodata': 0}
    """
    described = dict(record)
    if "training" in record:  # attributes end up in files that people pass on, so these go in `layer_encoding`
        described["training"] = {key: entry for key, entry in record["training"].items() if key != "labels"}
    if names is not None:
        described["names"] = {int(value): name for value, name in names.items()}
    if colours is not None:
        described["colours"] = {int(value): [int(part) for part in colour] for value, colour in colours.items()}
    return {RECORD_TAG: json.dumps(described)} | ({} if names is None else {"nodata": 0})


def layer_encoding(record: Mapping[str, Any]) -> dict[str, str]:
    """Where a map's training labels lie, for its array's `encoding`: that follows a crop, but no library saves it."""
    places = record.get("training", {}).get("labels")
    return {_TRAINING_KEY: places} if places else {}


def read_attrs(
    attrs: Mapping[Any, Any], source: object = "The map", encoding: Mapping[Any, Any] | None = None
) -> tuple[dict[str, Any], dict[int, str], dict[int, Colour]]:
    """The record, names and colours in an array's attributes or a file's tags. Each is empty if it is not there."""
    try:
        record = dict(json.loads(attrs.get(RECORD_TAG, "{}")))
        if "training" in record:
            record["training"] = dict(record["training"])
            if encoding and _TRAINING_KEY in encoding:
                record["training"]["labels"] = encoding[_TRAINING_KEY]
        names = {int(value): str(name) for value, name in record.pop("names", {}).items()}
        colours = {int(value): (r, g, b) for value, (r, g, b) in record.pop("colours", {}).items()}
    except (AttributeError, TypeError, ValueError) as error:
        raise HsiclustError(f"{source}: its {RECORD_TAG} tag is damaged. Make the map again.") from error
    # `open_labels` gives names and colours as dicts. Read back from a file, they are text, which is of no use.
    names |= attrs["names"] if isinstance(attrs.get("names"), dict) else {}
    colours |= attrs["colours"] if isinstance(attrs.get("colours"), dict) else {}
    return record, names, colours


def write_map(labels: xr.DataArray, path: PathLike, overwrite: bool = False, inputs: Iterable[PathLike] = ()) -> None:
    """Write a (y, x) label layer as a GeoTIFF, with the names, colours and record in its attributes."""
    record, names, colours = read_attrs(labels.attrs, encoding=labels.encoding)
    with staged(path, overwrite, inputs, TIFF_SUFFIXES) as temporary:
        counts = np.zeros(MAX_LABEL + 1, np.int64)
        for _, values in _pieces(labels):
            if values.min() < 0 or values.max() > MAX_LABEL:
                raise HsiclustError(f"Cannot write {path}: labels must lie between 0 and {MAX_LABEL:,}.")
            counts += np.bincount(values.ravel(), minlength=len(counts))
        listed = sorted({*names, *np.flatnonzero(counts).tolist()} - {0})
        names = {value: names.get(value) or f"Class {value}" for value in listed}
        colours = {value: colours.get(value, default) for value, default in default_colours(listed).items()}

        def describe(out: Any) -> None:
            out.write_colormap(1, {0: (0, 0, 0, 0)} | {value: (*colour, 255) for value, colour in colours.items()})
            _tag(out, record, names, colours)  # the sidecar may get lost

        dtype = "uint8" if max(listed, default=0) < 256 else "uint16"
        write_geotiff(temporary, grid_of(labels), _pieces(labels), describe, dtype=dtype, nodata=0, **_LAYOUT)
        if places := record.get("training", {}).get("labels"):
            temporary.with_name(temporary.name + TRAINING_SUFFIX).write_text(places)
        _write_legend(temporary.with_name(f"{temporary.name}.aux.xml"), names, colours, counts)


def write_layer(layer: xr.DataArray, path: PathLike, overwrite: bool = False, inputs: Iterable[PathLike] = ()) -> None:
    """Write a (y, x) layer of measurements as a float32 GeoTIFF, with NaN for no data."""
    with staged(path, overwrite, inputs, TIFF_SUFFIXES) as temporary:
        profile = _LAYOUT | {"dtype": "float32", "nodata": np.nan, "predictor": 3}
        record = read_attrs(layer.attrs)[0]
        write_geotiff(temporary, grid_of(layer), _pieces(layer), lambda out: _tag(out, record), **profile)


def _pieces(layer: xr.DataArray) -> Iterator[tuple[Window, np.ndarray]]:
    for window in tiles((layer.shape[0], layer.shape[1]), (256, 4096)):
        yield window, layer.variable[window.slices].values[None]


def _tag(
    out: Any, record: dict[str, Any], names: dict[int, str] | None = None, colours: dict[int, Colour] | None = None
) -> None:
    out.update_tags(**{RECORD_TAG: layer_attrs(record, names, colours)[RECORD_TAG]})


def _write_legend(path: Path, names: Mapping[int, str], colours: Mapping[int, Colour], counts: np.ndarray) -> None:
    """GDAL's sidecar, with the names twice: older QGIS reads the categories, and newer the attribute table."""

    def add(parent: ElementTree.Element, tag: str, text: object = "", **attributes: str) -> ElementTree.Element:
        element = ElementTree.SubElement(parent, tag, attributes)
        element.text = re.sub("[\x00-\x1f\ud800-\udfff\ufffe\uffff]", " ", str(text))  # XML cannot hold these
        return element

    # GDAL may have begun the sidecar, with a CRS or control points that do not fit in the TIFF.
    root = ElementTree.parse(path).getroot() if path.is_file() else ElementTree.Element("PAMDataset")
    if (band := root.find("PAMRasterBand")) is None:
        band = add(root, "PAMRasterBand", band="1")
    categories = add(band, "CategoryNames")
    for value in range(max(names, default=0) + 1):
        add(categories, "Category", names.get(value, ""))
    table = add(band, "GDALRasterAttributeTable", tableType="thematic")
    for index, field in enumerate(_FIELDS):
        definition = add(table, "FieldDefn", index=str(index))
        for tag, text in zip(("Name", "Type", "Usage"), field, strict=True):
            add(definition, tag, text)
    for index, (value, name) in enumerate(names.items()):
        row = add(table, "Row", index=str(index))
        for cell in value, min(counts[value], 2**31 - 1), name, *colours[value], 255:
            add(row, "F", cell)
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, encoding="utf-8")
