import numpy as np
import pytest
import rioxarray
import scipy.io
import xarray as xr

import hsiclust as hc
from hsiclust.cube.grid import grid_of
from tests.scenes import CRS, TRANSFORM, write_tiff

STORED = np.arange(1, 61, dtype="u2").reshape(5, 4, 3)
IMAGE = STORED.transpose(1, 2, 0)


@pytest.mark.parametrize("array", [IMAGE.copy(), np.asfortranarray(IMAGE.astype(">f8"))])
def test_files_and_arrays_are_y_x_band(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    scipy.io.savemat(tmp_path / "a.mat", {"truth": array[..., 0], "cube": array})
    for cube in hc.open_scene(tmp_path / "a.npy"), hc.open_scene(tmp_path / "a.mat"), hc.as_cube(array):
        assert np.array_equal(cube, STORED) and cube.dtype == "float32" and cube.rio.crs is None


def test_of_several_variables_the_user_names_one(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"before": IMAGE, "after": IMAGE + 1})
    with pytest.raises(hc.HsiclustError, match=r"before .*after .*--variable"):
        hc.open_scene(tmp_path / "a.mat")
    assert np.array_equal(hc.open_scene(tmp_path / "a.mat", variable="after"), STORED + 1)


def test_refusals(tmp_path):
    (tmp_path / "new.mat").write_bytes(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM" + bytes(400))
    np.save(tmp_path / "objects.npy", IMAGE.astype(object))
    np.save(tmp_path / "flat.npy", IMAGE[..., 0])
    for name, cause in {"new.mat": "truncated", "objects.npy": "type object", "flat.npy": "3-D"}.items():
        with pytest.raises(hc.HsiclustError, match=f"{name}.*{cause}"):
            hc.open_scene(tmp_path / name)


def test_a_data_array_is_taken_by_its_names():
    given = xr.DataArray(IMAGE, {"wavelength": [0.4, 0.5, 0.6, 0.7, 0.8]}, ("lat", "lon", "wavelength"))
    cube = hc.as_cube(given, bands="450-650nm")
    assert np.array_equal(cube, STORED[1:3]) and cube.band.values.tolist() == [2, 3]
    with pytest.raises(hc.HsiclustError, match="Name them band, y and x"):
        hc.as_cube(xr.DataArray(IMAGE))


@pytest.mark.parametrize("options", [{}, {"mask_and_scale": True}, {"chunks": True}])
def test_rioxarray_s_cube_means_the_same_as_ours(tmp_path, options):
    path = write_tiff(tmp_path / "a.tif", STORED, nodata=7, edit=lambda out: setattr(out, "scales", [0.5] * 5))
    with rioxarray.open_rasterio(path, **options) as theirs:
        cube = hc.as_cube(theirs)
        assert np.array_equal(cube, hc.open_scene(path), equal_nan=True)
    assert grid_of(cube).crs == CRS and grid_of(cube).transform == TRANSFORM


def test_a_masked_array_keeps_its_holes():
    assert np.isnan(hc.as_cube(np.ma.masked_equal(IMAGE, 1)).values).sum() == 1


def scaled_tiff(folder, scales):
    return write_tiff(folder / "a.tif", STORED, nodata=7, edit=lambda out: setattr(out, "scales", scales))


def test_a_scale_is_applied_once_or_the_array_is_refused(tmp_path):
    path = scaled_tiff(tmp_path, [0.01] * 5)
    masked = rioxarray.open_rasterio(path, masked=True)
    assert np.allclose(hc.as_cube(masked.where(masked > 0)), hc.open_scene(path), equal_nan=True)
    with pytest.raises(hc.HsiclustError, match="scaled already"):
        hc.as_cube(masked * 0.01)


@pytest.mark.filterwarnings("ignore:Scales differ")
@pytest.mark.parametrize("order", [[4, 3, 2, 1, 0], [1, 3]])
def test_each_band_keeps_its_scale(tmp_path, order):
    path = scaled_tiff(tmp_path, [1, 2, 3, 4, 5])
    found = hc.as_cube(rioxarray.open_rasterio(path)[order])
    assert np.array_equal(found, hc.open_scene(path)[order], equal_nan=True)


def test_an_array_with_its_bands_first_is_told_so():
    with pytest.raises(hc.HsiclustError, match=r"\(y, x, band\)"):
        hc.as_cube(STORED, wavelengths=[400, 500, 600, 700, 800])
