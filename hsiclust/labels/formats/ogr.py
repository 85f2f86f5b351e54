"""GeoPackage, Shapefile and FlatGeobuf, through GDAL."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import shapely
from numpy.typing import NDArray
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio.crs import CRS
from rasterio.errors import CRSError

from hsiclust.errors import HsiclustError
from hsiclust.io.kinds import first_bytes
from hsiclust.io.text import decode
from hsiclust.labels.classes import fold, listing
from hsiclust.labels.fields import FIELD_OPTION
from hsiclust.labels.formats.features import Features, check_count, unreadable

# GDAL picks a driver by a file's content, and some drivers follow addresses. These first bytes admit only one driver.
_FORMATS = {
    ".gpkg": ("a GeoPackage", rb"(?s)SQLite format 3\0.{52}GP(KG|1\d)"),
    ".shp": ("a Shapefile", rb"\0\0\x27\x0a"),
    ".fgb": ("FlatGeobuf", rb"(?s)fgb\x03fgb.{4}\0"),
}
_FAILURES = (DataSourceError, DataLayerError, shapely.errors.ShapelyError, CRSError, UnicodeError, OSError)


def read_ogr(path: Path, field: str | None) -> Features:
    """One layer. Where the file has several, `field` chooses it, as LAYER:FIELD or by being in only one."""
    what, signature = _FORMATS[path.suffix.lower()]
    start = first_bytes(path) or b""
    if not re.match(signature, start):
        raise unreadable(path, what, "it does not begin as one")
    is_shapefile = path.suffix.lower() == ".shp"
    # GDAL would give the features past the end of a cut file no geometry.
    if is_shapefile and path.stat().st_size < 2 * int.from_bytes(start[24:28], "big"):
        raise HsiclustError(f"{path.name} is truncated. Copy it again.")
    source = _for_gdal(path)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of heights, measures and unclosed rings, which do no harm
            layers = dict(pyogrio.list_layers(source).tolist())
            described = {name: pyogrio.read_info(source, layer=name) for name, kind in layers.items() if kind}
            layer = choose_layer(
                {name: about["fields"] for name, about in described.items() if about["features"]}, field, path.name
            )
            check_count(described[layer]["features"], path)
            about, geometries, columns = _read(path, layer=layer, force_2d=True)
            shapes = shapely.from_wkb(geometries, on_invalid="fix")
            style = _saved_style(path, layer) if "layer_styles" in layers else ""
        stated = about["crs"] and "undefined" not in about["crs"][:40].lower()
        return Features(shapes, columns, CRS.from_user_input(about["crs"]) if stated else None, layer, style)
    except _FAILURES as error:
        cause = str(error).partition("; It might help")[0].rstrip(".")
        whole = " A Shapefile needs its .shp, .shx and .dbf files together." * is_shapefile
        raise HsiclustError(f"{path.name} cannot be read as labels: {cause}.{whole}") from error


def read_dbf(path: Path) -> dict[str, NDArray[Any]]:
    """The columns of a dBASE table, such as ArcGIS keeps beside a raster."""
    try:
        if not re.match(rb"(?s)[\x02-\x05\x30\x31\x83\x8b\xf5].{11}\0\0", first_bytes(path) or b""):
            raise DataSourceError("not dBASE")
        return _read(path, read_geometry=False)[2]
    except _FAILURES as error:
        raise HsiclustError(
            f"The attribute table {path.name} cannot be read. Export it again, or remove it."
        ) from error


def choose_layer(fields: dict[str, Any], field: str | None, source: str) -> str:
    """The layer that `field` names or fits, of those whose `fields` are given."""
    if not fields:
        raise HsiclustError(f"{source} has no features. If they are being edited in a GIS, save the edits first.")
    named = [layer for layer in fields if field and field.startswith(f"{layer}:")]
    fitting = [layer for layer, names in fields.items() if not field or fold(field) in map(fold, names)]
    for layers in named, list(fields), fitting:
        if len(layers) == 1:
            return layers[0]
    described = "".join(f"\n  {layer} (fields: {listing(names)})" for layer, names in fields.items())
    raise HsiclustError(f"{source} has several layers. Give {FIELD_OPTION} one as LAYER:FIELD:{described}")


def _for_gdal(path: Path) -> str:
    """pyogrio reads a path as a URL, in which these marks mean something, unless it is in GDAL's own form."""
    path = path.absolute()
    return f"/vsisubfile/0,{path}" if re.search("[!;?#]", str(path)) else str(path)


def _read(path: Path, **options: Any) -> tuple[dict[str, Any], Any, dict[str, NDArray[Any]]]:
    """A layer's description, geometries and columns."""
    unstated = path.suffix.lower() in (".shp", ".dbf") and not _states_encoding(path)
    about, _, geometries, arrays = pyogrio.raw.read(
        _for_gdal(path), encoding="ISO-8859-1" if unstated else None, **options
    )
    columns = dict(zip(about["fields"], arrays, strict=True))
    if unstated:  # ISO-8859-1 keeps every byte, so the text can be decoded afresh
        cells = (cell for column in arrays if column.dtype == object for cell in column if isinstance(cell, str))
        texts = [text for text in dict.fromkeys([*columns, *cells]) if not text.isascii()]
        joined = "\n".join(text.replace("\n", " ") for text in texts).encode("ISO-8859-1")
        decoded = decode(joined, f"{path.name}, which has no .cpg file,").split("\n")
        right = dict(zip(texts, decoded, strict=False))
        for column in (column for column in arrays if column.dtype == object):
            column[:] = [right.get(cell, cell) for cell in column]
        columns = {right.get(name, name): column for name, column in columns.items()}
    return about, geometries, columns


def _states_encoding(path: Path) -> bool:
    """Whether a .cpg file or the table's own header names a code page. Its code 87 only means "the writer's"."""
    header = first_bytes(path.with_suffix(".dbf")) or first_bytes(path.with_suffix(".DBF")) or b""
    has_cpg = any(path.with_suffix(suffix).is_file() for suffix in (".cpg", ".CPG"))
    return has_cpg or header[29:30] not in (b"", b"\0", bytes([87]))


def _saved_style(path: Path, layer: str) -> str:
    styles = _read(path, layer="layer_styles", read_geometry=False)[2]
    if not {"f_table_name", "useAsDefault", "styleQML"} <= set(styles):
        return ""
    defaults = np.flatnonzero((styles["f_table_name"] == layer) & (styles["useAsDefault"] == 1))
    return styles["styleQML"][defaults[0]] or "" if len(defaults) else ""
