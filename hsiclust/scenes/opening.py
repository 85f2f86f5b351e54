"""From a file or an array to the datacube."""

from __future__ import annotations

import os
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
from hsiclust.io.source import check_shape
from hsiclust.io.staging import PathLike
from hsiclust.scenes import steps

CubeLike = xr.DataArray | np.ndarray | PathLike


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

    def open(self, given: Any) -> xr.DataArray:
        """The cube of a file or an array. Each option is a lazy step from cube to cube."""
        cube = self._whole_cube(given)
        if self.wavelengths is not None:
            cube = steps.with_wavelengths(cube, self.wavelengths, isinstance(given, np.ndarray))
        if self.valid_mask is not None:
            cube = steps.within_mask(cube, self.valid_mask)
        if self.bands is not None or self.exclude is not None:
            cube = steps.with_bands(cube, self.bands, self.exclude)
        return cube

    def _whole_cube(self, given: Any) -> xr.DataArray:
        if isinstance(given, xr.DataArray):
            if self.nodata is not None or not _is_cube(given):
                return from_data_array(given, self.nodata)
            check_shape(name_of(given), given.shape)
            return given
        if isinstance(given, str | os.PathLike):
            source = open_source(given, variable=self.variable, remote=self.remote)
        elif isinstance(given, np.ma.MaskedArray):
            source = from_array(np.ma.filled(given.astype(np.float32), np.nan))
        else:
            source = from_array(np.asarray(given))
        return (source if self.nodata is None else replace(source, nodata=self.nodata)).cube()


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
) -> xr.DataArray:
    """Open a scene. No pixel is read until it is needed.

    Parameters
    ----------
    path : path
        An ENVI header or binary, or a GeoTIFF, VRT, `.mat` or `.npy` file.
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
        The cube's name in a `.mat` file that holds several.
    remote : bool
        Let the file refer to the network, as a VRT may.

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
) -> xr.DataArray:
    """Make a cube of an array.

    Parameters
    ----------
    array : array or xarray.DataArray
        Values along (y, x, band), or with named axes in any order, as rioxarray gives them.
    bands, exclude, nodata, valid_mask, wavelengths : optional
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
    options = SceneOptions(bands=bands, exclude=exclude, nodata=nodata, valid_mask=valid_mask, wavelengths=wavelengths)
    return options.open(array)
