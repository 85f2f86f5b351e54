"""AVIRIS-3, AVIRIS-5 and AVIRIS-NG in NetCDF: L2A reflectance on a grid, and L1B radiance with a lookup table."""

import h5py
from rasterio.crs import CRS
from rasterio.transform import Affine

from hsiclust.cube.grid import Grid
from hsiclust.io.hdf5 import BANDS_FIRST, LAYER, attribute, member, plain, source_of
from hsiclust.io.lookup import StoredLookup, on_grid
from hsiclust.io.products.common import bands_of, outside
from hsiclust.io.request import Request
from hsiclust.io.source import Source

_LEVELS = {"reflectance": "L2A", "radiance": "L1B"}
_SENSORS = {284: "AVIRIS-3", 424: "AVIRIS-5", 425: "AVIRIS-NG"}  # by their band counts


def recognises(file: h5py.File) -> bool:
    return any(isinstance(file.get(name), h5py.Group) for name in _LEVELS)


def open_product(file: h5py.File, request: Request) -> Source:
    quantity = next(name for name in _LEVELS if name in file)
    group = file[quantity]
    scene = source_of(member(group, quantity), BANDS_FIRST)
    scene.bands = bands_of(scene, plain(member(group, "wavelength")), plain(group.get("fwhm")))
    scene.product = f"{_SENSORS.get(len(scene.bands), 'AVIRIS')} {_LEVELS[quantity]}"
    if quantity == "reflectance":
        scene.good = outside(scene.bands)

    system = member(file, "transverse_mercator", "projection")
    crs = CRS.from_wkt(attribute(system, "crs_wkt" if "crs_wkt" in system.attrs else "spatial_ref"))
    transform = Affine.from_gdal(*map(float, attribute(system, "GeoTransform").split()))
    if quantity == "reflectance" or "_ORT" in request.path.name:
        scene.grid = Grid(scene.grid.shape, crs, transform)
        return scene
    # The radiance is a swath, and the transform is that of its lookup table.
    tables = member(file, "geolocation_lookup_table")
    lookup = StoredLookup(source_of(member(tables, "line"), LAYER), source_of(member(tables, "sample"), LAYER))
    return on_grid(scene, Grid(lookup.rows.grid.shape, crs, transform), lookup)
