"""The georeferencing of a raster, and its form as xarray coordinates.

The coordinates are rioxarray's. They are written here because importing rioxarray adds a quarter to a small run, and
because it loses the place of a crop that is rotated or has control points.
"""

import json
import math
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any, NoReturn, Self

import numpy as np
import xarray as xr
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.rpc import RPC
from rasterio.transform import Affine

from hsiclust.errors import HsiclustError

_METRES_A_DEGREE = 111_195.0


@dataclass(frozen=True)
class Grid:
    """A raster's shape and georeferencing. Control points and RPCs stand in for a transform in unrectified files."""

    shape: tuple[int, int]
    crs: CRS | None = None
    transform: Affine = field(default_factory=Affine.identity)
    gcps: tuple[dict[str, Any], ...] = ()
    gcp_crs: CRS | None = None
    rpcs: dict[str, Any] | None = None

    @classmethod
    def of_dataset(cls, dataset: Any) -> Self:
        points, point_crs = dataset.gcps
        gcps = tuple(point.asdict() for point in points)
        rpcs = dataset.rpcs and dataset.rpcs.to_dict()
        return cls(dataset.shape, dataset.crs or None, dataset.transform, gcps, point_crs or None, rpcs)

    @property
    def georeferenced(self) -> bool:
        """Whether a transform places the pixels."""
        return self.crs is not None or not self.transform.is_identity

    def pixel_area(self) -> float | None:
        """A pixel's area in square metres on the map; for degrees, on the ground at the raster's centre."""
        if self.crs is None or not (self.crs.is_projected or self.crs.is_geographic):
            return None
        area = abs(self.transform.determinant)
        if self.crs.is_projected:
            return area * self.crs.linear_units_factor[1] ** 2
        _, latitude = self.transform @ (self.shape[1] / 2, self.shape[0] / 2)
        return area * _METRES_A_DEGREE**2 * math.cos(math.radians(latitude))

    def part(self, to_whole: Affine, shape: tuple[int, int]) -> "Grid":
        """The grid of a crop or a thinning. `to_whole` takes its columns and rows to this grid's."""
        to_part = ~to_whole
        gcps = []
        for point in self.gcps:
            column, row = to_part @ (point["col"], point["row"])
            gcps.append(point | {"col": column, "row": row})
        rpcs = self.rpcs
        if rpcs:  # these count from the centre of the first pixel
            column, row = to_part @ (rpcs["samp_off"] + 0.5, rpcs["line_off"] + 0.5)
            rpcs = rpcs | {"samp_off": column - 0.5, "samp_scale": rpcs["samp_scale"] * to_part.a}
            rpcs |= {"line_off": row - 0.5, "line_scale": rpcs["line_scale"] * to_part.e}
        unrectified = (gcps or rpcs) and not self.georeferenced
        transform = self.transform if unrectified else self.transform @ to_whole
        return replace(self, shape=shape, transform=transform, gcps=tuple(gcps), rpcs=rpcs)

    def profile(self) -> dict[str, Any]:
        """What `rasterio.open` needs to write a file on this grid."""
        profile: dict[str, Any] = {"height": self.shape[0], "width": self.shape[1]}
        if self.georeferenced:
            profile |= {"crs": self.crs, "transform": self.transform}
        elif self.gcps:
            profile |= {"crs": self.gcp_crs or CRS(), "gcps": [GroundControlPoint(**point) for point in self.gcps]}
        return profile | ({"rpcs": RPC(**self.rpcs)} if self.rpcs else {})

    def coords(self) -> xr.Coordinates:
        """This grid as xarray coordinates. What x and y cannot say is kept in the attribute "whole_grid"."""
        attrs = {"GeoTransform": " ".join(repr(float(term)) for term in self.transform.to_gdal())}
        if self.crs:
            attrs |= {"crs_wkt": self.crs.to_wkt(), "spatial_ref": self.crs.to_wkt()}
        rotated = _is_rotated(self.transform)
        axes = self._bounding_axes() if rotated else self.transform
        if rotated or self.gcps or self.rpcs:
            whole = {"axes": axes[:6], "transform": self.transform[:6], "gcps": self.gcps, "rpcs": self.rpcs}
            attrs["whole_grid"] = json.dumps(whole | {"gcp_crs": self.gcp_crs and self.gcp_crs.to_wkt()})
        rows, columns = (np.arange(length) + 0.5 for length in self.shape)
        centres = {"y": axes.f + axes.e * rows, "x": axes.c + axes.a * columns}
        index = RotatedAxis if rotated else xr.indexes.PandasIndex
        indexes = {name: index(values, name) for name, values in centres.items()}
        variables = {name: indexes[name].create_variables()[name] for name in centres}
        return xr.Coordinates(variables | {"spatial_ref": xr.Variable((), 0, attrs)}, indexes)

    def _bounding_axes(self) -> Affine:
        """For a rotated grid, x and y that span its bounding box, since rioxarray takes the bounds from them."""
        height, width = self.shape
        corners = np.array([self.transform @ (column, row) for column in (0, width) for row in (0, height)])
        a, b, _, d, e, _ = self.transform[:6]
        pixel = np.hypot([a, b], [d, e]) if b == d else np.array([a or 1e-9, e or 1e-9])  # as rioxarray measures it
        start, end = np.where(pixel > 0, [corners.min(0), corners.max(0)], [corners.max(0), corners.min(0)])
        first, last = start + pixel / 2, end - pixel / 2
        steps = (last - first) / np.maximum([width - 1, height - 1], 1)
        steps = np.where(np.abs(steps) > 1e-3 * math.hypot(a, d), steps, math.hypot(a, d))
        return Affine.translation(*(first - steps / 2).tolist()) @ Affine.scale(*steps.tolist())


class RotatedAxis(xr.indexes.PandasIndex):
    """The x or y of a rotated grid, which cannot find a pixel alone."""

    def sel(self, *arguments: Any, **options: Any) -> NoReturn:
        raise HsiclustError("The grid is rotated, so x and y do not select pixels. Use isel, or rio.reproject first.")


def grid_of(array: xr.DataArray) -> Grid:
    """The grid of an array with y and x axes, also after it has been cropped or thinned."""
    name = array.encoding.get("grid_mapping", array.attrs.get("grid_mapping", "spatial_ref"))
    attrs = array.coords[name].attrs if name in array.coords else {}
    shape, crs = (array.sizes["y"], array.sizes["x"]), _crs(array, attrs)
    stated = Affine.from_gdal(*map(float, attrs.get("GeoTransform", "0 1 0 0 0 1").split()))
    has_axes = "x" in array.coords and "y" in array.coords
    if has_axes and "whole_grid" in attrs:
        whole = json.loads(attrs["whole_grid"])
        gcp_crs = whole["gcp_crs"] and CRS.from_wkt(whole["gcp_crs"])
        grid = Grid(shape, crs, Affine(*whole["transform"]), tuple(whole["gcps"]), gcp_crs, whole["rpcs"])
        axes = Affine(*whole["axes"])
        to_whole = ~axes @ _from_axes(array, axes)
        return grid.part(Affine(*np.round(to_whole[:6], 5).tolist()), shape)
    if "gcps" in attrs and stated.is_identity:
        import_module("rioxarray")
        return Grid(shape, gcps=tuple(point.asdict() for point in array.rio.get_gcps()), gcp_crs=crs)
    if "xc" in array.coords and "yc" in array.coords:
        return Grid(shape, crs, _from_centres(array, stated))
    return Grid(shape, crs, _from_axes(array, stated) if has_axes and not _is_rotated(stated) else stated)


def _crs(array: xr.DataArray, attrs: dict[Any, Any]) -> CRS | None:
    if wkt := attrs.get("crs_wkt") or attrs.get("spatial_ref"):
        return CRS.from_wkt(wkt)
    if "grid_mapping_name" in attrs or "crs" in array.attrs:
        import_module("rioxarray")
        return array.rio.crs
    return None


def _is_rotated(transform: Affine) -> bool:
    return bool(transform.b or transform.d)


def _from_axes(array: xr.DataArray, stated: Affine) -> Affine:
    """The transform whose pixel centres are the x and y coordinates. Stated values are kept where they agree."""
    x_step, x_start = _spacing(array["x"], stated.a, stated.c)
    y_step, y_start = _spacing(array["y"], stated.e, stated.f)
    return Affine(x_step, 0, x_start, 0, y_step, y_start)


def _spacing(axis: xr.DataArray, step: float, start: float) -> tuple[float, float]:
    centres = axis.values.astype(float)
    counts = np.arange(len(centres))
    if not np.allclose(centres, centres[0] + step * counts, rtol=0, atol=1e-3 * abs(step)):
        step = (centres[-1] - centres[0]) / counts[-1]
    if not np.allclose(centres, centres[0] + step * counts, rtol=0, atol=0.25 * abs(step)):
        raise HsiclustError(f"The array's {axis.name} coordinates are not evenly spaced. Resample it to a grid.")
    if abs(centres[0] - step / 2 - start) > 1e-6 * abs(step):
        start = centres[0] - step / 2
    return float(step), float(start)


def _from_centres(array: xr.DataArray, stated: Affine) -> Affine:
    """The transform of rioxarray's rotated arrays, which hold each pixel's centre as `xc` and `yc`."""
    centres = np.array([array[name].transpose("y", "x").values for name in ("xc", "yc")])
    _, height, width = centres.shape
    first = centres[:, 0, 0]
    across = (centres[:, 0, -1] - first) / (width - 1) if width > 1 else np.array([stated.a, stated.d])
    down = (centres[:, -1, 0] - first) / (height - 1) if height > 1 else np.array([stated.b, stated.e])
    corner = first - (across + down) / 2
    return Affine(*np.column_stack([across, down, corner]).ravel().tolist())
