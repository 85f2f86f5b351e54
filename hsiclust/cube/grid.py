"""Where pixels lie: windows in pixel coordinates, and the georeferencing of a raster."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import xarray as xr
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.rpc import RPC
from rasterio.transform import Affine

from hsiclust.errors import HsiclustError


class Window(NamedTuple):
    """A rectangle of pixels."""

    top: int
    left: int
    height: int
    width: int

    @classmethod
    def between(cls, top: int, left: int, bottom: int, right: int) -> Self:
        return cls(top, left, max(bottom - top, 0), max(right - left, 0))

    @classmethod
    def around(cls, windows: Iterable["Window"]) -> Self:
        tops, lefts, bottoms, rights = zip(*((w.top, w.left, w.bottom, w.right) for w in windows), strict=True)
        return cls.between(min(tops), min(lefts), max(bottoms), max(rights))

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def moved(self, down: int, right: int) -> "Window":
        return Window(self.top + down, self.left + right, self.height, self.width)

    def within(self, outer: "Window") -> tuple[slice, slice]:
        """The slices that take this window from an array that covers `outer`."""
        return self.moved(-outer.top, -outer.left).slices

    def overlap(self, other: "Window") -> "Window":
        return Window.between(
            max(self.top, other.top),
            max(self.left, other.left),
            min(self.bottom, other.bottom),
            min(self.right, other.right),
        )

    def grown(self, halo: int, shape: tuple[int, int]) -> "Window":
        """With a halo on every side, cut at the edges of a raster of this shape."""
        wider = Window(self.top - halo, self.left - halo, self.height + 2 * halo, self.width + 2 * halo)
        return wider.overlap(Window(0, 0, *shape))


def tiles(shape: tuple[int, int], size: tuple[int, int], touching: Window | None = None) -> list[Window]:
    """The tiles of this size that cover a raster, row by row; or just those that touch a window."""
    area = touching or Window(0, 0, *shape)
    return [
        Window.between(top, left, min(top + size[0], shape[0]), min(left + size[1], shape[1]))
        for top in range(area.top - area.top % size[0], area.bottom, size[0])
        for left in range(area.left - area.left % size[1], area.right, size[1])
    ]


def paste(target: np.ndarray, window: Window, part: np.ndarray, part_window: Window) -> None:
    """Copy what `part` holds of `window` into `target`. The first two axes of both are y and x."""
    shared = window.overlap(part_window)
    target[shared.within(window)] = part[shared.within(part_window)]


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
        if self.crs.is_projected:
            return abs(self.transform.determinant) * self.crs.linear_units_factor[1] ** 2
        latitude = (self.transform @ (self.shape[1] / 2, self.shape[0] / 2))[1]
        return abs(self.transform.determinant) * 111_195.0**2 * math.cos(math.radians(latitude))

    def profile(self) -> dict[str, Any]:
        """What `rasterio.open` needs to write a file on this grid."""
        profile: dict[str, Any] = {"height": self.shape[0], "width": self.shape[1]}
        if self.georeferenced:
            profile |= {"crs": self.crs, "transform": self.transform}
        elif self.gcps:
            profile |= {"crs": self.gcp_crs or CRS(), "gcps": [GroundControlPoint(**point) for point in self.gcps]}
        return profile | ({"rpcs": RPC(**self.rpcs)} if self.rpcs else {})

    def coords(self) -> dict[str, Any]:
        """This grid as xarray coordinates in rioxarray's form, which takes half a second to import.

        Where x and y cannot be map coordinates they count pixels, so that `grid_of` can place a crop.
        """
        transform = self.transform
        attrs = {"GeoTransform": " ".join(map(repr, map(float, transform.to_gdal())))}
        if self.crs:
            attrs |= {"crs_wkt": self.crs.to_wkt(), "spatial_ref": self.crs.to_wkt()}
        y, x = (np.arange(length) + 0.5 for length in self.shape)
        if transform.b or transform.d or self.gcps or self.rpcs:
            whole = {"transform": transform[:6], "gcps": self.gcps, "rpcs": self.rpcs}
            attrs["pixel_grid"] = json.dumps(whole | {"gcp_crs": self.gcp_crs and self.gcp_crs.to_wkt()})
        if _is_upright(transform):
            y, x = transform.f + transform.e * y, transform.c + transform.a * x
        return {"y": y, "x": x, "spatial_ref": xr.Variable((), 0, attrs)}


def grid_of(array: xr.DataArray) -> Grid:
    """The grid of an array with y and x axes, also after it has been cropped or thinned."""
    name = array.encoding.get("grid_mapping", array.attrs.get("grid_mapping", "spatial_ref"))
    attrs = array.coords[name].attrs if name in array.coords else {}
    wkt = attrs.get("crs_wkt") or attrs.get("spatial_ref")
    stated = Affine.from_gdal(*map(float, attrs.get("GeoTransform", "0 1 0 0 0 1").split()))
    grid = Grid((array.sizes["y"], array.sizes["x"]), CRS.from_wkt(wkt) if wkt else None, stated)
    if "x" not in array.coords or "y" not in array.coords:
        return grid
    whole = json.loads(attrs.get("pixel_grid", "null"))
    if _is_upright(stated):
        grid = replace(grid, transform=_spanned(array, stated))
    elif whole:
        grid = replace(grid, transform=Affine(*whole["transform"]) @ _spanned(array, Affine.identity()))
    if not whole:
        return grid
    to_part, rpcs = ~grid.transform @ Affine(*whole["transform"]), whole["rpcs"]
    gcps = tuple(p | dict(zip(("col", "row"), to_part @ (p["col"], p["row"]), strict=True)) for p in whole["gcps"])
    if rpcs:  # these count from the centre of the first pixel
        column, row = to_part @ (rpcs["samp_off"] + 0.5, rpcs["line_off"] + 0.5)
        rpcs |= {"samp_off": column - 0.5, "samp_scale": rpcs["samp_scale"] * to_part.a}
        rpcs |= {"line_off": row - 0.5, "line_scale": rpcs["line_scale"] * to_part.e}
    if grid.crs is None and Affine(*whole["transform"]).is_identity:
        grid = replace(grid, transform=Affine.identity())
    return replace(grid, gcps=gcps, gcp_crs=whole["gcp_crs"] and CRS.from_wkt(whole["gcp_crs"]), rpcs=rpcs)


def _is_upright(transform: Affine) -> bool:
    return transform.b == transform.d == 0


def _spanned(array: xr.DataArray, stated: Affine) -> Affine:
    """The transform whose pixel centres are the x and y coordinates. Stated values are kept where they agree."""
    axes = []
    for name, step, start in ("x", stated.a, stated.c), ("y", stated.e, stated.f):
        centres = array[name].values.astype(float)
        steps = np.arange(len(centres))
        if not np.allclose(centres, centres[0] + step * steps, rtol=0, atol=1e-3 * abs(step)):
            step = (centres[-1] - centres[0]) / steps[-1]
        if not np.allclose(centres, centres[0] + step * steps, rtol=0, atol=0.25 * abs(step)):
            raise HsiclustError(f"The array's {name} coordinates are not evenly spaced. Resample it to a regular grid.")
        if abs(centres[0] - step / 2 - start) > 1e-6 * abs(step):
            start = centres[0] - step / 2
        axes.append((float(step), float(start)))
    return Affine(axes[0][0], 0, axes[0][1], 0, *axes[1])
