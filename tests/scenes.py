"""Small made-up scenes, and writers that share no code with the package."""

from pathlib import Path

import numpy as np
import rasterio
from rasterio.transform import Affine

SAMPLE = Path(__file__).parents[1] / "sample_data" / "indian_pines.hdr"
SAMPLE_LABELS = SAMPLE.with_name("indian_pines_labels.hdr")
CRS, TRANSFORM = "EPSG:32633", Affine(30, 0, 380000, 0, -30, 5820000)
MAP_INFO = "{UTM, 1, 1, 380000, 5820000, 30, 30, 33, North, WGS-84}"
ENVI_TYPES = {"u1": 1, "i2": 2, "i4": 3, "f4": 4, "f8": 5, "u2": 12, "u4": 13, "i8": 14, "u8": 15}


def wavelengths(bands):
    return np.linspace(420.5, 2400.25, bands).round(3)


def fields(height=40, width=48, bands=24, materials=4, noise=20.0, size=None, seed=0):
    """A (band, y, x) int16 cube of rectangular fields with smooth spectra, and its (y, x) materials from 1."""
    random = np.random.default_rng(seed)
    tall, wide = size or (-(-height * 3 // 5), -(-width * 3 // 5))
    rows, columns = np.indices((height, width))
    truth = (2 * (rows // tall) + columns // wide) % materials
    peaks = (np.linspace(0, 1, bands)[:, None] - np.linspace(0.1, 0.9, materials)) * materials
    spectra = 800 + 4000 * np.exp(-2 * peaks**2)
    cube = spectra[:, truth] * random.uniform(0.97, 1.03, truth.shape) + random.normal(0, noise, (bands, height, width))
    return cube.round().astype(np.int16), (truth + 1).astype(np.uint8)


def braces(values):
    return "{" + ", ".join(map(str, values)) + "}"


def write_envi(header, stored, interleave="bsq", binary=None, order="<", **keys):
    """Keys take underscores for spaces, and None leaves a usual one out."""
    header, (bands, lines, samples) = Path(header), stored.shape
    usual = {"samples": samples, "lines": lines, "bands": bands, "data_type": ENVI_TYPES[stored.dtype.str[1:]]}
    usual |= {"interleave": interleave, "byte_order": int(order == ">"), "map_info": MAP_INFO}
    usual |= {"wavelength": braces(wavelengths(bands))} if bands > 1 else {}
    text = "".join(f"{key.replace('_', ' ')} = {value}\n" for key, value in (usual | keys).items() if value is not None)
    header.write_text("ENVI\n" + text, encoding="utf-8")
    axes = {"bsq": (0, 1, 2), "bil": (1, 0, 2), "bip": (1, 2, 0)}[interleave.lower()]
    ordered = stored.transpose(axes).astype(stored.dtype.newbyteorder(order))
    Path(binary or header.with_suffix(".img")).write_bytes(ordered.tobytes())
    return header


def write_tiff(path, stored, centres=None, edit=None, **profile):
    """Write a (band, y, x) or (y, x) array."""
    stored = stored if stored.ndim == 3 else stored[None]
    profile = {"crs": CRS, "transform": TRANSFORM} | profile
    with rasterio.open(path, "w", "GTiff", *stored.shape[:0:-1], len(stored), dtype=stored.dtype, **profile) as out:
        for band, centre in enumerate(() if centres is None else centres, 1):
            out.update_tags(band, wavelength=centre, wavelength_units="nm")
        if edit:
            edit(out)
        out.write(stored)
    return Path(path)


def read_map(path):
    with rasterio.open(path) as source:
        return source.read(1)
