"""From a file or an array to the datacube."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from hsiclust.cube.scene import name_of
from hsiclust.errors import HsiclustError
from hsiclust.io.arrays import from_array
from hsiclust.io.band_lists import BandList
from hsiclust.io.data_arrays import from_data_array
from hsiclust.io.readers import open_source
from hsiclust.io.source import Source, check_shape
from hsiclust.io.staging import PathLike
from hsiclust.scenes import steps
from hsiclust.scenes.calibration import as_reflectance

CubeLike = xr.DataArray | np.ndarray | PathLike
_MOST_MASKED_PIXELS = 100_000_000


@dataclass(frozen=True)
class SceneOptions:
    """How to read a scene: the keywords of `open_scene`, and the commands' options of the same names."""

    bands: BandList | None = None
    exclude: BandList | None = None
    nodata: float | None = None
    valid_mask: PathLike | ArrayLike | None = None
    wavelengths: PathLike | ArrayLike | None = None
    variable: str | None = None
    remote: bool = False
    area: PathLike | Sequence[float] | None = None
    invalid_mask: PathLike | ArrayLike | Sequence[PathLike] | None = None
    mask_values: str | Sequence[int] | None = None
    keep_clouds: bool = False
    white: PathLike | None = None
    dark: PathLike | None = None

    def open(self, given: Any) -> xr.DataArray:
        """The cube of a file or an array. Each option is a lazy step from cube to cube."""
        if self.mask_values is not None and self.invalid_mask is None:
            raise HsiclustError("--mask-values names values of a quality layer. Give that with --invalid-mask.")
        cube = self._whole_cube(given)
        if self.wavelengths is not None:
            cube = steps.with_wavelengths(cube, self.wavelengths, isinstance(given, np.ndarray))
        # A mask without georeferencing fits only the whole scene, but one for a vast scene would fill the memory.
        if cube.sizes["y"] * cube.sizes["x"] > _MOST_MASKED_PIXELS:
            cube = self._masked(self._cropped(cube))
        else:
            cube = self._cropped(self._masked(cube))
        if self.bands is not None or self.exclude is not None:
            cube = steps.with_bands(cube, self.bands, self.exclude)
        return cube

    def _whole_cube(self, given: Any) -> xr.DataArray:
        if isinstance(given, xr.DataArray):
            if self.nodata is not None or not _is_cube(given):
                return self._calibrated(from_data_array(given, self.nodata), None)
            check_shape(name_of(given), given.shape)
            return self._calibrated(given, None)
        if isinstance(given, str | os.PathLike):
            source = open_source(given, variable=self.variable, remote=self.remote, keep_clouds=self.keep_clouds)
        elif isinstance(given, np.ma.MaskedArray):
            source = from_array(np.ma.filled(given.astype(np.float32), np.nan))
        else:
            source = from_array(np.asarray(given))
        return self._calibrated((source if self.nodata is None else replace(source, nodata=self.nodata)).cube(), source)

    def _calibrated(self, cube: xr.DataArray, source: Source | None) -> xr.DataArray:
        own_white, own_dark = source.references if source and source.references else (None, None)
        white, dark = self.white or own_white, self.dark or own_dark
        return as_reflectance(cube, white, dark, source.header if source else None) if white or dark else cube

    def _masked(self, cube: xr.DataArray) -> xr.DataArray:
        if self.valid_mask is not None:
            cube = steps.within_mask(cube, self.valid_mask)
        if self.invalid_mask is not None:
            cube = steps.without_invalid(cube, self.invalid_mask, self.mask_values)
        return cube

    def _cropped(self, cube: xr.DataArray) -> xr.DataArray:
        if self.area is None:
            return cube
        from hsiclust.scenes.area import within_area  # it imports shapely, which most runs do not need

        return within_area(cube, self.area)


def _is_cube(array: xr.DataArray) -> bool:
    """Whether an array is one of ours, or was computed from one."""
    has_fill = not np.isnan(array.attrs.get("_FillValue", np.nan))
    return array.dims == ("band", "y", "x") and "good" in array.coords and array.dtype.kind == "f" and not has_fill


def to_cube(given: CubeLike) -> xr.DataArray:
    """What the public functions make of their first argument."""
    return SceneOptions().open(given)


def open_scene(
    path: PathLike,
    *,
    bands: BandList | None = None,
    exclude: BandList | None = None,
    nodata: float | None = None,
    valid_mask: PathLike | ArrayLike | None = None,
    wavelengths: PathLike | ArrayLike | None = None,
    variable: str | None = None,
    remote: bool = False,
    area: PathLike | Sequence[float] | None = None,
    invalid_mask: PathLike | ArrayLike | Sequence[PathLike] | None = None,
    mask_values: str | Sequence[int] | None = None,
    keep_clouds: bool = False,
    white: PathLike | None = None,
    dark: PathLike | None = None,
) -> xr.DataArray:
    """Open a scene. No pixel is read until it is needed.

    Parameters
    ----------
    path : path or URL
        A sensor's product as it was downloaded; an ENVI, GeoTIFF, VRT, NetCDF, Zarr, `.mat` or `.npy` scene; one of
        these in a zip archive; or a GeoTIFF at an https or s3 address.
    bands, exclude : band list, optional
        Keep only these bands, or leave these out: numbers from 1, a text such as "3,10-20" or "450-900nm", or a file
        with a list.
    nodata : float, optional
        The stored value that means no data, in place of the file's own.
    valid_mask : path or array, optional
        A raster, polygons or an array. Pixels where it is 0 or absent are left out.
    wavelengths : path or array, optional
        Numbers or a table of them, in place of the file's own.
    variable : str, optional
        The cube's name in a MATLAB, NetCDF or Zarr file that holds several.
    remote : bool
        Let the file refer to the network, as a VRT or a STAC item may.
    area : four numbers or path, optional
        Crop to (west, south, east, north) in the scene's CRS, or to the features of a vector file.
    invalid_mask : path, array or list of them, optional
        Leave out the pixels in these polygons, or where this raster is not 0.
    mask_values : list of int or str, optional
        Leave out only where `invalid_mask` has one of these values, such as "3,8-10".
    keep_clouds : bool
        Ignore a product's own flags for cloud, cirrus and shadow.
    white, dark : path, optional
        A camera's reference frames, which turn its counts into reflectance.

    Returns
    -------
    xarray.DataArray
        Float32 values along (band, y, x), with NaN for no data.

    Examples
    --------
    >>> hc.open_scene(SAMPLE, bands="450-900nm").shape
    (48, 145, 145)
    """
    import_module("rioxarray")  # brings `.rio`
    options = SceneOptions(
        bands=bands,
        exclude=exclude,
        nodata=nodata,
        valid_mask=valid_mask,
        wavelengths=wavelengths,
        variable=variable,
        remote=remote,
        area=area,
        invalid_mask=invalid_mask,
        mask_values=mask_values,
        keep_clouds=keep_clouds,
        white=white,
        dark=dark,
    )
    return options.open(path)


def as_cube(
    array: ArrayLike | xr.DataArray,
    *,
    bands: BandList | None = None,
    exclude: BandList | None = None,
    nodata: float | None = None,
    valid_mask: PathLike | ArrayLike | None = None,
    wavelengths: PathLike | ArrayLike | None = None,
    area: PathLike | Sequence[float] | None = None,
    invalid_mask: PathLike | ArrayLike | Sequence[PathLike] | None = None,
    mask_values: str | Sequence[int] | None = None,
    white: PathLike | None = None,
    dark: PathLike | None = None,
) -> xr.DataArray:
    """Make a cube of an array.

    Parameters
    ----------
    array : array or xarray.DataArray
        Values along (y, x, band), or with named axes in any order, as rioxarray gives them.
    bands, exclude, nodata, valid_mask, wavelengths, area, invalid_mask, mask_values, white, dark : optional
        As for `open_scene`.

    Returns
    -------
    xarray.DataArray
        Float32 values along (band, y, x), with NaN for no data.

    Examples
    --------
    >>> hc.as_cube(np.ones((4, 5, 3)), wavelengths=[450, 550, 650]).shape
    (3, 4, 5)
    """
    if isinstance(array, xr.Dataset):
        raise HsiclustError(f"Give one variable of the dataset: {', '.join(map(str, array.data_vars))}.")
    import_module("rioxarray")
    options = SceneOptions(
        bands=bands,
        exclude=exclude,
        nodata=nodata,
        valid_mask=valid_mask,
        wavelengths=wavelengths,
        area=area,
        invalid_mask=invalid_mask,
        mask_values=mask_values,
        white=white,
        dark=dark,
    )
    return options.open(array)
