"""BIL, BIP and BSQ files with an ESRI header, as ArcGIS and some plant scanners write them."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from rasterio.crs import CRS
from rasterio.errors import CRSError
from rasterio.transform import Affine

from hsiclust.cube.grid import Grid
from hsiclust.errors import HsiclustError
from hsiclust.io.envi import DATA_TYPES, open_envi
from hsiclust.io.header import Header
from hsiclust.io.raw import RawSource
from hsiclust.io.text import read_text


def is_esri_header(text: str) -> bool:
    return not text.lstrip().upper().startswith("ENVI") and bool(re.search(r"(?im)^[ \t]*N(ROWS|COLS)\s+\d", text))


def open_esri(path: Path, binary: Path | None = None) -> RawSource:
    """The header is put into ENVI's terms, so that the ENVI reader checks and reads the binary."""
    text = read_text(path)
    listed = re.search(r"(?is)\bWAVELENGTHS\s(.*?)WAVELENGTHS_END", text)
    pairs = re.findall(r"(?m)^[ \t]*([A-Za-z_]+)[ \t]+(\S+)", text)
    esri = Header(path, {key.lower(): value for key, value in pairs})
    bands, columns = esri.integer("nbands", 1, least=1), esri.integer("ncols", least=1)
    layout, nodata = esri.get("layout", "bil").lower(), esri.get("nodata") or esri.get("nodata_value")
    dtype = _dtype(esri, nodata)
    row = columns * dtype.itemsize
    band_row = esri.integer("bandrowbytes", row, least=row) if layout == "bil" else row
    if layout == "bsq":
        gap = esri.integer("bandgapbytes", 0)
    else:
        gap = esri.integer("totalrowbytes", bands * band_row, least=bands * band_row) - bands * band_row
    values = {
        "lines": esri.integer("nrows", least=1),
        "samples": columns,
        "bands": bands,
        "interleave": layout,
        "data type": next(code for code, name in DATA_TYPES.items() if name == dtype.str[1:].replace("i1", "u1")),
        "byte order": int(esri.get("byteorder").upper().startswith("M")),
        "header offset": esri.integer("skipbytes", 0),
        "minor frame offsets": f"0, {band_row - row}",
        "major frame offsets": f"0, {gap}",
        "data ignore value": nodata,
        "wavelength": listed[1] if listed else "",
    }
    scene = open_envi(Header(path, {key: str(value) for key, value in values.items() if value != ""}), binary)
    if dtype == np.int8:  # which ENVI lacks
        scene = replace(scene, dtype=dtype, stored_dtype=dtype)
    grid, sidecars = _grid(esri, scene.binary, scene.grid.shape)
    return replace(scene, grid=grid, header=None, files=(*scene.files, *sidecars))


def _dtype(esri: Header, nodata: str) -> np.dtype:
    stated, bits = esri.get("pixeltype").lower(), esri.integer("nbits", 8)
    kind = {"f": "f", "s": "i", "u": "u"}.get(stated[:1], "i" if nodata.startswith("-") else "u")
    if bits == 32 and not stated:
        raise HsiclustError(f"{esri.path} gives 32 bits, but not their kind. Add PIXELTYPE FLOAT or SIGNEDINT.")
    if bits not in ((32, 64) if kind == "f" else (8, 16, 32)):
        raise HsiclustError(f"{esri.path}: NBITS {bits} is not supported. Convert the file with gdal_translate.")
    return np.dtype(f"{kind}{bits // 8}")


def _grid(esri: Header, binary: Path, shape: tuple[int, int]) -> tuple[Grid, list[Path]]:
    """From the header or a world file, which both give the centre of the first pixel, and from a .prj file."""
    prj, world = binary.with_suffix(".prj"), binary.with_name(f"{binary.stem}{binary.suffix[:2]}{binary.suffix[-1:]}w")
    sidecars = [path for path in (prj, world) if path.is_file()]
    x, y, width, height = (esri.number(key) for key in ("ulxmap", "ulymap", "xdim", "ydim"))
    try:
        crs = CRS.from_wkt(read_text(prj)) if prj in sidecars else None
        if x is not None and y is not None:
            centres = Affine(width or 1, 0, x, 0, -(height or 1), y)
        elif world in sidecars:
            a, d, b, e, c, f = map(float, read_text(world).split())
            centres = Affine(a, b, c, d, e, f)
        else:
            return Grid(shape), []
    except (CRSError, ValueError) as error:
        raise HsiclustError(
            f"The .prj or world file of {binary} cannot be read: {error}. Mend or remove it."
        ) from error
    if not np.isfinite(centres[:6]).all() or centres.is_degenerate:
        raise HsiclustError(f"{esri.path} gives no usable corner and pixel size. Mend or remove them.")
    return Grid(shape, crs, centres @ Affine.translation(-0.5, -0.5)), sidecars
