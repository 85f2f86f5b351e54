"""PACE OCI level 2 surface reflectance: a swath some 2,600 km wide."""

import h5py

from hsiclust.errors import HsiclustError
from hsiclust.io.flags import Flag, add_flags
from hsiclust.io.hdf5 import BANDS_LAST, LAYER, attribute, member, plain, source_of
from hsiclust.io.lookup import on_grid, swath_lookup
from hsiclust.io.products.common import bands_of
from hsiclust.io.request import Request
from hsiclust.io.source import Source


def recognises(file: h5py.File) -> bool:
    return plain(file.attrs.get("instrument")) == "OCI" and any(isinstance(own, h5py.Group) for own in file.values())


def open_product(file: h5py.File, request: Request) -> Source:
    group = file.get("geophysical_data", {})
    if "rhos" not in group and "Rrs" not in group:
        raise HsiclustError(f"{request.path} is a PACE file that lacks the spectra 'rhos'. Give the L2 SFREFL product.")
    swath = source_of(member(group, "rhos", "Rrs"), BANDS_LAST)
    # sensor_band_parameters/wavelength lists all bands of the instrument, not those of the cube.
    listed = member(file, "geophysical_data/wavelength", "sensor_band_parameters/wavelength_3d")
    swath.bands = bands_of(swath, plain(listed))
    swath.product = "PACE OCI L2 SFREFL" if "rhos" in group else "PACE OCI L2 AOP"
    place = member(file, "navigation_data")
    lookup = swath_lookup(plain(member(place, "longitude")), plain(member(place, "latitude")), swath)
    scene = on_grid(swath, lookup.grid, lookup)
    if "l2_flags" in group and not request.keep_clouds:
        flags = group["l2_flags"]
        bits = dict(zip(attribute(flags, "flag_meanings").split(), attribute(flags, "flag_masks"), strict=True))
        layer = source_of(flags, LAYER)
        layer.nodata = 0  # no flag is set beyond the swath
        add_flags(scene, [(on_grid(layer, lookup.grid, lookup), [Flag("cloud", bits=int(bits["CLDICE"]))])])
    return scene
