import tempfile
from pathlib import Path

import numpy as np
import pytest
import rasterio
from hypothesis import given
from hypothesis import strategies as st
from rasterio.control import GroundControlPoint
from rasterio.rpc import RPC
from rasterio.transform import Affine
from spectral.io import envi

import hsiclust as hc
from hsiclust.cube.grid import Grid, grid_of
from hsiclust.cube.lazy import lazy_layer
from hsiclust.io.maps import default_colours, write_map
from hsiclust.io.subsets import write_cube
from tests.scenes import CRS, ENVI_TYPES, MAP_INFO, TRANSFORM, braces, fields, wavelengths, write_envi, write_tiff


@given(
    shape=st.tuples(st.integers(2, 6), st.integers(1, 40), st.integers(1, 9)),
    dtype=st.sampled_from(sorted(ENVI_TYPES)),
    nodata=st.sampled_from([None, 0, 7]),
    scale=st.sampled_from(["none", "factor", "gains"]),
    rotation=st.sampled_from([None, 0, 30, -71]),
    suffixes=st.lists(st.sampled_from([".tif", ".hdr"]), min_size=1, max_size=3),
    as_stored=st.booleans(),
)
def test_what_is_written_reads_back_the_same(shape, dtype, nodata, scale, rotation, suffixes, as_stored):
    stored, count = np.random.default_rng(0).integers(0, 12, shape).astype(dtype), shape[0]
    keys = {
        "none": {},
        "factor": {"reflectance_scale_factor": 1e4},
        "gains": {"data_gain_values": braces(np.arange(1, count + 1) / 7), "data_offset_values": braces([0.3] * count)},
    }[scale]
    keys["map_info"] = None if rotation is None else MAP_INFO.replace("}", f", rotation={rotation}}}")
    with tempfile.TemporaryDirectory() as folder:
        path = write_envi(Path(folder, "a.hdr"), stored, data_ignore_value=nodata, fwhm=braces([9.5] * count), **keys)
        first = cube = hc.open_scene(path, exclude=1)
        for n, suffix in enumerate(suffixes):
            path = Path(folder, f"copy{n}{suffix}")
            write_cube(cube.sel(band=list(cube.band.values)), path, as_stored=True) if as_stored else hc.write_scene(
                cube, path
            )
            cube = hc.open_scene(path)
            assert hc.describe(cube)["dtype"] == (stored.dtype.name if as_stored else "float32")
            assert np.allclose(cube, first, rtol=1e-6, equal_nan=True) and np.array_equal(cube.source_band, first.band)
            assert np.array_equal(cube.wavelength, first.wavelength) and np.array_equal(cube.fwhm, first.fwhm)
            assert cube.rio.crs == first.rio.crs and cube.rio.transform().almost_equals(first.rio.transform(), 1e-6)


def test_other_tools_read_an_envi_subset(tmp_path):
    stored, _ = fields(40, 600, bands=700)
    path = write_tiff(tmp_path / "a.tif", stored, wavelengths(700), tiled=True, nodata=-1)
    write_cube(hc.open_scene(path).sel(band=list(range(2, 701))), tmp_path / "b.hdr", as_stored=True)
    image = envi.open(tmp_path / "b.hdr")
    assert np.array_equal(image.open_memmap(interleave="bsq"), stored[1:])
    assert np.array_equal(image.bands.centers, wavelengths(700)[1:])
    with rasterio.open(tmp_path / "b.img") as source:
        assert (source.crs, source.transform, source.nodata) == (CRS, TRANSFORM, -1)
        assert float(source.tags(699)["wavelength"]) == wavelengths(700)[-1]


def test_four_byte_bands_stay_bands_and_a_mask_stays_a_mask(tmp_path):
    stored, truth = fields(bands=4)
    stored = (stored // 30).astype("u1")
    write_cube(hc.as_cube(stored.transpose(1, 2, 0)).sel(band=[1, 2, 3, 4]), tmp_path / "a.tif", as_stored=True)
    assert np.array_equal(hc.open_scene(tmp_path / "a.tif"), stored)
    write_cube(
        hc.open_scene(tmp_path / "a.tif", valid_mask=truth == 2).sel(band=[3]), tmp_path / "b.tif", as_stored=True
    )
    assert np.array_equal(hc.open_scene(tmp_path / "b.tif")[0], np.where(truth == 2, stored[2], np.nan), equal_nan=True)


@pytest.mark.parametrize("name", ["b.tif", "b.hdr"])
def test_control_points_follow_a_crop(tmp_path, name):
    points = [GroundControlPoint(row, col, 13 + col / 100, 52 - row / 100) for row in (0, 40) for col in (0, 48)]
    path = write_tiff(tmp_path / "a.tif", fields()[0], crs="EPSG:4326", transform=None, gcps=points)
    hc.write_scene(hc.open_scene(path)[:, 5:, 8:], tmp_path / name)
    grid = grid_of(hc.open_scene(tmp_path / name))
    assert not grid.georeferenced and grid.gcp_crs == "EPSG:4326"
    found = [(point["row"], point["col"], point["x"], point["y"]) for point in grid.gcps]
    assert np.allclose(found, [(point.row - 5, point.col - 8, point.x, point.y) for point in points])


def test_rpcs_follow_a_crop(tmp_path):
    terms = {f"{a}_{b}_coeff": [1.0] + [0.0] * 19 for a in ("line", "samp") for b in ("num", "den")}
    terms |= {f"{a}_{b}": 20.0 for a in ("line", "samp", "lat", "long", "height") for b in ("off", "scale")}
    path = write_tiff(tmp_path / "a.tif", fields()[0], crs=None, transform=None, rpcs=RPC(**terms))
    hc.write_scene(hc.open_scene(path)[:, 5:, 8:], tmp_path / "b.tif")
    with rasterio.open(tmp_path / "b.tif") as source:
        assert (source.rpcs.line_off, source.rpcs.samp_off, source.rpcs.lat_off) == (15, 12, 20)


def test_a_grid_that_envi_cannot_hold_is_refused(tmp_path):
    path = write_tiff(tmp_path / "a.tif", fields()[0], transform=TRANSFORM @ Affine.shear(20, 0))
    with pytest.raises(hc.HsiclustError, match=r"Write a \.tif"):
        hc.write_scene(hc.open_scene(path), tmp_path / "b.hdr")


@pytest.mark.parametrize(("top", "dtype"), [(255, "uint8"), (256, "uint16")])
def test_a_map_keeps_its_labels_names_and_colours(tmp_path, top, dtype):
    values, name = np.array([[0, 2], [top, 2]]), '<b>&"Wald ä'
    attrs = {"names": {2: name}, "colours": {2: (1, 2, 3)}}
    grid = Grid((2, 2), rasterio.CRS.from_string(CRS), TRANSFORM)
    write_map(lazy_layer(grid, int, lambda window: values[window.slices], attrs), tmp_path / "map.tif")
    with rasterio.open(tmp_path / "map.tif") as source:
        assert (source.dtypes, source.nodata, source.crs, source.transform) == ((dtype,), 0, CRS, TRANSFORM)
        assert np.array_equal(source.read(1), values) and source.colormap(1)[2] == (1, 2, 3, 255)
    assert hc.open_labels(tmp_path / "map.tif").attrs["names"][2] == name


def test_default_colours_differ():
    assert len(set(default_colours(range(1, 1001)).values())) == 1000
