"""Which files belong together: an ENVI header and its binary, and the sidecars of any input."""

import os
from pathlib import Path

from hsiclust.errors import HsiclustError
from hsiclust.io.header import Header

TIFF_SUFFIXES = (".tif", ".tiff", ".gtiff")
_SHAPEFILE = (".shp", ".shx", ".dbf", ".prj", ".cpg")
_NEVER_BINARY = {*TIFF_SUFFIXES, *_SHAPEFILE} | {
    f".{suffix}"
    for suffixes in (
        "hdr sta enp ovr aux xml msk vrt qml roi tfw kml kmz shp gpkg geojson nc h5 mat npy npz zip tar",
        "jp2 j2k he5 stx png jpg jpeg bmp svg pdf html json txt csv log md py ipynb bak",
    )
    for suffix in suffixes.split()
}


def _namesakes(path: Path) -> list[Path]:
    """The files beside `path` whose names start as its does, in any case."""
    start = path.name.lower().partition(".")[0]
    return sorted(other for other in path.parent.iterdir() if other.name.lower().startswith(start) and other.is_file())


def headers_of(path: Path) -> list[Path]:
    """The headers that could describe a file, the likeliest first."""
    names = [f"{path.name}.hdr", f"{path.stem}.hdr"]
    found = [other for name in names for other in _namesakes(path) if other.name.lower() == name.lower()]
    return sorted(found, key=lambda other: other.stem not in (path.name, path.stem))


def header_of(binary: Path) -> Path | None:
    return None if binary.suffix.lower() in _NEVER_BINARY else next(iter(headers_of(binary)), None)


def binaries_of(header: Path) -> list[Path]:
    """The files that a header could describe, less those that have a header of their own."""
    stem = header.stem.lower()
    found = [
        other
        for other in _namesakes(header)
        if other.name.lower() == stem or (other.stem.lower() == stem and other.suffix.lower() not in _NEVER_BINARY)
    ]
    return [other for other in found if other.name.lower() == stem or not _has_own_header(other)]


def _has_own_header(binary: Path) -> bool:
    return any(header.stem.lower() == binary.name.lower() for header in headers_of(binary))


def image_of(header: Header) -> Path:
    """The TIFF or JPEG 2000 file that a header describes."""
    stem = header.path.stem.lower()
    for other in _namesakes(header.path):
        if other.suffix.lower() in header.image_suffixes and stem in (other.name.lower(), other.stem.lower()):
            return other
    raise HsiclustError(f"{header.path} describes a {header.get('file type')} file, but there is none beside it.")


def companions(path: Path) -> set[Path]:
    """An input, and the files beside it that are read with it."""
    if not os.path.isfile(path):  # noqa: PTH113 (pathlib raises an error for a long URL)
        return {path}
    if path.suffix.lower() == ".hdr":
        tiffs = [path.with_name(path.stem)] if Path(path.stem).suffix.lower() in TIFF_SUFFIXES else []
        return {path, *binaries_of(path), *tiffs}
    if path.suffix.lower() == ".shp":
        return {path.with_suffix(spelling) for part in _SHAPEFILE for spelling in (part, part.upper())}
    header = header_of(path)
    return {path, path.with_name(f"{path.name}.aux.xml"), *([header] if header else [])}
