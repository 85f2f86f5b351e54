"""The table of readers. Each gives a `Source`, whose `cube()` is the lazy array that analysis sees."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hsiclust.errors import HsiclustError
from hsiclust.io.arrays import open_mat, open_npy
from hsiclust.io.envi import open_envi
from hsiclust.io.gdal import open_gdal
from hsiclust.io.header import Header
from hsiclust.io.pairing import header_of, tiff_of
from hsiclust.io.source import Source


@dataclass(frozen=True)
class Request:
    """A file to open, and how."""

    path: Path
    dimensions: int = 3  # of the array that a file of bare arrays must hold: 3, or 2 for labels
    variable: str | None = None
    remote: bool = False  # whether the file may refer to the network


class Reader(NamedTuple):
    takes: Callable[[Path], bool]
    open: Callable[[Request], Source]
    has_variables: bool = False


def _ending_in(*suffixes: str) -> Callable[[Path], bool]:
    return lambda path: path.suffix.lower() in suffixes


def _open_header(request: Request) -> Source:
    header = Header.read(request.path)
    return open_gdal(tiff_of(request.path), request.remote) if header.describes_tiff else open_envi(header)


def _open_binary(request: Request) -> Source:
    return open_envi(Header.read(header_of(request.path) or request.path), request.path)


def _refuse_container(request: Request) -> Source:
    raise HsiclustError(f"{request.path}: NetCDF and HDF are not supported. Convert the scene to ENVI or GeoTIFF.")


def _refuse_catalogue(request: Request) -> Source:
    raise HsiclustError(
        f"{request.path} is JSON, not a scene. If it is a STAC item, its assets are on the network: download the image."
    )


READERS = {  # the first that takes a file opens it
    "MATLAB": Reader(_ending_in(".mat"), lambda own: open_mat(own.path, own.dimensions, own.variable), True),
    "NumPy": Reader(_ending_in(".npy"), lambda own: open_npy(own.path, own.dimensions)),
    "ENVI header": Reader(_ending_in(".hdr"), _open_header),
    "ENVI binary": Reader(lambda path: header_of(path) is not None, _open_binary),
    "NetCDF or HDF": Reader(_ending_in(".nc", ".nc4", ".h5", ".he5", ".hdf", ".hdf5"), _refuse_container),
    "STAC": Reader(_ending_in(".json"), _refuse_catalogue),
    "GDAL": Reader(lambda path: True, lambda own: open_gdal(own.path, own.remote)),
}


def open_source(
    path: str | os.PathLike[str], dimensions: int = 3, variable: str | None = None, remote: bool = False
) -> Source:
    """Open a raster with the reader for its format. The arguments are those of `Request`."""
    path = Path(path).expanduser()
    try:
        if not path.is_file():
            raise HsiclustError(f"{path} is a folder, not a file." if path.is_dir() else f"{path} does not exist.")
        reader = next(reader for reader in READERS.values() if reader.takes(path))
        if variable is not None and not reader.has_variables:
            raise HsiclustError(f"{path} is not a .mat file, so it has no variable '{variable}'.")
        return reader.open(Request(path, dimensions, variable, remote))
    except OSError as error:
        raise HsiclustError(f"Cannot read {error.filename or path}: {error.strerror or error}.") from error
