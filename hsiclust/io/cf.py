"""Cubes that follow the CF conventions, as xarray writes them to NetCDF and Zarr."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr
from rasterio.crs import CRS
from rasterio.transform import Affine

from hsiclust.cube.bands import Bands, to_nanometres, unit_in_nm
from hsiclust.cube.grid import Grid, grid_of
from hsiclust.errors import HsiclustError
from hsiclust.io.lookup import on_grid, swath_lookup
from hsiclust.io.rearranged import FlippedSource
from hsiclust.io.request import Request
from hsiclust.io.source import Source, facts_of

Axes = tuple[int | None, int, int]  # an array's axes for band, y and x; None for an array of one band
_NAMES = {
    "y": r"y|lat|latitude|northing|rows?|lines?|downtrack|height|number_of_lines",
    "x": r"x|lon|longitude|easting|cols?|columns?|samples?|crosstrack|width|pixels_per_line",
    "wavelength": r"wavelengths?|wl|wvl|lambda|cent(er|re|ral)_wavelength|radiation_wavelength",
    "band": r"bands?|channels?|spectral",
}


@dataclass(frozen=True)
class Variable:
    """An array in a file, as it is stored."""

    dims: tuple[str, ...]  # "" where the file does not name one
    shape: tuple[int, ...]
    attrs: dict[str, Any]
    values: Callable[[], np.ndarray]
    source: Callable[[Axes], Source]  # with the fill value, scale and offset, but no grid or wavelengths


def open_cf(variables: Mapping[str, Variable], request: Request) -> Source:
    """The one cube among a file's variables, or the one that is asked for."""
    name = _choose(variables, request)
    cube = variables[name]
    axes = _axes(variables, name, request)
    scene = cube.source(axes)
    scene.tags = {key: text for key, text in cube.attrs.items() if isinstance(text, str)} | {"variable": name}
    if axes[0] is not None:
        _describe_bands(scene, variables, cube.dims[axes[0]])
    rows, columns = cube.dims[axes[1]], cube.dims[axes[2]]
    scene.grid = _grid(variables, cube, rows, columns, scene.grid.shape)
    if not (scene.grid.crs or scene.grid.gcps):
        angles = [_find(variables, pattern, (rows, columns)) for pattern in ("lon|longitude", "lat|latitude")]
        if angles[0] and angles[1]:
            lookup = swath_lookup(_unpacked(angles[0]), _unpacked(angles[1]), scene)
            return on_grid(scene, lookup.grid, lookup)
    elif scene.grid.crs and scene.grid.transform.is_rectilinear and scene.grid.transform.e > 0:  # south is up
        flip = Affine(1, 0, 0, 0, -1, scene.grid.shape[0])
        grid = replace(scene.grid, transform=scene.grid.transform @ flip)
        return FlippedSource(original=scene, **facts_of(scene, grid=grid))
    return scene


def _choose(variables: Mapping[str, Variable], request: Request) -> str:
    if request.variable in variables:
        return str(request.variable)
    coordinates = {word for own in variables.values() for word in str(own.attrs.get("coordinates", "")).split()}
    arrays = {name: own for name, own in variables.items() if len(own.shape) > 1 and name not in coordinates}
    fitting = [name for name, own in arrays.items() if sum(length > 1 for length in own.shape) == request.dimensions]
    fitting = fitting or [name for name, own in arrays.items() if len(own.shape) == 3 and 1 in own.shape]
    if len(fitting) == 1 and request.variable is None:
        return fitting[0]
    held = ", ".join(f"{name} {own.shape}" for name, own in list(arrays.items())[:20]) or "no images"
    if request.variable or not fitting:
        wanted = (
            f"variable '{request.variable}'" if request.variable else f"variable of {request.dimensions} dimensions"
        )
        raise HsiclustError(f"{request.path} is no product that we know, and has no {wanted}. It holds {held}.")
    option = "--variable" if request.dimensions == 3 else "the field option"
    raise HsiclustError(f"{request.path} has several variables that could be meant: {held}. Name one with {option}.")


def _axes(variables: Mapping[str, Variable], name: str, request: Request) -> Axes:
    """By the dimensions' names, or else by the one axis that is as long as the list of wavelengths."""
    cube = variables[name]

    def axis_called(*kinds: str) -> int | None:
        for axis, dim in enumerate(cube.dims):
            stated = str(variables[dim].attrs.get("axis", "")).lower() if dim in variables else ""
            if any(re.fullmatch(_NAMES[kind], dim.lower()) or stated == kind for kind in kinds):
                return axis
        return None

    band, y, x = axis_called("wavelength", "band"), axis_called("y"), axis_called("x")
    others = [axis for axis, length in enumerate(cube.shape) if length > 1 and axis not in (band, y, x)]
    if y is not None and x is not None and len(others) <= (band is None):
        return others[0] if others else band, y, x
    long = [axis for axis, length in enumerate(cube.shape) if length > 1]
    if band is None and len(long) == 3 and (listed := _find(variables, _NAMES["wavelength"])):
        matching = [axis for axis in long if cube.shape[axis] == np.prod(listed.shape)]
        band = matching[0] if len(matching) == 1 else None
    if len(spatial := [axis for axis in long if axis != band]) == 2:
        return band, spatial[0], spatial[1]
    raise HsiclustError(
        f"{request.path}: it is unclear which axes of {name} {cube.shape} are the bands, rows and columns. Save one "
        "cube with the dimensions band, y and x."
    )


def _find(variables: Mapping[str, Variable], pattern: str, dims: tuple[str, ...] | None = None) -> Variable | None:
    """The variable with such a name, in any group, and along these dimensions."""
    for name, variable in variables.items():
        if re.fullmatch(pattern, name.rpartition("/")[2].lower()) and dims in (None, variable.dims):
            return variable
    return None


def _unpacked(variable: Variable) -> np.ndarray:
    values = variable.values()
    values = values.astype(str).astype(float) if values.ndim == 1 and values.dtype.kind == "f" else values
    return values * variable.attrs.get("scale_factor", 1.0) + variable.attrs.get("add_offset", 0.0)


def _describe_bands(scene: Source, variables: Mapping[str, Variable], dim: str) -> None:
    count = len(scene.bands)
    along = {name: own for name, own in variables.items() if own.shape == (count,) and own.dims[0] in (dim, "")}

    def listed(pattern: str) -> np.ndarray | None:
        found = _find(along, pattern)
        return _unpacked(found) if found and found.values().dtype.kind in "buif" else None

    spectral = _find(along, _NAMES["wavelength"])
    pattern = _NAMES["wavelength"]
    if spectral is None and dim in along and unit_in_nm(str(along[dim].attrs.get("units", ""))):
        spectral, pattern = along[dim], re.escape(dim.lower())
    unit = str(spectral.attrs.get("units", "")) if spectral else None
    centres, fwhm = to_nanometres(listed(pattern), listed("fwhm"), unit)
    origins, flags = listed("source_band"), listed("good|good_wavelengths?|bbl")
    numbers = listed("band")
    if origins is None and numbers is not None and numbers.min() >= 1 and (numbers % 1 == 0).all() and centres is None:
        origins = numbers if (numbers != scene.bands.numbers).any() else None
    scene.bands = Bands(scene.bands.numbers, centres, fwhm, None if origins is None else origins.astype(int), count)
    scene.good = None if flags is None else flags != 0


def _grid(variables: Mapping[str, Variable], cube: Variable, rows: str, columns: str, shape: tuple[int, int]) -> Grid:
    mapping = variables.get(str(cube.attrs.get("grid_mapping", "spatial_ref")).partition(":")[0]) or variables.get(
        "crs"
    )
    coords: dict[str, Any] = {"spatial_ref": xr.Variable((), 0, mapping.attrs if mapping else {})}
    if rows in variables and columns in variables:
        for axis, dim in ("y", rows), ("x", columns):
            coords[axis] = _unpacked(variables[dim]) * (1000 if variables[dim].attrs.get("units") == "km" else 1)
    grid = grid_of(xr.DataArray(np.broadcast_to(np.uint8(0), shape), coords, ("y", "x")))
    if grid.crs or grid.gcps or grid.rpcs or "x" not in coords:
        return grid
    if columns.lower().startswith("lon") or str(variables[columns].attrs.get("units")).startswith("degree"):
        return replace(grid, crs=CRS.from_epsg(4326))
    is_counting = grid.transform.almost_equals(Affine.translation(-0.5, -0.5))  # 0, 1, 2 and so on
    return Grid(shape) if is_counting else grid
