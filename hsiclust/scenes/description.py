"""What `hsiclust info` says of a scene."""

from typing import Any

import xarray as xr

from hsiclust.cube.bands import Bands
from hsiclust.cube.grid import grid_of
from hsiclust.cube.scene import Screening


def describe(cube: xr.DataArray) -> dict[str, Any]:
    """A cube's size, type, bands, grid and screening as JSON values. `left_out` gives the reason by band number."""
    screening = Screening(cube)
    grid, bands, source = grid_of(screening.cube), Bands.of(screening.cube), screening.view.source
    code = grid.crs and grid.crs.to_authority()
    return {
        "width": grid.shape[1],
        "height": grid.shape[0],
        "band_count": len(bands),
        "bands": bands.numbers.tolist(),
        "wavelengths": None if bands.wavelengths is None else bands.wavelengths.tolist(),
        "fwhm": None if bands.fwhm is None else bands.fwhm.tolist(),
        "left_out": screening.left_out,
        "dtype": source.dtype.name,
        "nodata": source.nodata,
        "crs": ":".join(code) if code else grid.crs and grid.crs.to_wkt(),
        "transform": list(grid.transform[:6]) if grid.georeferenced else None,
        "gcps": len(grid.gcps),
        "rpcs": grid.rpcs is not None,
    }
