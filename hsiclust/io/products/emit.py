"""EMIT L2A reflectance and L1B radiance: a swath, with a lookup table that puts it on a geographic grid."""

import re
from dataclasses import replace
from pathlib import Path

import h5py
from rasterio.crs import CRS
from rasterio.transform import Affine

from hsiclust.cube.grid import Grid
from hsiclust.errors import HsiclustError
from hsiclust.io.flags import Flag, add_flags
from hsiclust.io.hdf5 import BANDS_LAST, LAYER, attribute, member, opened_hdf5, plain, source_of
from hsiclust.io.lookup import StoredLookup, on_grid
from hsiclust.io.products.common import bands_of, outside, warn_of_missing_flags
from hsiclust.io.request import Request
from hsiclust.io.source import Source

_BAD_RANGES = ((1325, 1435), (1770, 1962))  # the producer's, for a file without flags
# The mask's "Aggregate Flag" is of no use, as it rejects water too.
_FLAGS = {"cloud flag": "cloud", "spectf-cloud flag": "cloud", "cirrus flag": "cirrus"}


def recognises(file: h5py.File) -> bool:
    return plain(file.attrs.get("instrument")) == "EMIT" and "downtrack" in file


def open_product(file: h5py.File, request: Request) -> Source:
    if "reflectance" not in file and "radiance" not in file:
        title = plain(file.attrs.get("title", "an EMIT file"))
        raise HsiclustError(f"{request.path} is '{title}', which holds no spectra. Give the granule's RFL or RAD file.")
    is_reflectance = "reflectance" in file
    swath = source_of(file["reflectance" if is_reflectance else "radiance"], BANDS_LAST)
    listed = member(file, "sensor_band_parameters")
    swath.bands = bands_of(swath, plain(member(listed, "wavelengths")), plain(listed.get("fwhm")))
    if "good_wavelengths" in listed:
        swath.good = listed["good_wavelengths"][()].reshape(len(swath.bands)) != 0
    elif is_reflectance:
        swath.good = outside(swath.bands, _BAD_RANGES)
    swath.product = "EMIT L2A" if is_reflectance else "EMIT L1B"

    lookup = StoredLookup(*(source_of(member(file, f"location/glt_{axis}"), LAYER) for axis in "yx"))
    crs, transform = CRS.from_wkt(attribute(file, "spatial_ref")), Affine.from_gdal(*attribute(file, "geotransform"))
    scene = on_grid(swath, Grid(lookup.rows.grid.shape, crs, transform), lookup)
    if request.keep_clouds:
        return scene
    if path := _mask_file(request.path):
        mask, flags = _mask(path)
        # A mask of another size than the swath stays as it is, and is refused.
        fits = mask.grid.shape == swath.grid.shape
        add_flags(scene, [(on_grid(replace(mask, nodata=-9999), scene.grid, lookup) if fits else mask, flags)])
    elif is_reflectance:
        warn_of_missing_flags(scene, "the granule's EMIT_L2A_MASK file")
    return scene


def _mask_file(path: Path) -> Path | None:
    """The newest version of the mask that shares the granule's time, orbit and scene."""
    granule = re.search(r"_\d{8}T\d{6}_\d+_\d+", path.name)
    return max(path.parent.glob(f"EMIT_L2A_MASK_*{granule[0]}.nc"), default=None) if granule else None


def _mask(path: Path) -> tuple[Source, list[Flag]]:
    with opened_hdf5(path) as file:
        names = [plain(name).lower() for name in member(file, "sensor_band_parameters/mask_bands")]
        flags = [Flag(_FLAGS[name], band) for band, name in enumerate(names) if name in _FLAGS]
        return source_of(member(file, "mask"), BANDS_LAST), flags
