"""From a file or an array to the datacube."""

import hashlib
import os
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from hsiclust.cube.bands import Bands, to_nanometres
from hsiclust.cube.grid import Window, grid_of
from hsiclust.cube.lazy import unread
from hsiclust.cube.view import View
from hsiclust.errors import HsiclustError
from hsiclust.io.arrays import ArraySource, from_array
from hsiclust.io.band_lists import BandList, choose, file_named, read_wavelengths
from hsiclust.io.pairing import companions
from hsiclust.io.readers import Source, open_source
from hsiclust.io.source import check_shape
from hsiclust.io.staging import PathLike

_ALIASES = {
    "band": ("wavelength", "wavelengths", "bands", "wl", "channel"),
    "y": ("lat", "latitude", "row", "line", "downtrack", "northing"),
    "x": ("lon", "longitude", "col", "column", "sample", "crosstrack", "easting"),
}


def open_scene(
    path: PathLike,
    *,
    bands: BandList | None = None,
    exclude: BandList | None = None,
    nodata: float | None = None,
    valid_mask: PathLike | ArrayLike | None = None,
    wavelengths: PathLike | ArrayLike | None = None,
    variable: str | None = None,
) -> xr.DataArray:
    """Open an ENVI, GeoTIFF, VRT, `.mat` or `.npy` scene as a lazy float32 (band, y, x) array, with NaN for no data.

    Args:
        path: the file; for ENVI, the header or the binary.
        bands: keep only these: numbers from 1, a text such as "3,10-20" or "450-900nm", or a file with a list.
        exclude: leave these out, in the same forms.
        nodata: the stored value that means no data, in place of the file's own.
        valid_mask: a raster, polygons or an array; pixels where it is 0 or absent have no data.
        wavelengths: numbers or a table of them, in place of the file's own.
        variable: the cube's name in a `.mat` file that holds several.
    """
    import_module("rioxarray")  # brings `.rio`
    return cube_from(open_source(path, variable=variable), bands, exclude, nodata, valid_mask, wavelengths)


def as_cube(
    array: ArrayLike | xr.DataArray,
    *,
    bands: BandList | None = None,
    exclude: BandList | None = None,
    nodata: float | None = None,
    valid_mask: PathLike | ArrayLike | None = None,
    wavelengths: PathLike | ArrayLike | None = None,
) -> xr.DataArray:
    """A cube like `open_scene`'s, with its options, from a (y, x, band) array or a DataArray with named axes."""
    import_module("rioxarray")
    return cube_from(_source_of(array), bands, exclude, nodata, valid_mask, wavelengths)


def checked_cube(given: Any) -> xr.DataArray:
    """What the public functions take for a cube: one of ours as it is; any other array, or a path, opened."""
    if isinstance(given, str | os.PathLike):
        return cube_from(open_source(given))
    if isinstance(given, xr.DataArray) and given.dims == ("band", "y", "x") and "good" in given.coords:
        check_shape(given.attrs.get("source", "The cube"), given.shape)
        return given
    return cube_from(_source_of(given))


def cube_from(
    source: Source,
    bands: BandList | None = None,
    exclude: BandList | None = None,
    nodata: float | None = None,
    valid_mask: PathLike | ArrayLike | None = None,
    wavelengths: PathLike | ArrayLike | None = None,
) -> xr.DataArray:
    """The cube over a source. Its attributes name it, and list the files that no output may replace."""
    if nodata is not None:
        source = replace(source, nodata=nodata)
    known = source.bands
    if wavelengths is not None:
        centres, fwhm = read_wavelengths(wavelengths, len(known))
        known = replace(known, wavelengths=centres, fwhm=fwhm)
    given = [Path(path) for path in (valid_mask, wavelengths) if isinstance(path, str | os.PathLike)]
    files = [*source.files, *(part.absolute() for path in given for part in sorted(companions(path)))]
    stamp = _stamp(files, nodata, source.tags.get("variable"))
    files += (path.absolute() for path in map(file_named, (bands, exclude)) if path)
    good = np.ones(len(known), bool) if source.good is None else source.good
    view = View(source, Window(0, 0, *source.grid.shape))
    attrs = {"source": source.name, "files": [str(path) for path in files], "stamp": stamp, "band_count": known.total}
    coords = known.coords() | {"good": ("band", good)} | source.grid.coords()
    cube = xr.DataArray(view.variable(), coords, attrs={key: value for key, value in attrs.items() if value})
    if valid_mask is not None:
        view = replace(view, mask=_mask(valid_mask, cube))
        cube = xr.DataArray(view.variable(), coords, attrs=cube.attrs)
    if bands is None and exclude is None:
        return cube
    try:
        keep, named = (np.ones_like(good), np.zeros_like(good)) if bands is None else choose(bands, known)
        if exclude is not None:
            keep = keep & ~choose(exclude, known)[0]
        if not keep.any():
            raise HsiclustError("the band lists leave no band.")
    except HsiclustError as error:
        raise HsiclustError(f"{source.name}: {error}") from error
    return (cube.assign_coords(named=("band", named)) if named.any() else cube).isel(band=keep)


def _stamp(files: list[Path], *options: object) -> str:
    """It differs for other files, for these once they are changed, and for other options of reading them."""
    states = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files if path.is_file()]
    return hashlib.sha256(repr((states, options)).encode()).hexdigest()[:16] if states else ""


def _mask(given: PathLike | ArrayLike, cube: xr.DataArray) -> xr.Variable:
    from hsiclust.labels import open_mask

    return open_mask(given, like=cube).variable


def _source_of(given: ArrayLike | xr.DataArray) -> Source:
    if not isinstance(given, xr.DataArray):
        if isinstance(given, np.ma.MaskedArray):
            given = np.ma.filled(given.astype(np.float32), np.nan)
        return from_array(np.asarray(given))
    if "band" in given.coords and not given["band"].dims:  # one band picked with `sel`
        scalars = [name for name in ("wavelength", "fwhm", "good", "named", "source_band") if name in given.coords]
        given = given.expand_dims("band").assign_coords({name: ("band", [given[name].item()]) for name in scalars})
    names = {dim: axis for axis, aliases in _ALIASES.items() for dim in given.dims if dim in (axis, *aliases)}
    if given.ndim != 3 or len(set(names.values())) != 3:
        raise HsiclustError(f"The array has the dimensions {given.dims}. Name them band, y and x.")
    if given.dtype.kind not in "buif":
        raise HsiclustError(f"The array holds values of type {given.dtype}, where real numbers are needed.")
    spectral = next((given[name] for name in ("wavelength", "wavelengths", "wl") if name in given.coords), None)
    given = given.rename({dim: axis for dim, axis in names.items() if dim != axis}).transpose("band", "y", "x")
    check_shape("The array", given.shape)
    count, attrs = given.sizes["band"], given.attrs

    def along_bands(name: str) -> np.ndarray | None:
        return given[name].values if name in given.coords and given[name].dims == ("band",) else None

    numbers = along_bands("band")
    if numbers is None or numbers.dtype.kind not in "iu" or numbers.min() < 1 or len(set(numbers)) < count:
        numbers = np.arange(1, count + 1)
    if spectral is not None and "band" not in names:
        numbers = np.arange(1, count + 1)
    unit = attrs.get("wavelength_units") if spectral is None else spectral.attrs.get("units")
    fwhm, flags = along_bands("fwhm"), along_bands("good")
    lengths = to_nanometres(None if spectral is None else spectral.values.astype(float), fwhm, unit)
    packed = {} if unread(given) else attrs  # as rioxarray leaves a file that it has not masked and scaled
    return ArraySource(
        name=attrs.get("source", "The array"),
        files=tuple(Path(name) for name in attrs.get("files", [given.encoding.get("source")]) if name),
        dtype=given.dtype,
        grid=grid_of(given),
        bands=Bands(numbers, *lengths, along_bands("source_band"), attrs.get("band_count", count)),
        good=None if flags is None else flags.astype(bool),
        nodata=packed.get("_FillValue"),
        gains=np.broadcast_to(np.array(packed.get("scales", packed.get("scale_factor", 1)), float), count),
        offsets=np.broadcast_to(np.array(packed.get("offsets", packed.get("add_offset", 0)), float), count),
        array=given.variable,
        chunk=(max(given.chunks[1]), max(given.chunks[2])) if given.chunks else Source.chunk,
    )
