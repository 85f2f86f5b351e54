"""One small scene in each maker's layout. A writer gives the path to open."""

import json

import h5py
import numpy as np
import rasterio
from pyproj import Transformer

from tests.scenes import CRS, TRANSFORM, fields, write_tiff

COUNTS, MATERIALS = fields(20, 26, 12)  # reflectance times 10,000
REFLECTANCE = COUNTS / np.float32(10_000)
NM = np.array([450.5, 550, 650, 850, 940, 950, 960, 970, 1200, 1400, 1650, 2200])
WIDTHS = np.full(12, 9.5)
IS_SWIR = np.isin(NM, [950, 970]) | (NM > 1000)  # the detectors overlap
CLOUD, CIRRUS, SHADOW, WATER = np.zeros((4, 20, 26), bool)
CLOUD[2:5, 3:9], CIRRUS[6, 1:4], SHADOW[15:17, 20:22], WATER[12:, :4] = True, True, True, True
WKT = rasterio.CRS.from_string(CRS).to_wkt()
X, Y = TRANSFORM @ tuple(np.indices(CLOUD.shape)[::-1] + 0.5)
LON, LAT = Transformer.from_crs(CRS, 4326, always_xy=True).transform(X, Y)
PACKED = {"chunks": (7, 9, 5), "compression": "gzip", "shuffle": True}


def turned(array):
    """A swath that was flown eastward: its lines are the map's columns."""
    return np.swapaxes(array, -1, -2)[..., ::-1]


def lookup_table():
    """Each cell's line and sample in the turned swath, from 1."""
    rows, columns = np.indices(CLOUD.shape, np.int32)
    return columns + 1, CLOUD.shape[0] - rows


def emit(folder):
    def start(kind):
        file = h5py.File(folder / f"EMIT_L2A_{kind}_001_20240101T101010_2400101_002.nc", "w")
        file.attrs.update(instrument="EMIT", title=kind, geotransform=TRANSFORM.to_gdal(), spatial_ref=WKT)
        file["downtrack"] = np.zeros(26)
        file["location/glt_y"], file["location/glt_x"] = lookup_table()
        return file

    with start("MASK") as file:
        layers = {"Water flag": WATER, "Cloud flag": CLOUD, "Cirrus flag": CIRRUS, "Aggregate Flag": WATER | CLOUD}
        file["mask"] = turned(np.array(list(layers.values()), "f4")).transpose(1, 2, 0)
        file["sensor_band_parameters/mask_bands"] = list(layers)
    with start("RFL") as file:
        file["reflectance"] = turned(REFLECTANCE).transpose(1, 2, 0)
        file["reflectance"].attrs["_FillValue"] = [-9999.0]
        file["sensor_band_parameters/wavelengths"], file["sensor_band_parameters/fwhm"] = NM, WIDTHS
        return folder / file.filename


def prisma(folder, level="L2D"):
    with h5py.File(folder / "PRS.he5", "w") as file:
        group = file.create_group(f"HDFEOS/SWATHS/PRS_{level}_HCO")
        for name, own in ("Vnir", ~IS_SWIR), ("Swir", IS_SWIR):
            slots = np.pad(COUNTS[own][::-1] + 1000, [(2, 1), (0, 0), (0, 0)]).astype("u2")
            group[f"Data Fields/{name.upper()}_Cube"] = slots.transpose(1, 0, 2)
            file.attrs[f"List_Cw_{name}"] = np.pad(NM[own][::-1], (2, 1)).astype("f4")
            file.attrs[f"List_Fwhm_{name}"] = np.pad(WIDTHS[own], (2, 1))
            file.attrs.update({f"L2Scale{name}Min": -0.1, f"L2Scale{name}Max": 6.4535})
            file.attrs.update({f"ScaleFactor_{name}": 10_000, f"Offset_{name}": 0.1})
        for corner, at in ("UL", (0, 0)), ("LR", (-1, -1)):
            file.attrs.update({f"Product_{corner}corner_easting": X[at], f"Product_{corner}corner_northing": Y[at]})
        file.attrs["Epsg_Code"] = 32633
        if level == "L1":
            group["Geolocation Fields/Longitude_VNIR"], group["Geolocation Fields/Latitude_VNIR"] = LON, LAT
            group["Data Fields/Cloud_Mask"] = np.select([CLOUD, WATER], [1, 10]).astype("u1")
    return folder / "PRS.he5"


def neon(folder):
    with h5py.File(folder / "tile.h5", "w") as file:
        cube = file.create_dataset("SITE/Reflectance/Reflectance_Data", data=COUNTS.transpose(1, 2, 0), **PACKED)
        cube.attrs.update(Scale_Factor=[10_000.0], Data_Ignore_Value=-9999.0)
        facts = file.create_group("SITE/Reflectance/Metadata")
        facts["Spectral_Data/Wavelength"], facts["Coordinate_System/EPSG Code"] = NM, "32633"
        facts["Coordinate_System/Map_Info"] = ["UTM, 1.0, 1.0, 380000.0, 5820000.0, 30.0, 30.0, 33, North, WGS-84"]
        facts["Ancillary_Imagery/Haze_Cloud_Water_Map"] = np.select([CLOUD, CIRRUS, SHADOW, WATER], [15, 9, 1, 17], 5)
    return folder / "tile.h5"


def aviris(folder, quantity="reflectance"):
    with h5py.File(folder / "AV3.nc", "w") as file:
        values = REFLECTANCE if quantity == "reflectance" else turned(REFLECTANCE)
        file.create_dataset(f"{quantity}/{quantity}", data=values, **PACKED).attrs["_FillValue"] = -9999.0
        file[f"{quantity}/wavelength"] = NM
        system = file.create_dataset("transverse_mercator", data=0)
        system.attrs.update(spatial_ref=WKT, GeoTransform=" ".join(map(str, TRANSFORM.to_gdal())))
        lines, samples = lookup_table()
        file["geolocation_lookup_table/line"] = np.where(WATER, -lines, lines)
        file["geolocation_lookup_table/sample"] = np.where(WATER, -samples, samples)
    return folder / "AV3.nc"


def pace(folder, lon=LON, lat=LAT):
    with h5py.File(folder / "PACE.nc", "w") as file:
        file.attrs["instrument"] = np.bytes_("OCI")
        file.create_dataset("geophysical_data/rhos", data=turned(REFLECTANCE).transpose(1, 2, 0), **PACKED)
        flags = file.create_dataset("geophysical_data/l2_flags", data=turned(2 * ~WATER + 4 * CLOUD))
        flags.attrs.update(flag_meanings="SPARE LAND CLDICE SPARE", flag_masks=[1, 2, 4, -(2**31)])
        file["sensor_band_parameters/wavelength_3d"], file["sensor_band_parameters/wavelength"] = NM, np.arange(286)
        file["navigation_data/longitude"], file["navigation_data/latitude"] = turned(lon), turned(lat)
    return folder / "PACE.nc"


def tanager(folder, kind="GRIDS"):
    with h5py.File(folder / "tanager.h5", "w") as file:
        group = file.create_group(f"HDFEOS/{kind}/HYP")
        cube = group.create_dataset("Data Fields/surface_reflectance", data=REFLECTANCE, **PACKED)
        cube.attrs.update(wavelengths=NM, fwhm=WIDTHS, good_wavelengths=NM != 1400)
        group["Data Fields/beta_cloud_mask"], group["Data Fields/beta_cirrus_mask"] = CLOUD * 1, CIRRUS * 1
        group["Geolocation Fields/Longitude"], group["Geolocation Fields/Latitude"] = LON, LAT
        group.attrs["epsg_code"] = 32633
        corners = "UpperLeftPointMtrs=(380000.0,5820000.0)\nLowerRightMtrs=(380780.0,5819400.0)"
        file["HDFEOS INFORMATION/StructMetadata.0"] = corners
    return folder / "tanager.h5"


def _listed(element, tags):
    rows = zip(NM, WIDTHS, [1e-4] * 12, [0] * 12, strict=True)
    cells = ("".join(f"<{tag}>{value}</{tag}>" for tag, value in zip(tags.split(), row, strict=True)) for row in rows)
    return (
        "<bandCharacterisation>" + "".join(f"<{element}>{own}</{element}>" for own in cells) + "</bandCharacterisation>"
    )


def enmap(folder):
    bands = _listed("bandID", "wavelengthCenterOfBand FWHMOfBand GainOfBand OffsetOfBand")
    swir = ",".join(map(str, np.flatnonzero(IS_SWIR) + 1))
    (folder / "ENMAP01-A-METADATA.XML").write_text(
        f"<level_X><base><level>L2A</level></base><specific>{bands}<swirProductQuality><expectedChannelsList>{swir}"
        "</expectedChannelsList></swirProductQuality></specific></level_X>"
    )
    for name, layer in ("CLOUD", CLOUD), ("CIRRUS", 2 * CIRRUS), ("CLOUDSHADOW", SHADOW):
        write_tiff(folder / f"ENMAP01-A-QL_QUALITY_{name}.TIF", layer.astype("u1"))
    write_tiff(folder / "ENMAP01-A-SPECTRAL_IMAGE.TIF", COUNTS, nodata=-32768)
    return folder


def desis(folder):
    bands = _listed("band", "wavelengthCenterOfBand wavelengthWidthOfBand gainOfBand offsetOfBand")
    (folder / "DESIS-HSI-L2A-METADATA.xml").write_text(f"<doc><specific>{bands}</specific></doc>")
    layers = np.zeros((10, *CLOUD.shape), "u1")
    layers[0], layers[5], layers[7] = SHADOW, CLOUD, WATER
    write_tiff(folder / "DESIS-HSI-L2A-QL_QUALITY-2.tif", layers)
    return write_tiff(folder / "DESIS-HSI-L2A-SPECTRAL_IMAGE.tif", COUNTS, nodata=-32768)


def wyvern(folder):
    stem = "wyvern_dragonette-001_20240101T101010_0a1b2c3d_l2a"
    write_tiff(folder / f"{stem}.tiff", COUNTS.astype("u2"), nodata=65535)
    write_tiff(folder / f"{stem}_data_mask.tiff", np.array([~CLOUD, CLOUD, WATER, SHADOW], "u1"))
    image = {"href": f"./{stem}.tiff", "roles": ["data"], "raster:bands": [{"scale": 1e-4, "offset": 0}] * 12}
    image["eo:bands"] = [{"center_wavelength": centre / 1000, "full_width_half_max": 0.0095} for centre in NM]
    (folder / f"{stem}.json").write_text(json.dumps({"assets": {"preview": {"href": "a.png"}, "cube": image}}))
    return folder / f"{stem}.json"
