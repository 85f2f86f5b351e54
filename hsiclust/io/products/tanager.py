"""Planet's Tanager: reflectance or radiance, on a grid ("ortho") or as a swath ("basic")."""

import re

import h5py
from rasterio.crs import CRS
from rasterio.transform import Affine

from hsiclust.cube.grid import Grid
from hsiclust.errors import HsiclustError
from hsiclust.io.flags import Flag, add_flags
from hsiclust.io.hdf5 import BANDS_FIRST, LAYER, attribute, member, plain, source_of
from hsiclust.io.lookup import on_grid, swath_lookup
from hsiclust.io.products.common import bands_of
from hsiclust.io.request import Request
from hsiclust.io.source import Source

_ORTHO, _BASIC = "HDFEOS/GRIDS/HYP", "HDFEOS/SWATHS/HYP"
_FLAGS = {"beta_cloud_mask": Flag("cloud"), "beta_cirrus_mask": Flag("cirrus")}


def recognises(file: h5py.File) -> bool:
    return _ORTHO in file or _BASIC in file


def open_product(file: h5py.File, request: Request) -> Source:
    group = member(file, _ORTHO, _BASIC)
    fields = member(group, "Data Fields")
    cube = member(fields, "surface_reflectance", "toa_radiance")
    scene = source_of(cube, BANDS_FIRST)
    scene.bands = bands_of(scene, attribute(cube, "wavelengths"), cube.attrs.get("fwhm"))
    scene.nodata = -9999 if scene.nodata is None else scene.nodata
    if "good_wavelengths" in cube.attrs:
        scene.good = cube.attrs["good_wavelengths"].reshape(len(scene.bands)) != 0
    quantity = "reflectance" if "surface_reflectance" in fields else "radiance"
    scene.product = f"Tanager {'ortho' if _ORTHO in file else 'basic'} {quantity}"
    names = [name for name in _FLAGS if name in fields and not request.keep_clouds]
    layers = [source_of(fields[name], LAYER) for name in names]
    if _ORTHO in file:
        scene.grid = _grid(file, group, scene.grid.shape)
    else:
        place = member(group, "Geolocation Fields")
        lookup = swath_lookup(plain(member(place, "Longitude")), plain(member(place, "Latitude")), scene)
        scene = on_grid(scene, lookup.grid, lookup)
        layers = [on_grid(layer, lookup.grid, lookup) for layer in layers]
    add_flags(scene, [(layer, [_FLAGS[name]]) for layer, name in zip(layers, names, strict=True)])
    return scene


def _grid(file: h5py.File, group: h5py.Group, shape: tuple[int, int]) -> Grid:
    """HDF-EOS states the outer corners in a text."""
    text = plain(member(file, "HDFEOS INFORMATION/StructMetadata.0"))
    corners = [re.search(rf"{name}\s*=\s*\((.+?),(.+?)\)", text) for name in ("UpperLeftPointMtrs", "LowerRightMtrs")]
    if not all(corners):
        raise HsiclustError(f"{file.filename} is incomplete: its StructMetadata lacks the corners. Download it again.")
    left, top, right, bottom = (float(number) for corner in corners if corner for number in corner.groups())
    transform = Affine((right - left) / shape[1], 0, left, 0, (bottom - top) / shape[0], top)
    return Grid(shape, CRS.from_epsg(int(attribute(group, "epsg_code"))), transform)
