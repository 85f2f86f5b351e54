"""PRISMA L1, L2B, L2C and L2D: two detectors' cubes, in descending order of wavelength and with unused slots."""

import re
from dataclasses import replace

import h5py
import numpy as np
from rasterio.crs import CRS
from rasterio.transform import Affine

from hsiclust.cube.bands import Bands
from hsiclust.cube.grid import Grid
from hsiclust.errors import HsiclustError
from hsiclust.io.flags import Flag, add_flags
from hsiclust.io.hdf5 import LAYER, attribute, member, plain, source_of
from hsiclust.io.lookup import on_grid, swath_lookup
from hsiclust.io.products.common import bands_of, outside, without_overlap
from hsiclust.io.rearranged import StackedSource
from hsiclust.io.request import Request
from hsiclust.io.source import Source, facts_of

_DETECTORS = ("Vnir", "Swir")


def recognises(file: h5py.File) -> bool:
    return _level(file) is not None


def _level(file: h5py.File) -> str | None:
    names = (re.fullmatch(r"PRS_(L1|L2[BCD])_HCO", name) for name in file.get("HDFEOS/SWATHS", ()))
    return next((name[1] for name in names if name), None)


def open_product(file: h5py.File, request: Request) -> Source:
    level = _level(file)
    group = file[f"HDFEOS/SWATHS/PRS_{level}_HCO"]
    scene = _stacked(file, [_detector(file, group, name, level == "L1") for name in _DETECTORS])
    scene.product = f"PRISMA {level}"
    if level in ("L2C", "L2D"):
        scene.good = scene.good & outside(scene.bands)
    if level == "L2D":
        return replace(scene, grid=_grid(file, scene.grid.shape))
    place = member(group, "Geolocation Fields")
    angles = (plain(member(place, name, f"{name}_VNIR")) for name in ("Longitude", "Latitude"))
    lookup = swath_lookup(next(angles), next(angles), scene)
    gridded = on_grid(scene, lookup.grid, lookup)
    if "Data Fields/Cloud_Mask" in group and not request.keep_clouds:
        layer = source_of(group["Data Fields/Cloud_Mask"], LAYER)
        add_flags(gridded, [(on_grid(layer, lookup.grid, lookup), [Flag("cloud")])])
    return gridded


def _detector(file: h5py.File, group: h5py.Group, name: str, is_level_1: bool) -> Source:
    cube = source_of(member(group, f"Data Fields/{name.upper()}_Cube"), (1, 0, 2))
    if is_level_1:
        gain, offset = 1 / attribute(file, f"ScaleFactor_{name}"), -attribute(file, f"Offset_{name}")
    else:
        offset = attribute(file, f"L2Scale{name}Min")
        gain = (attribute(file, f"L2Scale{name}Max") - offset) / 65535
    cube.bands = bands_of(cube, attribute(file, f"List_Cw_{name}"), attribute(file, f"List_Fwhm_{name}"))
    cube.gains, cube.offsets = np.full(len(cube.bands), gain), np.full(len(cube.bands), offset)
    return cube


def _stacked(file: h5py.File, parts: list[Source]) -> StackedSource:
    """The used slots of both detectors, numbered by ascending wavelength."""
    if parts[0].grid != parts[1].grid:
        raise HsiclustError(f"{file.filename}: its VNIR and SWIR cubes differ in size. Download it again.")
    part_of = np.repeat([0, 1], [len(part.bands) for part in parts])
    columns = [(p.bands.wavelengths, p.bands.fwhm, p.gains, p.offsets, p.bands.numbers - 1) for p in parts]
    centres, widths, gains, offsets, slots = map(np.concatenate, zip(*columns, strict=True))
    order = np.argsort(centres, kind="stable")[np.count_nonzero(centres <= 0) :]
    bands = Bands(np.arange(1, len(order) + 1), centres[order], widths[order], total=len(order))
    facts = facts_of(parts[0], bands=bands, gains=gains[order], offsets=offsets[order], nodata=0)
    facts["good"] = without_overlap(bands, part_of[order] == 1)
    return StackedSource(parts=parts, part_of=part_of[order], band_in_part=slots[order], **facts)


def _grid(file: h5py.File, shape: tuple[int, int]) -> Grid:
    """The stated corners are the centres of the corner pixels."""
    left, top, right, bottom = (
        attribute(file, f"Product_{corner}corner_{axis}") for corner in ("UL", "LR") for axis in ("easting", "northing")
    )
    # The corners are stored as float32, so their distance is exact only to about a metre.
    width, height = round((right - left) / max(shape[1] - 1, 1), 1), round((top - bottom) / max(shape[0] - 1, 1), 1)
    if not width == height == 30:
        raise HsiclustError(
            f"{file.filename}: its corners give pixels of {width} x {height} m, not 30. Was it cropped?"
        )
    transform = Affine(width, 0, left - width / 2, 0, -height, top + height / 2)
    return Grid(shape, CRS.from_epsg(int(attribute(file, "Epsg_Code"))), transform)
