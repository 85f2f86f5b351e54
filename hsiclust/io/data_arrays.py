"""DataArrays that another library made, such as rioxarray."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from hsiclust.cube.bands import Bands, to_nanometres
from hsiclust.cube.grid import Grid, grid_of
from hsiclust.cube.lazy import DEFAULT_CHUNK, chunk_of
from hsiclust.cube.packing import Packing
from hsiclust.cube.sampling import spread_blocks
from hsiclust.cube.scene import files_of
from hsiclust.errors import HsiclustError
from hsiclust.io.arrays import ArraySource
from hsiclust.io.datasets import opened
from hsiclust.io.source import check_shape

_ALIASES = {
    "band": ("wavelength", "wavelengths", "bands", "wl", "channel"),
    "y": ("lat", "latitude", "row", "line", "downtrack", "northing"),
    "x": ("lon", "longitude", "col", "column", "sample", "crosstrack", "easting"),
}
_BAND_COORDS = ("wavelength", "fwhm", "good", "named", "fault", "source_band")


def from_data_array(given: xr.DataArray, nodata: float | None = None) -> xr.DataArray:
    """Our cube of an array with named axes. A fill value and a scale that are still in its attributes are applied."""
    if "band" in given.coords and not given["band"].dims:  # one band picked with `sel`
        scalars = {name: ("band", [given[name].item()]) for name in _BAND_COORDS if name in given.coords}
        given = given.expand_dims("band").assign_coords(scalars)
    spectral = next((given[name] for name in ("wavelength", "wavelengths", "wl") if name in given.coords), None)
    numbered = "band" in given.dims or spectral is None
    array = _with_our_axes(given)
    bands = _bands(array, spectral, numbered)
    gains, offsets = _scale(array, array.attrs, bands)
    if (gains != 1).any() or offsets.any():
        _check_still_stored(array)
    origin = array.encoding.get("source")
    source = ArraySource(
        name=array.attrs.get("source", "The array"),
        files=files_of(array) or ((Path(origin),) if origin else ()),
        dtype=array.dtype,
        grid=_grid(array),
        bands=bands,
        good=array["good"].values.astype(bool) if _along_bands(array, "good") is not None else None,
        nodata=array.attrs.get("_FillValue", array.attrs.get("missing_value")) if nodata is None else nodata,
        gains=gains,
        offsets=offsets,
        array=array.variable,
        block=chunk_of(array.variable) if array.chunks or origin else DEFAULT_CHUNK,
    )
    cube = source.cube()
    cube.encoding["packing"] = _packing(array, cube.encoding["packing"], bands)
    verdicts = {name: array[name].variable for name in ("named", "fault") if _along_bands(array, name) is not None}
    if "mask" in array.coords and "flag_meanings" in array["mask"].attrs:
        verdicts["mask"] = array["mask"].variable
    return cube.assign_coords(verdicts)


def _with_our_axes(given: xr.DataArray) -> xr.DataArray:
    names = {dim: axis for axis, aliases in _ALIASES.items() for dim in given.dims if dim in (axis, *aliases)}
    if given.ndim != 3 or len(set(names.values())) != 3:
        raise HsiclustError(f"The array has the dimensions {given.dims}. Name them band, y and x.")
    if given.dtype.kind not in "buif":
        raise HsiclustError(f"The array holds values of type {given.dtype}, where real numbers are needed.")
    array = given.rename({dim: axis for dim, axis in names.items() if dim != axis}).transpose("band", "y", "x")
    check_shape("The array", array.shape)
    return array


def _along_bands(array: xr.DataArray, name: str) -> np.ndarray | None:
    return array[name].values if name in array.coords and array[name].dims == ("band",) else None


def _bands(array: xr.DataArray, spectral: xr.DataArray | None, numbered: bool) -> Bands:
    count, numbers = len(array), _along_bands(array, "band") if numbered else None
    if numbers is None or numbers.dtype.kind not in "iu" or numbers.min() < 1 or len(set(numbers)) < count:
        numbers = np.arange(1, count + 1)
    centres, fwhm = None, None
    if spectral is not None:
        unit = spectral.attrs.get("units", array.attrs.get("wavelength_units"))
        centres, fwhm = to_nanometres(spectral.values.astype(float), _along_bands(array, "fwhm"), unit)
    return Bands(numbers, centres, fwhm, _along_bands(array, "source_band"), int(array.attrs.get("band_count", count)))


def _scale(array: xr.DataArray, stated: dict[Any, Any], bands: Bands) -> tuple[np.ndarray, np.ndarray]:
    """rioxarray lists a scale for each band of the file, also after the bands have been picked or reordered."""

    def by_band(listed: Any) -> np.ndarray:
        values = np.array(listed, float).ravel()
        if len(values) == 1:
            return values.repeat(len(bands))
        has_numbers = np.array_equal(_along_bands(array, "band"), bands.numbers)  # type: ignore[arg-type]
        if bands.numbers.max() > len(values) or not (has_numbers or len(values) == len(bands)):
            raise HsiclustError(
                f"The array lists {len(values)} scales, but does not say which of them its {len(bands)} bands have. "
                "Open it with mask_and_scale=True."
            )
        return values[bands.numbers - 1]

    gains = stated.get("scales", stated.get("scale_factor", 1))
    offsets = stated.get("offsets", stated.get("add_offset", 0))
    return by_band(gains), by_band(offsets)


def _check_still_stored(array: xr.DataArray) -> None:
    """Arithmetic keeps an array's attributes, so a scale in them may have been applied already."""
    stored_as = array.encoding.get("rasterio_dtype", array.encoding.get("dtype"))
    if array.dtype.kind != "f" or (stored_as is not None and np.dtype(stored_as).kind == "f"):
        return
    for window in spread_blocks((array.shape[1], array.shape[2]), 8):
        values = array.variable[:, *window.slices].values
        if (np.abs(values - np.rint(values)) > 0).any():
            raise HsiclustError(
                "The array has a scale in its attributes, but its values may have been scaled already. If so, drop "
                "the attributes (array.drop_attrs(deep=False)); if not, open the file with mask_and_scale=True."
            )


def _packing(array: xr.DataArray, applied: Packing, bands: Bands) -> Packing:
    """What the other library unpacked, it has left in the encoding."""
    encoding = array.encoding
    if "packing" in encoding:
        return encoding["packing"]
    if "dtype" not in encoding:
        return applied
    if {"scale_factor", "scales", "add_offset", "offsets"} & encoding.keys():
        gains, offsets = _scale(array, encoding, bands)
        applied = replace(applied, gains=gains, offsets=offsets)
    return replace(applied, dtype=np.dtype(encoding["dtype"]), nodata=encoding.get("_FillValue", applied.nodata))


def _grid(array: xr.DataArray) -> Grid:
    grid, origin = grid_of(array), array.encoding.get("source")
    if grid.gcps and "x" not in array.coords and origin and Path(origin).is_file():
        with opened(Path(origin).absolute()) as dataset:
            if dataset.shape != grid.shape:
                raise HsiclustError(
                    "The array was cropped, but its control points were not. Crop a cube from open_scene instead."
                )
    return grid
