"""A scene, its crops and its copies lie where the file says."""

import numpy as np
import pytest
import rasterio
import rioxarray
from hypothesis import given
from hypothesis import strategies as st
from rasterio.control import GroundControlPoint
from rasterio.transform import Affine

import hsiclust as hc
from hsiclust.cube.grid import Grid, grid_of
from hsiclust.cube.lazy import lazy_layer
from hsiclust.io.header import Header
from tests.scenes import CRS, TRANSFORM, braces, fields, write_envi, write_tiff

STORED = fields(24, 30, 6)[0]


def turned(degrees):
    return Affine.translation(380000, 5820000) @ Affine.rotation(degrees) @ Affine.scale(30, -20)


def envi_grid(folder, **keys):
    return grid_of(hc.open_scene(write_envi(folder / "a.hdr", STORED, **keys)))


def points(side):
    places = [(row, column) for row in np.linspace(0, 24, side) for column in np.linspace(0, 30, side)]
    return [GroundControlPoint(row, column, 13 + column / 1000, 52 - row / 1000) for row, column in places]


@given(degrees=st.integers(-179, 180), shape=st.tuples(st.integers(1, 40), st.integers(1, 40)), step=st.integers(1, 3))
def test_any_crop_of_a_rotated_grid_keeps_its_place(degrees, shape, step):
    top, left = shape[0] // 3, shape[1] // 2
    crop = lazy_layer(Grid(shape, None, turned(degrees)), "u1", None)[top::step, left::step]
    found = grid_of(crop).transform
    for row, column in (0, 0), (crop.shape[0] - 1, crop.shape[1] - 1):
        wanted = turned(degrees) @ (left + column * step + 0.5, top + row * step + 0.5)
        assert np.allclose(found @ (column + 0.5, row + 0.5), wanted, rtol=0, atol=0.05)


@pytest.mark.filterwarnings("ignore:Transform that is non-rectilinear")
@pytest.mark.parametrize("degrees", [30, -100])
def test_a_rotated_cube_reprojects_as_gdal_warps_its_file(tmp_path, degrees):
    path = write_tiff(tmp_path / "a.tif", STORED, transform=turned(degrees))
    cube = hc.open_scene(path)
    upright = cube.rio.reproject(CRS, resolution=5)
    for row, column in (0, 0), (23, 0), (0, 29), (23, 29):
        x, y = turned(degrees) @ (column + 0.5, row + 0.5)
        assert upright.sel(x=x, y=y, method="nearest")[0] == STORED[0, row, column]
    with pytest.raises(hc.HsiclustError, match="rotated"):
        cube.sel(x=x, method="nearest")
    theirs = hc.as_cube(rioxarray.open_rasterio(path)[:, 6:, 10:])
    assert grid_of(theirs).transform.almost_equals(turned(degrees) @ Affine.translation(10, 6), 1e-4)


def test_envi_turns_the_grid_about_its_reference_pixel(tmp_path):
    info = "{UTM, 21, 9, 380000, 5820000, 30, 20, 33, North, WGS-84, rotation=75}"
    assert envi_grid(tmp_path, map_info=info).transform.almost_equals(turned(75) @ Affine.translation(-20, -8))


@pytest.mark.parametrize(
    ("rest", "code"),
    [
        ("54, North, Tokyo mean", 3095),
        ("33, North, WGS84", 32633),
        ("32, N, ETRS-89", 25832),
        ("55, H, WGS-84", 32755),
        ("33, U, WGS-84", 32633),
        ("55, south, GDA2020", 7855),
    ],
)
def test_datums_and_hemispheres(tmp_path, rest, code):
    assert envi_grid(tmp_path, map_info=f"{{UTM, 1, 1, 400000, 3950000, 30, 30, {rest}}}").crs.to_epsg() == code


@pytest.mark.parametrize(
    ("info", "cause"),
    [
        ("UTM, 1, 1, 400000, 3950000, 30, 30, 36, South, Arc 1960", "datum 'Arc 1960'"),
        ("UTM, 1, 1, 400000, 3950000, 30, 30, 33, North, units=Meters", "no datum"),
        ("UTM, 1, 1, 400000, 3950000, 30, 30, 33, S, WGS-84", "hemisphere"),
        ("Geographic Lat/Lon, 1, 1, 13, 52, 0.1, 0.1, Potsdam", "datum 'Potsdam'"),
    ],
)
def test_a_place_that_would_be_a_guess_is_refused(tmp_path, info, cause):
    with pytest.raises(hc.HsiclustError, match=cause):
        envi_grid(tmp_path, map_info=f"{{{info}}}")
    wkt = rasterio.CRS.from_epsg(21036).to_wkt()
    assert envi_grid(tmp_path, map_info=f"{{{info}}}", coordinate_system_string=f"{{{wkt}}}").crs.is_projected


@pytest.mark.parametrize("suffix", [".hdr", ".tif"])
def test_a_subset_keeps_its_start_its_rpc_offsets_and_its_reflectance_gains(tmp_path, suffix):
    rpc = braces([500, 600, 52, 13, 0, 500, 600, 1, 1, 100, *[0.5] * 80, 100, 200, 0])
    keys = {"x_start": 201, "y_start": 101, "rpc_info": rpc, "map_info": None, "data_gain_values": braces([2] * 6)}
    path = write_envi(tmp_path / "a.hdr", STORED, data_reflectance_gain_values=braces(range(1, 7)), **keys)
    copy = tmp_path / f"b{suffix}"
    hc.Selection.from_bands(hc.open_scene(path)[:, 4:, 10:], [2, 5]).write(copy)
    rpcs = grid_of(hc.open_scene(copy)).rpcs
    assert (rpcs["line_off"], rpcs["samp_off"]) == (396, 390)
    if suffix == ".tif":
        with rasterio.open(copy) as dataset:
            said = {key.replace("_", " "): text.strip("{}") for key, text in dataset.tags(ns="ENVI").items()}
    header = Header(copy, said) if suffix == ".tif" else Header.read(copy)
    assert (header.number("x start"), header.number("y start")) == (211, 105)
    assert header.numbers("data reflectance gain values", 2).tolist() == [2, 5]


def test_control_points_come_through_rioxarray_or_the_crop_is_refused(tmp_path):
    path = write_tiff(tmp_path / "a.tif", STORED, crs="EPSG:4326", transform=None, gcps=points(5))
    theirs = rioxarray.open_rasterio(path)
    assert grid_of(hc.as_cube(theirs)) == grid_of(hc.open_scene(path))
    with pytest.raises(hc.HsiclustError, match="control points"):
        hc.as_cube(theirs[:, 5:])
    with pytest.raises(hc.HsiclustError, match="has 25"):
        hc.write_scene(path, tmp_path / "b.hdr")


def test_a_crs_in_cf_parameters(tmp_path):
    theirs = rioxarray.open_rasterio(write_tiff(tmp_path / "a.tif", STORED))
    del theirs.spatial_ref.attrs["crs_wkt"], theirs.spatial_ref.attrs["spatial_ref"]
    grid = grid_of(hc.as_cube(theirs.copy()))
    assert grid.crs.to_epsg() == 32633 and grid.transform == TRANSFORM
