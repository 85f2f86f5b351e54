"""HDF5, NetCDF, Zarr and MATLAB files that are no sensor's product."""

import pickle

import h5py
import numpy as np
import pytest
import scipy.io
import xarray as xr

import hsiclust as hc
from hsiclust.cube.grid import grid_of
from hsiclust.cube.windows import Window
from hsiclust.io.hdf5 import source_of
from tests.scenes import fields, wavelengths, write_tiff

STORED, TRUTH = fields(9, 14, 6)


@pytest.mark.parametrize("seed", range(24))
def test_any_layout_of_an_array_is_read_alike(tmp_path, seed):
    random = np.random.default_rng(seed)
    axes = random.permutation(4)  # the last is a spare axis of length 1
    stored = np.moveaxis(STORED[..., None], range(4), axes).astype(random.choice([">i2", "<f4", "<f8"]))
    chunks = {"chunks": tuple(int(random.integers(1, length + 1)) for length in stored.shape)}
    layouts = [{}, chunks, chunks | {"compression": "gzip"}, chunks | {"compression": "gzip", "shuffle": True}]
    layouts += [chunks | {"compression": "lzf"}, chunks | {"compression": "gzip", "fletcher32": True}]
    with h5py.File(tmp_path / "a.h5", "w", userblock_size=512) as file:
        file.create_dataset("a", data=stored, **layouts[seed % 6])
    with h5py.File(tmp_path / "a.h5") as file:
        source = source_of(file["a"], tuple(axes[:3].tolist()))
    assert np.array_equal(source.read([4, 0, 1], Window(2, 3, 6, 10)), STORED[[4, 0, 1], 2:8, 3:13])


def test_chunks_that_were_never_written_hold_the_fill(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        array = file.create_dataset("a", (2, 4, 4), "i2", chunks=(2, 2, 2), compression="gzip", fillvalue=-1)
        array[:, :2] = 5
    with h5py.File(tmp_path / "a.h5") as file:
        source = source_of(file["a"], (0, 1, 2))
    assert source.read([1], Window(0, 0, 4, 1)).ravel().tolist() == [5, 5, -1, -1]


def save(array, path, **options):
    if path.suffix == ".zarr":
        array.to_zarr(path, consolidated=False, **options)
    else:
        array.to_netcdf(path, engine="scipy")
    return path


@pytest.fixture
def cube(tmp_path):
    return hc.open_scene(write_tiff(tmp_path / "a.tif", STORED, wavelengths(6), nodata=int(STORED[0, 0, 0]))).load()


@pytest.mark.parametrize(("name", "options"), [("a.nc", {}), ("a.zarr", {"zarr_format": 2}), ("b.zarr", {})])
@pytest.mark.parametrize("form", ["as it is", "packed, south up, bands last", "by wavelength, at a time"])
def test_what_xarray_writes_opens_as_the_same_cube(tmp_path, cube, name, options, form):
    array = cube.rename("rho")
    if form.startswith("packed"):
        array = array.isel(y=slice(None, None, -1)).transpose("y", "x", "band")
        array.encoding = {"dtype": "i2", "scale_factor": 0.5, "add_offset": 100.0, "_FillValue": -32768}
    elif form.startswith("by"):
        array = array.swap_dims(band="wavelength").drop_vars("band").expand_dims("time")
    found = pickle.loads(pickle.dumps(hc.open_scene(save(array, tmp_path / name, **options))))
    assert np.array_equal(found, cube, equal_nan=True)
    assert grid_of(found) == grid_of(cube)
    assert np.array_equal(found["wavelength"], cube["wavelength"])


def test_a_choice_of_variables_and_a_cut_file(tmp_path, cube):
    path = save(xr.Dataset({"rho": cube, "error": cube * 0}), tmp_path / "a.nc")
    with pytest.raises(hc.HsiclustError, match=r"several variables.*--variable"):
        hc.open_scene(path)
    assert np.array_equal(hc.open_scene(path, variable="rho"), cube, equal_nan=True)
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(hc.HsiclustError, match="truncated"):
        hc.open_scene(path, variable="rho")


def test_a_map_in_netcdf_is_a_label_layer(tmp_path, cube):
    labels = hc.cluster(cube, 3).labels
    found = hc.open_labels(save(labels, tmp_path / "a.nc"), like=cube)
    assert np.array_equal(found, labels) and found.attrs["names"] == {}
    assert hc.evaluate(tmp_path / "a.nc", TRUTH).matching == "one-to-one"


def test_matlab_7_3_has_its_axes_reversed(tmp_path):
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        file["hsi/Data"], file["hsi/wavelength"], file["gt"] = STORED.transpose(0, 2, 1), [wavelengths(6)], TRUTH.T
    with (tmp_path / "a.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    cube = hc.open_scene(tmp_path / "a.mat")
    assert np.array_equal(cube, STORED) and np.array_equal(cube["wavelength"], wavelengths(6))
    assert np.array_equal(hc.open_labels(tmp_path / "a.mat", like=cube), TRUTH)


def test_the_layout_of_muufl_gulfport(tmp_path):
    names = np.array(["trees", "grass", "sand", "road"], object)
    labels = {"labels": np.where(TRUTH == 4, -1, TRUTH.astype(float)), "Materials_Type": names}
    scene = {"Data": STORED.transpose(1, 2, 0), "RGB": np.zeros((9, 14, 3)), "valid_mask": TRUTH > 0}
    scipy.io.savemat(
        tmp_path / "a.mat", {"hsi": scene | {"info": {"wavelength": wavelengths(6)}, "sceneLabels": labels}}
    )
    cube = hc.open_scene(tmp_path / "a.mat")
    assert np.array_equal(cube, STORED) and np.array_equal(cube["wavelength"], wavelengths(6))
    found = hc.open_labels(tmp_path / "a.mat", like=cube)
    assert np.array_equal(found, TRUTH % 4) and found.attrs["names"] == {1: "trees", 2: "grass", 3: "sand"}


def test_the_layout_of_jasper_ridge(tmp_path):
    shares = np.eye(4)[TRUTH.ravel("F") - 1].T * 0.6 + 0.1
    size, names = (
        {"nRow": np.uint8(9), "nCol": np.uint8(14)},
        np.array(["1-tree", "2-water", "3-dirt", "4-road"], object),
    )
    scipy.io.savemat(tmp_path / "a.mat", {"Y": STORED.reshape(6, -1, order="F"), **size})
    scipy.io.savemat(tmp_path / "gt.mat", {"A": shares, "M": np.ones((6, 4)), "cood": names, **size})
    assert np.array_equal(hc.open_scene(tmp_path / "a.mat"), STORED)
    found = hc.open_labels(tmp_path / "gt.mat")
    assert np.array_equal(found, TRUTH) and found.attrs["names"][2] == "water"
