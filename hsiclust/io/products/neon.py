"""Reflectance tiles and flight lines of NEON's Airborne Observation Platform."""

import re

import h5py
from rasterio.crs import CRS
from rasterio.transform import Affine

from hsiclust.cube.grid import Grid
from hsiclust.io.flags import Flag, add_flags
from hsiclust.io.hdf5 import BANDS_LAST, LAYER, attribute, member, plain, source_of
from hsiclust.io.products.common import WATER_VAPOUR, bands_of, outside
from hsiclust.io.request import Request
from hsiclust.io.source import Source

_FLAGS = (Flag("cloud", values=(15, 16)), Flag("cirrus", values=(2, 3, 4, 8, 9, 10, 18, 19)), Flag("shadow"))


def recognises(file: h5py.File) -> bool:
    """The one group at the root is named after the site."""
    return len(file) == 1 and any(f"{site}/Reflectance/Metadata" in file for site in file if _is_group(file, site))


def _is_group(file: h5py.File, name: str) -> bool:
    return isinstance(file.get(name), h5py.Group)


def open_product(file: h5py.File, request: Request) -> Source:
    group = file[next(iter(file))]["Reflectance"]
    cube, facts = member(group, "Reflectance_Data"), group["Metadata"]
    scene = source_of(cube, BANDS_LAST)
    scene.product = "NEON AOP reflectance"
    scene.factor, scene.nodata = float(attribute(cube, "Scale_Factor")), float(attribute(cube, "Data_Ignore_Value"))
    spectral = member(facts, "Spectral_Data")
    scene.bands = bands_of(scene, plain(member(spectral, "Wavelength")), plain(spectral.get("FWHM")))
    stated = [group.attrs[name] for name in group.attrs if re.fullmatch(r"Band_Window_\d_Nanometers", name)]
    scene.good = outside(scene.bands, stated or WATER_VAPOUR)
    scene.grid = _grid(member(facts, "Coordinate_System"), scene.grid.shape)
    for name in "Haze_Cloud_Water_Map", "Haze_Water_Cloud_Map":
        if f"Ancillary_Imagery/{name}" in facts and not (request.keep_clouds or scene.clouds):
            add_flags(scene, [(source_of(facts["Ancillary_Imagery"][name], LAYER), _FLAGS)])
    return scene


def _grid(system: h5py.Group, shape: tuple[int, int]) -> Grid:
    """`Map_Info` is ENVI's: a projection, a pixel counted from 1, its corner, and the pixels' size."""
    column, row, x, y, width, height = map(float, plain(member(system, "Map_Info")).split(",")[1:7])
    transform = Affine(width, 0, x, 0, -height, y) @ Affine.translation(1 - column, 1 - row)
    return Grid(shape, CRS.from_epsg(int(plain(member(system, "EPSG Code")))), transform)
