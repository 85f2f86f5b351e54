"""Class names and colours, wherever other tools keep them."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import rasterio
import rasterio.shutil
from rasterio.enums import ColorInterp

from hsiclust.errors import HsiclustError
from hsiclust.io.datasets import opened
from hsiclust.io.gdal import GdalSource
from hsiclust.io.header import Header
from hsiclust.io.source import Source
from hsiclust.io.text import decode
from hsiclust.labels.classes import Colour, fold, parse_class

Names = dict[int, str]
Colours = dict[int, Colour]
# Columns of a raster attribute table: GDAL's usage code for each, and what tools call it when they give none.
_COLUMNS = {
    "value": ("5", "value"),
    "name": ("2", r"(class_?)?names?|class|label|category|land_?cover"),
    "red": ("6", "red|r"),
    "green": ("7", "green|g"),
    "blue": ("8", "blue|b"),
}


def legend_of(source: Source) -> tuple[Names, Colours]:
    """A raster's names and colours by value. An ENVI header beats what GDAL finds."""
    names, colours = _envi_legend(source.header) if source.header else ({}, {})
    if not isinstance(source, GdalSource):
        return names, colours
    with opened(source.path, source.name) as dataset:
        own_names, own_colours = _gdal_legend(dataset)
    return own_names | names, own_colours | colours


def _envi_legend(header: Header) -> tuple[Names, Colours]:
    """From a header's `class names` and `class lookup`, both counted from value 0."""
    names, lookup = header.items("class names"), header.get("class lookup").replace(",", " ").split()
    if names and len(names) != (stated := header.integer("classes", len(names))):
        raise HsiclustError(
            f"{header.path}: 'class names' has {len(names)} entries, but 'classes' is {stated}. Give one name for each "
            "value from 0, and no commas within a name."
        )
    colours = {start // 3: _colour(lookup[start : start + 3]) for start in range(0, len(lookup), 3)}
    return dict(enumerate(names)), {value: colour for value, colour in colours.items() if colour}


def _gdal_legend(dataset: rasterio.DatasetReader) -> tuple[Names, Colours]:
    """From category names, an attribute table (GDAL's or ArcGIS's) and a colour table."""
    palette = dataset.colormap(1) if dataset.colorinterp[0] == ColorInterp.palette else {}
    colours = {value: colour[:3] for value, colour in palette.items()}
    # rasterio has no call for names or attribute tables, but a VRT copy spells out both.
    with rasterio.MemoryFile(ext=".vrt") as copy:
        rasterio.shutil.copy(dataset, copy.name, driver="VRT")
        band = ElementTree.fromstring(decode(copy.read(), f"The legend of {dataset.name}"))
    names = {value: entry.text for value, entry in enumerate(band.iterfind(".//Category")) if entry.text}
    columns = [(entry.findtext("Name", ""), entry.findtext("Usage", "")) for entry in band.iterfind(".//FieldDefn")]
    rows: Iterable[Sequence[Any]] = ([cell.text for cell in row] for row in band.iterfind(".//Row"))
    if not columns and (dbf := Path(f"{dataset.name}.vat.dbf")).is_file():
        from hsiclust.labels.formats.ogr import read_dbf

        table = read_dbf(dbf)
        columns, rows = [(name, "") for name in table], zip(*table.values(), strict=True)
    places = {role: _find(columns, *signs) for role, signs in _COLUMNS.items()}
    for number, cells in enumerate(rows):
        row = {role: cells[place] for role, place in places.items() if place is not None and place < len(cells)}
        if isinstance(value := parse_class(row.get("value", number)), int):
            if row.get("name"):
                names.setdefault(value, str(row["name"]))
            if colour := _colour([row.get(part) for part in ("red", "green", "blue")]):
                colours.setdefault(value, colour)
    return names, colours


def qgis_colours(style: str, field: str) -> dict[int | str, Colour]:
    """By class key, the colours of a QML style that categorises this field. A style that does not gives none."""
    try:
        renderer = ElementTree.fromstring(style).find("renderer-v2")
    except ElementTree.ParseError:
        return {}
    if renderer is None or renderer.get("attr") != field:
        return {}
    settings = {
        symbol.get("name"): symbol.find("layer/Option/Option[@name='color']")
        for symbol in renderer.iterfind("symbols/symbol")
    }
    colours: dict[int | str, Colour] = {}
    for category in renderer.iterfind("categories/category"):
        setting, entry = settings.get(category.get("symbol")), parse_class(category.get("value", ""))
        if setting is not None and (colour := _colour(setting.get("value", "").split(",")[:3])):
            colours[entry if isinstance(entry, int) else fold(entry)] = colour
    return colours


def _find(columns: list[tuple[str, str]], usage: str, pattern: str) -> int | None:
    by_usage = (place for place, (_, stated) in enumerate(columns) if stated == usage)
    by_name = (place for place, (name, _) in enumerate(columns) if re.fullmatch(pattern, fold(name)))
    return next(by_usage, next(by_name, None))


def _colour(parts: Sequence[Any]) -> Colour | None:
    levels = [level for part in parts if isinstance(level := parse_class(part), int) and 0 <= level <= 255]
    return (levels[0], levels[1], levels[2]) if len(levels) == 3 else None
