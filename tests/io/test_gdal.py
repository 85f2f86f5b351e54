import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import rasterio.shutil
from PIL import Image
from rasterio.enums import ColorInterp
from rasterio.env import get_gdal_config
from threadpoolctl import threadpool_info, threadpool_limits

import hsiclust as hc
from tests.scenes import CRS, TRANSFORM, braces, fields, wavelengths, write_envi, write_tiff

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
        ("page.tif", lambda content: b"<html>", "web page"),
        ("swath.nc", bytes, "NetCDF"),
    ],
)
def test_refusals(tmp_path, name, change, cause):
    (tmp_path / name).write_bytes(change(write_tiff(tmp_path / "a.tif", STORED).read_bytes()))
    with pytest.raises(hc.HsiclustError, match=f"{name}.*{cause}"):
        hc.open_scene(tmp_path / name).load()


def save_pages(path, pages):
    first, *others = map(Image.fromarray, pages)
    first.save(path, save_all=True, append_images=others)
    return path


def test_a_page_for_each_band(tmp_path):
    thumbnail = STORED[0, ::4, ::4]
    assert np.array_equal(hc.open_scene(save_pages(tmp_path / "a.tif", [*STORED, thumbnail])), STORED)
    assert np.array_equal(hc.open_scene(save_pages(tmp_path / "b.tif", [STORED[0], thumbnail])), STORED[:1])
    with pytest.raises(hc.HsiclustError, match="2 pages of several bands"):
        hc.open_scene(save_pages(tmp_path / "c.tif", np.ones((2, 8, 8, 3), "u1")))


def test_a_fourth_band_is_alpha_only_if_it_looks_like_one(tmp_path):
    stored = (STORED[:4] % 251).astype("u1")
    assert np.array_equal(hc.open_scene(write_tiff(tmp_path / "a.tif", stored)), stored)
    stored[3], stored[3, :5], stored[3, 5] = 255, 0, 128
    wanted = np.where(stored[3] > 0, stored[:3], np.nan)
    assert np.array_equal(hc.open_scene(write_tiff(tmp_path / "b.tif", stored)), wanted, equal_nan=True)


def test_envi_s_scale_holds_in_a_tiff_and_in_a_vrt_and_only_once(tmp_path):
    keys = {"data_gain_values": braces(range(1, 6)), "reflectance_scale_factor": 100}
    wanted = hc.open_scene(write_envi(tmp_path / "a.hdr", STORED, **keys)).values
    rasterio.shutil.copy(tmp_path / "a.img", tmp_path / "b.vrt", driver="VRT")
    rasterio.shutil.copy(tmp_path / "a.img", tmp_path / "c.tif")
    write_tiff(tmp_path / "d.tif", STORED, edit=lambda out: setattr(out, "scales", np.arange(1, 6) / 100))
    write_tiff(tmp_path / "e.tif", STORED)
    for name in "cde":
        write_envi(tmp_path / f"{name}.hdr", STORED, binary=tmp_path / "spare", file_type="TIFF", **keys)
    for name in "b.vrt", "c.tif", "d.tif", "e.tif":
        assert np.allclose(hc.open_scene(tmp_path / name), wanted), name


@pytest.mark.parametrize("name", ["a.tif", "a.hdr"])
def test_a_file_that_is_replaced_after_opening_is_refused(tmp_path, name):
    write = write_tiff if name == "a.tif" else write_envi
    cube = hc.open_scene(write(tmp_path / name, STORED))
    (tmp_path / "a.tif.aux.xml").write_text("<PAMDataset/>")  # as QGIS may, which changes no pixel
    assert np.array_equal(cube, STORED)
    write(tmp_path / name, STORED + 1)
    for file in tmp_path.iterdir():
        os.utime(file, (1, 1))
    with pytest.raises(hc.HsiclustError, match="changed or replaced"):
        cube.load()


def test_gdal_s_cache_and_blas_s_threads_are_left_as_they_were(tmp_path):
    path = write_tiff(tmp_path / "a.tif", fields(600, 600, 6)[0], tiled=True, compress="deflate")
    before = get_gdal_config("GDAL_CACHEMAX")
    with threadpool_limits(2, "blas"), hc.parallel(workers=4), ThreadPoolExecutor(1) as pool:
        threads = threadpool_info()
        other = pool.submit(lambda: hc.cluster(path, 3, method="kmeans").spectra())
        hc.describe(path)
        other.result()
        assert [own["num_threads"] for own in threadpool_info()] == [own["num_threads"] for own in threads]
    assert get_gdal_config("GDAL_CACHEMAX") == before
