"""ENVI scenes: a text header and a raw binary."""

import math
from pathlib import Path

import numpy as np

from hsiclust.cube.bands import Bands
from hsiclust.errors import HsiclustError
from hsiclust.io.envi_grid import read_grid
from hsiclust.io.header import Header
from hsiclust.io.pairing import binaries_of
from hsiclust.io.raw import RawSource, strides_of
from hsiclust.io.source import check_shape, states_of

DATA_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
_INTERLEAVES = {"bsq": (0, 1, 2), "bil": (1, 0, 2), "bip": (1, 2, 0)}


def open_envi(header: Header, binary: Path | None = None) -> RawSource:
    path = header.path
    if "library" in header.get("file type").lower():
        raise HsiclustError(f"{path} is a spectral library, not a scene. Give an image.")
    count, height, width = (header.integer(key, least=1) for key in ("bands", "lines", "samples"))
    shape, dtype, axes = (count, height, width), _dtype(header), _axes(header, count)
    major, minor = frame_offsets(header, "major"), frame_offsets(header, "minor")
    strides = strides_of(shape, axes, dtype.itemsize, (sum(major), sum(minor)))
    skip = header.integer("header offset", 0)
    size = skip + shape[axes[0]] * strides[axes[0]]
    binary = binary or _binary(path, size)
    watched = states_of(binary)
    gzipped = header.integer("file compression", 0) > 0
    if not gzipped:
        _check_size(path, binary, size, shape, dtype)
    check_shape(path, shape)

    flags, origins = header.numbers("bbl", count), header.numbers("source bands", count)
    origins = None if origins is None else origins.astype(int)
    gains, offsets = header.calibration(count)
    return RawSource(
        name=str(path),
        files=(path.absolute(), binary.absolute()),
        watched=watched,
        dtype=dtype.newbyteorder("="),
        grid=read_grid(header, (height, width)),
        bands=Bands(np.arange(1, count + 1), *header.wavelengths(count), origins, count),
        good=None if flags is None else flags != 0,
        nodata=header.nodata,
        gains=gains,
        offsets=offsets,
        factor=header.factor,
        header=header,
        binary=binary.absolute(),
        stored_dtype=dtype,
        strides=strides,
        skip=skip + major[0] + minor[0],
        unpacked_size=size if gzipped else None,
    )


def frame_offsets(header: Header, kind: str) -> tuple[int, int]:
    """The extra bytes before and after each frame. A "major" frame is a step along the file's slowest axis."""
    key = f"{kind} frame offsets"
    if not any(word.strip("0") for word in header.items(key)):
        return 0, 0
    offsets = header.numbers(key, 2)
    if offsets is None or not all(offset.is_integer() and offset >= 0 for offset in offsets):
        raise HsiclustError(f"{header.path}: '{key}' must be two whole numbers of bytes.")
    return int(offsets[0]), int(offsets[1])


def _axes(header: Header, count: int) -> tuple[int, int, int]:
    interleave = header.get("interleave", "bsq" if count == 1 else "").lower()
    if interleave not in _INTERLEAVES:
        raise HsiclustError(f"{header.path}: 'interleave' must be bsq, bil or bip, not '{interleave[:20]}'.")
    return _INTERLEAVES[interleave]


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
