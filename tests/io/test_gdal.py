import numpy as np
import pytest
import rasterio.shutil
from rasterio.enums import ColorInterp

import hsiclust as hc
from tests.scenes import CRS, TRANSFORM, braces, wavelengths, write_envi, write_tiff

STORED, CENTRES = np.arange(1, 5 * 20 * 18 + 1, dtype="u2").reshape(5, 20, 18), wavelengths(5)


def band_tags(ns, key, values):
    return lambda out: [out.update_tags(n, ns=ns, **{key: value}) for n, value in enumerate(values, 1)]


@pytest.mark.parametrize(
    "edit",
    [
        band_tags(None, "wavelength", CENTRES),
        band_tags("ENVI", "wavelength", CENTRES / 1000),
        band_tags("IMAGERY", "CENTRAL_WAVELENGTH_UM", CENTRES / 1000),
        lambda out: out.update_tags(ns="ENVI", wavelength=braces(CENTRES), wavelength_units="nm"),
        lambda out: setattr(out, "descriptions", [f"band {n} ({c} Nanometers)" for n, c in enumerate(CENTRES)]),
    ],
)
def test_wavelengths_wherever_tools_put_them(tmp_path, edit):
    cube = hc.open_scene(write_tiff(tmp_path / "a.tif", STORED, edit=edit))
    assert np.allclose(cube.wavelength, CENTRES) and np.array_equal(cube, STORED)
    assert cube.rio.crs == CRS and cube.rio.transform() == TRANSFORM


@pytest.mark.parametrize(("kind", "found"), [("TIFF", True), ("ENVI Standard", False)])
def test_a_header_beside_a_tiff_counts_only_if_it_says_so(tmp_path, kind, found):
    write_envi(tmp_path / "a.hdr", STORED, file_type=kind)
    assert ("wavelength" in hc.open_scene(write_tiff(tmp_path / "a.tif", STORED)).coords) == found


@pytest.mark.parametrize("driver", ["COG", "VRT"])
def test_copies(tmp_path, driver):
    copy = tmp_path / ("b.vrt" if driver == "VRT" else "b.tif")
    rasterio.shutil.copy(write_tiff(tmp_path / "a.tif", STORED, CENTRES, nodata=7), copy, driver=driver)
    cube = hc.open_scene(copy)
    assert np.array_equal(cube, np.where(STORED == 7, np.nan, STORED), equal_nan=True)
    assert np.allclose(cube.wavelength, CENTRES)


def test_a_vrt_over_a_truncated_binary_is_refused(tmp_path):
    binary = write_envi(tmp_path / "a.hdr", STORED).with_suffix(".img")
    rasterio.shutil.copy(binary, tmp_path / "b.vrt", driver="VRT")
    binary.write_bytes(binary.read_bytes()[:-100])
    with pytest.raises(hc.HsiclustError, match=r"a\.img.*truncated"):
        hc.open_scene(tmp_path / "b.vrt")


def test_mask_and_alpha_bands(tmp_path):
    inside = STORED[0] % 3 > 0
    roles = [ColorInterp.gray, *[ColorInterp.undefined] * 4, ColorInterp.alpha]
    with_alpha = np.concatenate([STORED, inside[None].astype("u2")])
    for path in (
        write_tiff(tmp_path / "mask.tif", STORED, edit=lambda out: out.write_mask(inside)),
        write_tiff(tmp_path / "alpha.tif", with_alpha, edit=lambda out: setattr(out, "colorinterp", roles)),
    ):
        assert np.array_equal(hc.open_scene(path), np.where(inside, STORED, np.nan), equal_nan=True)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("cut.tif", lambda content: content[:-900], "damaged"),
        ("page.tif", lambda content: b"<html>", "not in a supported format"),
        ("swath.nc", bytes, "NetCDF"),
    ],
)
def test_refusals(tmp_path, name, change, cause):
    (tmp_path / name).write_bytes(change(write_tiff(tmp_path / "a.tif", STORED).read_bytes()))
    with pytest.raises(hc.HsiclustError, match=f"{name}.*{cause}"):
        hc.open_scene(tmp_path / name).load()
