"""Scenes in archives, at addresses and with other headers, and files that are no scenes."""

import contextlib
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import rasterio.shutil

import hsiclust as hc
from hsiclust.cube.grid import grid_of
from hsiclust.io.addresses import address_in
from tests.scenes import CRS, TRANSFORM, fields, wavelengths, write_envi, write_tiff
from tests.server import serving

STORED, _ = fields(10, 12, 4)
ESRI = (
    "BYTEORDER M\nLAYOUT BIL\nNROWS 10\nNCOLS 12\nNBANDS 4\nNBITS 16\nPIXELTYPE SIGNEDINT\nTOTALROWBYTES 100\n"
    "ULXMAP 380015\nULYMAP 5819985\nXDIM 30\nYDIM 30\nWAVELENGTHS\n450\n550\n650\n850\nWAVELENGTHS_END\n"
)


@pytest.fixture
def esri(tmp_path):
    np.pad(STORED.transpose(1, 0, 2).reshape(10, -1), [(0, 0), (0, 2)]).astype(">i2").tofile(tmp_path / "a.bil")
    (tmp_path / "a.prj").write_text(rasterio.CRS.from_string(CRS).to_wkt())
    (tmp_path / "a.hdr").write_text(ESRI)
    return tmp_path / "a.hdr"


def test_an_esri_header(esri):
    for path in esri, esri.with_suffix(".bil"):
        cube = hc.open_scene(path)
        assert np.array_equal(cube, STORED) and cube["wavelength"].values.tolist() == [450, 550, 650, 850]
        assert (grid_of(cube).crs, grid_of(cube).transform) == (CRS, TRANSFORM)


def test_a_damaged_esri_header_is_read_or_refused(esri):
    random = np.random.default_rng(0)
    for _ in range(150):
        start = random.integers(len(ESRI))
        scrap = random.choice(["", "0", "-1", " ", "\n", "nan", "1e99", "x", "999999999999"])
        esri.write_text(ESRI[:start] + scrap + ESRI[start + random.integers(6) :])
        with contextlib.suppress(hc.HsiclustError):
            assert hc.open_scene(esri).values.ndim == 3


def test_a_virtual_stack_of_mixed_types_and_fills(tmp_path):
    bands, wanted = "", STORED.astype("f4")
    for index, (dtype, kind, fill) in enumerate([("u2", "UInt16", 0), ("i2", "Int16", -1), ("f4", "Float32", -9999)]):
        band = STORED[index].astype(dtype)
        band[index], wanted[index, index] = fill, np.nan
        bands += (
            f'<VRTRasterBand dataType="{kind}"><NoDataValue>{fill}</NoDataValue><SimpleSource><SourceFilename>'
            f"{write_tiff(tmp_path / f'{index}.tif', band)}</SourceFilename></SimpleSource></VRTRasterBand>"
        )
    (tmp_path / "a.vrt").write_text(f'<VRTDataset rasterXSize="12" rasterYSize="10">{bands}</VRTDataset>')
    assert np.array_equal(hc.open_scene(tmp_path / "a.vrt"), wanted[:3], equal_nan=True)


def test_jpeg_2000_takes_its_wavelengths_from_an_envi_header(tmp_path):
    options = {"driver": "JP2OpenJPEG", "quality": 100, "reversible": "YES"}
    rasterio.shutil.copy(write_tiff(tmp_path / "b.tif", STORED), tmp_path / "a.jp2", **options)
    write_envi(tmp_path / "a.hdr", STORED, binary=tmp_path / "unused", file_type="JPEG2000")
    for name in "a.hdr", "a.jp2":
        cube = hc.open_scene(tmp_path / name)
        assert np.array_equal(cube, STORED) and np.array_equal(cube["wavelength"], wavelengths(4))


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_scenes_in_a_zip(tmp_path, compression):
    path = tmp_path / "a.zip"
    with zipfile.ZipFile(path, "w", compression) as archive:
        archive.write(write_tiff(tmp_path / "b.tif", STORED), "in/b.tif")
        archive.write(write_envi(tmp_path / "c.hdr", STORED), "c.hdr")
        archive.write(tmp_path / "c.img", "c.img")
    forms = [path, path / "in/b.tif", path / "c.img", f"/vsizip/{path}/in/b.tif", f"zip://{path}!c.hdr"]
    for given in [*forms, *map(Path, forms)]:
        assert np.array_equal(hc.open_scene(given), STORED)
    with pytest.raises(hc.HsiclustError, match=r"does not hold d\.tif"):
        hc.open_scene(path / "d.tif")
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(hc.HsiclustError, match="truncated"):
        hc.open_scene(path)


def test_only_the_area_is_fetched_from_an_address(tmp_path, run):
    stored, _ = fields(1024, 1024, 4)
    path = write_tiff(tmp_path / "a.tif", stored, tiled=True)
    with serving(tmp_path) as (address, requests):
        run("convert", f"{address}/a.tif?key=secret", "--area", "380300,5819400,380900,5819700", "-o", "part.tif")
        assert 0 < sum(requests) < path.stat().st_size / 8
        assert "secret" not in str(hc.open_scene(f"{address}/a.tif?key=secret").attrs)
        refusal = run("info", f"{address}/absent.tif?key=secret", status=1).stderr
        assert "404" in refusal and "secret" not in refusal
    assert np.array_equal(hc.open_scene("part.tif"), stored[:, 10:20, 10:30])


def test_a_stac_item_reaches_the_network_only_if_allowed(tmp_path):
    (tmp_path / "served").mkdir()
    with zipfile.ZipFile(tmp_path / "served/a.zip", "w") as archive:
        archive.write(write_tiff(tmp_path / "served/a.tif", STORED), "a.tif")
    with serving(tmp_path / "served") as (address, requests):
        asset = {"href": f"{address}/a.tif", "bands": [{"raster:scale": 2}] * 4}
        (tmp_path / "item.json").write_text(json.dumps({"assets": {"data": asset}}))
        with pytest.raises(hc.HsiclustError, match="--remote"):
            hc.open_scene(tmp_path / "item.json")
        assert not requests
        assert np.array_equal(hc.open_scene(tmp_path / "item.json", remote=True), 2.0 * STORED)
        assert np.array_equal(hc.open_scene(f"{address}/a.zip/a.tif"), STORED)


def test_the_forms_of_an_address():
    assert address_in(Path("s3://bucket/a.tif")) == address_in("/vsis3/bucket/a.tif") == "s3://bucket/a.tif"
    assert address_in(Path("/vsicurl/http://127.0.0.1/a.tif")) == "http://127.0.0.1/a.tif"
    assert address_in("s3/a.tif") is None


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.hdf", b"\x0e\x03\x13\x01", "HDF4"),
        ("a.nc", b"<!DOCTYPE html>", "login page"),
        ("a.mat", b"version https://git-lfs", "Git LFS"),
        ("a.tar.gz", b"\x1f\x8b\x08", "gzip archive"),
        ("a.tif", b"", "empty"),
        ("a.jpg", b"\xff\xd8\xff", "JPEG"),
        ("a.gpkg", b"SQLite format 3\0", "GeoPackage"),
        ("a.zip", b"%PDF-", "PDF"),
        ("a.json", b"[]", "JSON of another kind"),
    ],
)
def test_a_file_that_is_no_scene_is_named_for_what_it_is(tmp_path, name, content, kind):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(hc.HsiclustError, match=f"{name}.*{kind}"):
        hc.open_scene(tmp_path / name)
