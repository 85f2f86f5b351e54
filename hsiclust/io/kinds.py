"""What a file is, so that a message can name one that we cannot use."""

import re
from pathlib import Path
from typing import NamedTuple


class Kind(NamedTuple):
    """A kind of file, and what to do with one."""

    name: str
    advice: str = ""


_UNPACK = "Unpack it, and give the file inside."
_TO_CSV = "Save the sheet as CSV."
_TO_GEOTIFF = "Convert it to GeoTIFF with gdal_translate."
_TO_GEOPACKAGE = "Export the layer as a GeoPackage."
_DOWNLOAD = "Download the file again."

# By a pattern for the first bytes.
_BINARY = {
    rb"(?s)PK\x03\x04.*(xl/|\[Content_Types\]|_rels/)": Kind("an Excel or other Office file", _TO_CSV),
    rb"(?s)PK\x03\x04.*opendocument": Kind("an OpenDocument file", _TO_CSV),
    rb"\xd0\xcf\x11\xe0": Kind("an Excel or other Office file", _TO_CSV),
    rb"PK\x03\x04": Kind("a zip archive", _UNPACK),
    rb"\x1f\x8b\x08": Kind("a gzip archive", _UNPACK),
    rb"(?s).{257}ustar[\0 ]": Kind("a tar archive", _UNPACK),
    rb"7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ": Kind("a compressed archive", _UNPACK),
    rb"%PDF-": Kind("a PDF document"),
    rb"\xff\xd8\xff": Kind("a JPEG picture", "Its compression alters the values. Give a GeoTIFF or a PNG."),
    rb"\x89PNG": Kind("a PNG picture"),
    rb"(?s)GIF8[79]a|BM....\0\0\0\0|RIFF....WEBP": Kind("a GIF, BMP or WebP picture", "Save it as PNG."),
    rb"II[*+]\0|MM\0[*+]": Kind("a TIFF file"),
    rb"\x0e\x03\x13\x01": Kind("an HDF4 file", "Convert it to GeoTIFF with QGIS or a GDAL that reads HDF4."),
    rb"\x89HDF": Kind("an HDF5 or NetCDF-4 file"),
    rb"CDF[\x01\x02\x05]": Kind("a classic NetCDF file", "Convert it with nccopy -k netCDF-4."),
    rb"MATLAB \d\.\d MAT": Kind("a MATLAB file"),
    rb"\x93NUMPY": Kind("a NumPy array"),
    rb"SQLite format 3\0": Kind("a GeoPackage or another SQLite database"),
    rb"\0\0\x27\x0a": Kind("a part of a Shapefile", "Give the .shp file."),
    rb"LASF\0": Kind("a lidar point cloud"),
    rb"PAR1\x15": Kind("a Parquet table", _TO_GEOPACKAGE),
    rb"SIMPLE  = +T|NITF\d\d\.|GRIB\0": Kind("a FITS, NITF or GRIB file", _TO_GEOTIFF),
}
_TEXT = {
    rb"\Z": Kind("empty", "Copy or download it again."),
    rb"version https://git-lfs": Kind("a Git LFS pointer", "Fetch the file itself with git lfs pull."),
    rb"(?i)\s*<(!doctype html|html)": Kind("a web page, perhaps a login page", _DOWNLOAD),
    rb"(?s).*<OGRVRTDataSource": Kind("a virtual vector layer (OGR VRT)", _TO_GEOPACKAGE),
    rb'(?s).*"esriGeometry': Kind("Esri JSON", _TO_GEOPACKAGE),
    rb'(?s).*"type"\s*:\s*"Topology"': Kind("TopoJSON", _TO_GEOPACKAGE),
    rb"(?s).*(<gml:|xmlns:gml)": Kind("a GML file", _TO_GEOPACKAGE),
}
_BY_SUFFIX = {
    ".dbf .shx .prj .cpg": Kind("a part of a Shapefile", "Give the .shp file."),
    ".roi": Kind("a binary ROI file of ENVI Classic", "Export the ROIs as ASCII, as XML or as a Shapefile."),
    ".evf": Kind("an ENVI vector file", "Export it as a Shapefile."),
    ".sli": Kind("an ENVI spectral library"),
    ".qgz .qgs .qlr .qml .aprx .mxd .lyr .lyrx": Kind("a GIS project or style", "Give the layer's own file."),
    ".gdb .tab .mif .dxf .dwg": Kind("a geodatabase, MapInfo or CAD layer", _TO_GEOPACKAGE),
    ".ecw .sid .pix .ers": Kind("an ECW, MrSID, PCI or ER Mapper image", _TO_GEOTIFF),
    ".crdownload .part": Kind("an unfinished download", _DOWNLOAD),
    ".npz": Kind("a NumPy archive, such as a saved model", "Save an array with numpy.save."),
}


def kind_of(path: Path, binary_only: bool = False) -> Kind | None:
    """What the file's suffix or its first bytes show it to be. `binary_only` passes over kinds of text."""
    for suffixes, kind in () if binary_only else _BY_SUFFIX.items():
        if path.suffix.lower() in suffixes.split():
            return kind
    start = first_bytes(path)
    patterns = _BINARY if binary_only else _BINARY | _TEXT
    return next((kind for pattern, kind in patterns.items() if start is not None and re.match(pattern, start)), None)


def first_bytes(path: Path, count: int = 2048) -> bytes | None:
    """The start of a file, or None if it cannot be read."""
    try:
        with path.open("rb") as file:
            return file.read(count)
    except OSError:
        return None


def not_a(path: Path, wanted: str, advice: str) -> str:
    """A message that a file is not what is wanted. It names what the file is, if that can be told."""
    kind = kind_of(path)
    if kind is None:
        return f"{path} is not {wanted}. {advice}"
    return f"{path} is {kind.name}, not {wanted}. {kind.advice or advice}"
