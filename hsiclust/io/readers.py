"""Readers of raster files. Each gives a `Source`: what the file says of itself, and windows of its stored values."""

import os
from pathlib import Path

from hsiclust.errors import HsiclustError
from hsiclust.io.arrays import open_mat, open_npy
from hsiclust.io.envi import open_envi
from hsiclust.io.gdal import open_gdal
from hsiclust.io.header import Header
from hsiclust.io.pairing import TIFF_SUFFIXES, header_of, tiff_of
from hsiclust.io.source import Source

__all__ = ["Source", "open_source"]


def open_source(path: str | os.PathLike[str], dimensions: int = 3, variable: str | None = None) -> Source:
    """Open a raster. A `.mat` or `.npy` file must hold an array of that many `dimensions`: 3, or 2 for labels."""
    path = Path(path).expanduser()
    suffix = path.suffix.lower()
    try:
        if not path.is_file():
            raise HsiclustError(f"{path} is a folder, not a file." if path.is_dir() else f"{path} does not exist.")
        if suffix == ".mat":
            return open_mat(path, dimensions, variable)
        if variable is not None:
            raise HsiclustError(f"{path} is not a .mat file, so it has no variable '{variable}'.")
        if suffix == ".npy":
            return open_npy(path, dimensions)
        if suffix == ".hdr":
            header = Header.read(path)
            return open_gdal(tiff_of(path)) if header.describes_tiff else open_envi(header)
        if suffix not in (*TIFF_SUFFIXES, ".vrt") and (header_path := header_of(path)):
            return open_envi(Header.read(header_path), path)
        source = open_gdal(path)
        for part in source.files if suffix == ".vrt" else ():  # GDAL would pad a truncated part with zeros
            if header_path := header_of(part):
                open_envi(Header.read(header_path), part)
        return source
    except OSError as error:
        raise HsiclustError(f"Cannot read {error.filename or path}: {error.strerror or error}.") from error
