"""ENVI scenes: a text header and a raw binary."""

import math
import re
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from rasterio.crs import CRS

from hsiclust.cube.bands import Bands
from hsiclust.cube.grid import Grid
from hsiclust.errors import HsiclustError
from hsiclust.io.gdal import opened
from hsiclust.io.header import Header
from hsiclust.io.pairing import binaries_of
from hsiclust.io.raw import RawSource
from hsiclust.io.source import check_shape

DATA_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
GRID_KEYS = ("map info", "coordinate system string", "projection info", "geo points", "rpc info")
_INTERLEAVES = {"bsq": (0, 1, 2), "bil": (1, 0, 2), "bip": (1, 2, 0)}


def open_envi(header: Header, binary: Path | None = None) -> RawSource:
    path = header.path
    if "library" in header.get("file type").lower():
        raise HsiclustError(f"{path} is a spectral library, not a scene. Give an image.")
    count, height, width = (header.integer(key, least=1) for key in ("bands", "lines", "samples"))
    dtype, skip, gzipped = _dtype(header), header.integer("header offset", 0), header.integer("file compression", 0) > 0
    interleave = header.get("interleave", "bsq" if count == 1 else "").lower()
    if interleave not in _INTERLEAVES:
        raise HsiclustError(f"{path}: 'interleave' must be bsq, bil or bip, not '{interleave[:20]}'.")
    if any(word.strip("0") for key in ("major", "minor") for word in header.items(f"{key} frame offsets")):
        raise HsiclustError(f"{path} has frame offsets, which are not supported. Convert it with gdal_translate.")
    size = skip + count * height * width * dtype.itemsize
    binary = binary or _binary(path, size)
    if not gzipped:
        _check_size(path, binary, size, (count, height, width), dtype)
    check_shape(path, (count, height, width))

    factor = header.number("reflectance scale factor")
    if factor is not None and not 0 < factor < math.inf:
        raise HsiclustError(f"{path}: 'reflectance scale factor' must be above 0, not {factor:g}.")
    flags, origins = header.numbers("bbl", count), header.numbers("source bands", count)
    no_fill = header.get("data ignore value").lower() in ("none", "null", "n/a", "na")
    return RawSource(
        name=str(path),
        files=(path.absolute(), binary.absolute()),
        dtype=dtype.newbyteorder("="),
        grid=read_grid(header, (height, width)),
        bands=Bands(
            np.arange(1, count + 1),
            *header.wavelengths(count),
            origins if origins is None else origins.astype(int),
            count,
        ),
        good=None if flags is None else flags != 0,
        nodata=None if no_fill else header.number("data ignore value"),
        gains=header.numbers("data gain values", count),
        offsets=header.numbers("data offset values", count),
        factor=factor or 1.0,
        header=header,
        binary=binary.absolute(),
        stored_dtype=dtype,
        axes=_INTERLEAVES[interleave],
        skip=skip,
        gzipped=gzipped,
    )


def _dtype(header: Header) -> np.dtype:
    code, order = header.integer("data type"), header.integer("byte order", 0)
    if code not in DATA_TYPES:
        kind = "complex numbers, which are not supported" if code in (6, 9) else "not one of ENVI's"
        raise HsiclustError(f"{header.path}: data type {code} is {kind}. Give a file of integers or reals.")
    if order > 1:
        raise HsiclustError(f"{header.path}: 'byte order' must be 0 or 1, not {order}.")
    return np.dtype("<>"[order] + DATA_TYPES[code])


def _binary(header: Path, size: int) -> Path:
    found = binaries_of(header)
    found = [path for path in found if path.stat().st_size == size] or found
    if not found:
        raise HsiclustError(f"Found no binary beside {header}. It must have the same name, with any extension or none.")
    if len(found) > 1:
        names = ", ".join(path.name for path in found)
        raise HsiclustError(f"{header} could describe several files: {names}. Give the binary itself.")
    return found[0]


def _check_size(header: Path, binary: Path, size: int, shape: tuple[int, int, int], dtype: np.dtype) -> None:
    extra = binary.stat().st_size - size
    with binary.open("rb") as file:
        start = file.read(3)
        # Zeros at the end are padding, unless there are enough of them for one more line, column or band.
        if 0 <= extra < min(math.prod(shape) // max(shape) * dtype.itemsize, 1 << 20):
            file.seek(size)
            if not any(file.read()):
                return
    if start == b"\x1f\x8b\x08":
        fix = "It is compressed with gzip: unpack it, or add 'file compression = 1' to the header."
    elif extra < 0:
        fix = "The file is truncated, or the header is wrong. Copy the file again."
    else:
        fix = "Check the header's data type, samples, lines, bands and header offset."
    raise HsiclustError(f"{binary} has {size + extra:,} bytes, but {header.name} describes {size:,}. {fix}")


def read_grid(header: Header, shape: tuple[int, int]) -> Grid:
    """The georeferencing as GDAL reads it, from a one-pixel copy that holds nothing else to trip it."""
    keys = {key: header.get(key) for key in GRID_KEYS if header.get(key)}
    if not keys:
        return Grid(shape)
    if "map info" in keys:
        keys["map info"] = re.sub(r"\s*=\s*", "=", keys["map info"])
    text = "ENVI\nsamples = 1\nlines = 1\nbands = 1\ndata type = 1\n"
    text += "".join(f"{key} = {{{value}}}\n" for key, value in keys.items())
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "grid.hdr").write_text(text, encoding="utf-8")
        Path(folder, "grid.img").write_bytes(bytes(2))
        with opened(Path(folder, "grid.img"), name=header.path) as stub:
            grid = replace(Grid.of_dataset(stub), shape=shape)
    usable = len(header.items("map info")) >= 7 and np.isfinite(grid.transform[:6]).all()
    if "map info" in keys and (grid.transform.is_degenerate or not usable):
        raise HsiclustError(f"{header.path}: 'map info' gives no usable pixel size. Mend or remove it.")
    if grid.gcps and grid.gcp_crs is None:  # ENVI's geo points are latitudes and longitudes
        grid = replace(grid, gcp_crs=CRS.from_epsg(4326))
    if keys.get("map info", "").lower().startswith("arbitrary") and "coordinate system string" not in keys:
        grid = replace(grid, crs=None)
    return grid
