"""Files of points, lines and polygons: a module a format, each giving `Features`.

No file can make us open a network address. Text formats are parsed here, and links in them are not followed. GDAL
reads only files whose first bytes show them to be a GeoPackage, a Shapefile or FlatGeobuf.
"""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hsiclust.labels.formats.features import Features

# By suffix, the module and function that read it. They are imported on use, as most runs need none.
_READERS = {
    ".gpkg": ("ogr", "read_ogr"),
    ".shp": ("ogr", "read_ogr"),
    ".fgb": ("ogr", "read_ogr"),
    ".geojson": ("geojson", "read_geojson"),
    ".json": ("geojson", "read_geojson"),
    ".kml": ("kml", "read_kml"),
    ".gpx": ("gpx", "read_gpx"),
    ".xml": ("envi_roi", "read_roi_xml"),
    ".csv": ("points", "read_points"),
    ".tsv": ("points", "read_points"),
    ".txt": ("points", "read_points"),
}
VECTOR_SUFFIXES = (*_READERS, ".zip", ".kmz")


def reader_for(suffix: str) -> "Callable[[Path, str | None], Features] | None":
    """The function that reads files of this suffix, given the user's choice of field."""
    if suffix.lower() not in _READERS:
        return None
    module, function = _READERS[suffix.lower()]
    return getattr(import_module(f"{__name__}.{module}"), function)
