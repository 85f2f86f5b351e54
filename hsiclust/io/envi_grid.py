"""The georeferencing in an ENVI header. GDAL reads and words it; this mends what GDAL gets silently wrong."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import rasterio
from rasterio.crs import CRS
from rasterio.errors import CRSError
from rasterio.transform import Affine

from hsiclust.cube.grid import Grid
from hsiclust.errors import HsiclustError
from hsiclust.io.datasets import opened
from hsiclust.io.header import Header

GRID_KEYS = ("map info", "coordinate system string", "projection info", "geo points", "rpc info")
_MOST_POINTS = 4  # that ENVI documents for "geo points"
# The datums that GDAL knows by name. It takes any other for WGS 84.
_GDAL_DATUMS = re.compile(
    r"(?i:WGS-84|WGS-72|North America 19(27|83)|European 1950.*|Ordnance Survey of Great Britain '36|SAD-69/Brazil"
    r"|Geocentric Datum of Australia 1994|Australian Geodetic 1984|Nouvelle Triangulation Francaise IGN|GRS 80|Airy"
    r"|Australian National|Bessel 1841|Clark 1866)|.*NAD-?27.*"
)
# The EPSG codes of some others, by their letters and digits alone.
_DATUM_CODES = {
    r"d?wgs(19)?84|worldgeodeticsystem1984": 4326,
    r"d?nad(19)?83|d?northamerican(datum)?1983": 4269,
    r"d?etrs(19)?89|europeanterrestrialreferencesystem1989": 4258,
    r"d?gda(19)?94": 4283,
    r"d?gda2020|geocentricdatumofaustralia2020": 7844,
    r"d?sirgas2000": 4674,
    r"d?jgd2000": 4612,
    r"d?jgd2011": 6668,
    r"d?nzgd2000": 4167,
    r"cgcs2000|d?china2000": 4490,
    r"d?tokyo(mean)?": 4301,
}
_RPC_TERMS = (
    *("line_off", "samp_off", "lat_off", "long_off", "height_off"),
    *("line_scale", "samp_scale", "lat_scale", "long_scale", "height_scale"),
    *("line_num_coeff", "line_den_coeff", "samp_num_coeff", "samp_den_coeff"),
)


def read_grid(header: Header, shape: tuple[int, int]) -> Grid:
    keys = {key: header.get(key) for key in GRID_KEYS if header.get(key)}
    if not keys:
        return Grid(shape)
    fields = [re.sub(r"\s*=\s*", "=", field) for field in header.items("map info")]
    fields = [field.lower() if "=" in field else field for field in fields]
    by_name = fields and not _has_wkt(header)  # the CRS then comes from the names in "map info"
    if by_name and fields[0].upper().startswith("UTM"):
        fields[8:9] = [_hemisphere(header, fields)]
    if fields:
        keys["map info"] = ", ".join(fields)
    grid = replace(_as_gdal_reads(keys, header.path), shape=shape)
    if fields and (len(fields) < 7 or not np.isfinite(grid.transform[:6]).all() or grid.transform.is_degenerate):
        raise HsiclustError(f"{header.path}: 'map info' gives no usable pixel size. Mend or remove it.")
    if by_name:
        grid = replace(grid, crs=_on_its_datum(grid.crs, header, fields))
    if grid.transform.b or grid.transform.d:
        grid = replace(grid, transform=_rotated(header, fields))
    if grid.gcps and grid.gcp_crs is None:  # ENVI's geo points are latitudes and longitudes
        grid = replace(grid, gcp_crs=CRS.from_epsg(4326))
    if grid.rpcs and len(header.items("rpc info")) == 93:  # the next numbers place the file in the whole image
        *_, row, column, _ = _numbers(header, "rpc info", header.items("rpc info"))
        moved = {"line_off": grid.rpcs["line_off"] - row, "samp_off": grid.rpcs["samp_off"] - column}
        grid = replace(grid, rpcs=grid.rpcs | moved)
    return grid


def _as_gdal_reads(keys: dict[str, str], path: Path) -> Grid:
    """From a one-pixel file that holds nothing else to trip GDAL."""
    text = "ENVI\nsamples = 1\nlines = 1\nbands = 1\ndata type = 1\n"
    text += "".join(f"{key} = {{{value}}}\n" for key, value in keys.items())
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "grid.hdr").write_text(text, encoding="utf-8")
        Path(folder, "grid.img").write_bytes(bytes(2))
        with opened(Path(folder, "grid.img"), path, drivers=["ENVI"]) as stub:
            return Grid.of_dataset(stub)


def _has_wkt(header: Header) -> bool:
    try:
        with rasterio.Env():
            return bool(header.get("coordinate system string") and CRS.from_wkt(header.get("coordinate system string")))
    except CRSError:
        return False


def _numbers(header: Header, key: str, words: list[str]) -> list[float]:
    try:
        return [float(word) for word in words]
    except ValueError:
        raise HsiclustError(f"{header.path}: '{key}' has text where a number belongs. Mend or remove it.") from None


def _hemisphere(header: Header, fields: list[str]) -> str:
    """North or South, also from a latitude band. The band S lies in the north, so an S alone is ambiguous."""
    given = "".join(fields[8:9]).upper()
    if re.fullmatch(r"NORTH(ERN)?|[NP-RT-X]", given):
        return "North"
    if re.fullmatch(r"SOUTH(ERN)?|[C-HJ-M]", given):
        return "South"
    raise HsiclustError(f"{header.path}: 'map info' must give the UTM zone and then the hemisphere, North or South.")


def _on_its_datum(crs: CRS | None, header: Header, fields: list[str]) -> CRS | None:
    projection = fields[0].lower()
    if projection.startswith("arbitrary") or crs is None:
        return None
    plain = [field for field in fields if "=" not in field]
    if projection.startswith("utm"):
        datum = "".join(plain[9:10])
    elif projection.startswith("geographic"):
        datum = "".join(plain[7:8]) or "WGS-84"
    elif crs.is_projected and not projection.startswith("state plane"):
        datum = [item for item in header.items("projection info") if "=" not in item][-2]
        if not re.search("[a-zA-Z]", datum):  # only an ellipsoid is given, and GDAL keeps that
            return crs
    else:
        return crs
    if _GDAL_DATUMS.fullmatch(datum):
        return crs
    letters = re.sub(r"[\W_]", "", datum).lower()
    code = next((code for names, code in _DATUM_CODES.items() if re.fullmatch(names, letters)), None)
    if code is None:
        cause = f"the datum '{datum[:60]}' is not known" if datum else "'map info' names no datum"
        raise HsiclustError(
            f"{header.path}: {cause}, and a guess could be hundreds of metres off. Name one such as WGS-84, or add the "
            "CRS as WKT in a line 'coordinate system string = {...}'."
        )
    return _with_datum(crs, code) if crs.is_projected else CRS.from_epsg(code)


def _with_datum(crs: CRS, code: int) -> CRS:
    import pyproj

    given = pyproj.CRS(crs.to_wkt())
    moved = pyproj.crs.ProjectedCRS(
        given.coordinate_operation, cartesian_cs=given.coordinate_system, geodetic_crs=pyproj.CRS(code)
    )
    known = moved.to_epsg()
    return CRS.from_epsg(known) if known else CRS.from_wkt(moved.to_wkt())


def _rotated(header: Header, fields: list[str]) -> Affine:
    """ENVI turns the grid about its reference pixel. GDAL turns it about the corner, and skews oblong pixels."""
    angle = next(field for field in fields if field.startswith("rotation=")).removeprefix("rotation=")
    column, row, x, y, width, height, degrees = _numbers(header, "map info", [*fields[1:7], angle])
    turned = Affine.rotation(degrees) @ Affine.scale(width, -height)
    return Affine.translation(x, y) @ turned @ Affine.translation(1 - column, 1 - row)


def grid_keys(grid: Grid) -> dict[str, str]:
    """The header lines that give a grid. One that they cannot hold is refused."""
    if len(grid.gcps) > _MOST_POINTS:
        raise HsiclustError(
            f"An ENVI header holds {_MOST_POINTS} control points, and this scene has {len(grid.gcps)}. Write a .tif."
        )
    with tempfile.TemporaryDirectory() as folder, rasterio.Env(GDAL_PAM_ENABLED="NO"):
        profile = replace(grid, rpcs=None).profile() | {"height": 1, "width": 2, "count": 1, "dtype": "uint8"}
        rasterio.open(Path(folder, "grid.img"), "w", "ENVI", **profile).close()
        header = Header.read(Path(folder, "grid.hdr"))
    keys = {key: header.get(key) for key in GRID_KEYS if header.get(key)}
    if grid.rpcs:
        keys["rpc info"] = ",\n ".join(map(str, np.hstack([grid.rpcs[term] for term in _RPC_TERMS]).tolist()))
    kept = read_grid(Header(header.path, keys), grid.shape)
    same_place = (~grid.transform @ kept.transform).almost_equals(Affine.identity(), 1e-6)
    if not same_place or len(kept.gcps) != len(grid.gcps) or (grid.gcps and kept.gcp_crs != grid.gcp_crs):
        raise HsiclustError("An ENVI header cannot hold this scene's georeferencing. Write a .tif instead.")
    return keys
