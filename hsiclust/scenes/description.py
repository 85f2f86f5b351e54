"""What can be said of a scene before any method runs: its size, bands and grid, and the verdict of screening."""

from __future__ import annotations

from importlib import import_module
from typing import Any

import numpy as np
import xarray as xr

from hsiclust.cube.bands import Bands
from hsiclust.cube.grid import grid_of
from hsiclust.cube.screening import survey
from hsiclust.scenes.opening import CubeLike, to_cube
from hsiclust.scenes.steps import with_fill_mask


def describe(cube: CubeLike) -> dict[str, Any]:
    """Describe a scene, as `hsiclust info --json` does.

    Parameters
    ----------
    cube : cube or path
        The scene.

    Returns
    -------
    dict
        Its size, type, bands and grid as JSON values. "left_out" gives the fault of each unusable band, by number.

    Examples
    --------
    >>> facts = hc.describe(SAMPLE)
    >>> facts["width"], facts["band_count"], facts["dtype"]
    (145, 200, 'uint16')
    """
    surveyed = survey(to_cube(cube))
    grid, bands, packing = grid_of(surveyed.cube), Bands.of(surveyed.cube), surveyed.reader.packing
    code = grid.crs and grid.crs.to_authority()
    return {
        "product": surveyed.cube.attrs.get("product"),
        "width": grid.shape[1],
        "height": grid.shape[0],
        "band_count": len(bands),
        "bands": bands.numbers.tolist(),
        "wavelengths": None if bands.wavelengths is None else bands.wavelengths.tolist(),
        "fwhm": None if bands.fwhm is None else bands.fwhm.tolist(),
        "left_out": surveyed.left_out,
        "dtype": packing.dtype.name,
        "nodata": None if packing.nodata is None else float(packing.nodata),
        "crs": ":".join(code) if code else grid.crs and grid.crs.to_wkt(),
        "transform": list(grid.transform[:6]) if grid.georeferenced else None,
        "gcps": len(grid.gcps),
        "rpcs": grid.rpcs is not None,
    }


def screen(cube: CubeLike) -> xr.DataArray:
    """Judge a scene's bands and pixels once, so that every crop or subset of it gets the same verdict.

    Every method screens the cube that it is given, unless the cube has been screened.

    Parameters
    ----------
    cube : cube or path
        The scene.

    Returns
    -------
    xarray.DataArray
        The cube with two more coordinates. `fault` says what is wrong with each band, or is "". `mask` is 0 for a
        pixel that is neither masked nor an undeclared fill; its `flag_meanings` name the other values.

    Examples
    --------
    >>> values = hc.open_scene(SAMPLE).load()
    >>> values[2] = 0
    >>> hc.screen(values).sel(band=[2, 3])["fault"].values.tolist()
    ['', 'constant']
    """
    import_module("rioxarray")  # brings `.rio`
    surveyed = survey(to_cube(cube))
    return with_fill_mask(surveyed.cube, surveyed.reader.take(np.flatnonzero(surveyed.reader.shows_fill)))
