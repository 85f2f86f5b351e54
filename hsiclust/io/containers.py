"""Files of named arrays: HDF5, NetCDF and Zarr. One is a sensor's product, or else is read by the CF conventions."""

import warnings
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import xarray as xr

from hsiclust.cube.bands import Bands
from hsiclust.cube.grid import Grid
from hsiclust.cube.windows import Window
from hsiclust.errors import HsiclustError, require
from hsiclust.io.arrays import ArraySource
from hsiclust.io.cf import Variable, open_cf
from hsiclust.io.hdf5 import Axes, block_for, cf_packing, opened_hdf5, plain, source_of
from hsiclust.io.kinds import first_bytes
from hsiclust.io.products import aviris, emit, neon, pace, prisma, tanager
from hsiclust.io.raw import RawSource
from hsiclust.io.request import Request
from hsiclust.io.source import Source, check_shape, states_of

PRODUCTS = (emit, prisma, neon, aviris, pace, tanager)


def open_container(request: Request) -> Source:
    """An HDF5 or NetCDF file. A product is known by what it holds, not by its name."""
    if (first_bytes(request.path) or b"").startswith((b"CDF\x01", b"CDF\x02")):
        return _open_classic_netcdf(request)
    with opened_hdf5(request.path) as file:
        for product in PRODUCTS if request.variable is None else ():
            if product.recognises(file):
                return product.open_product(file, request)
        variables: dict[str, Variable] = {}
        file.visititems(partial(_add_variable, variables))
        return open_cf(variables, request)


def _add_variable(variables: dict[str, Variable], name: str, item: Any) -> None:
    # NetCDF stores a dimension without coordinates as an array of zeros.
    if not isinstance(item, h5py.Dataset) or "not a netCDF variable" in str(item.attrs.get("NAME")):
        return
    dims = tuple(dim[0].name.rpartition("/")[2] if len(dim) else "" for dim in item.dims)
    dims = (name.rpartition("/")[2],) if item.is_scale and item.ndim == 1 else dims
    attrs = {key: plain(item.attrs[key]) for key in item.attrs if not key.endswith("_LIST")}
    variables[name] = Variable(dims, item.shape or (), attrs, lambda: np.asarray(item[()]), partial(source_of, item))


def _described(
    path: Path, shape: tuple[int, ...], dtype: np.dtype, attrs: dict[str, Any], axes: Axes
) -> dict[str, Any]:
    if dtype.kind not in "buif":
        raise HsiclustError(f"{path} holds values of type {dtype}, where real numbers are needed.")
    count, height, width = (1 if axis is None else shape[axis] for axis in axes)
    check_shape(path, (count, height, width))
    bands = Bands(np.arange(1, count + 1), total=count)
    return {"name": str(path), "grid": Grid((height, width)), "bands": bands, **cf_packing(attrs, count)}


def _open_classic_netcdf(request: Request) -> Source:
    """What xarray writes when only SciPy is installed. SciPy finds the arrays, which are then read as raw binaries."""
    from scipy.io import netcdf_file

    path = request.path

    def raw(data: np.ndarray, attrs: dict[str, Any], axes: Axes) -> RawSource:
        whole = data
        while isinstance(whole.base, np.ndarray):
            whole = whole.base
        stored = data.dtype
        if attrs.get("_Unsigned") == "true":  # the format has only signed types
            stored = np.dtype(stored.str.replace("i", "u"))
            attrs = attrs | {key: attrs[key] % 256**stored.itemsize for key in attrs.keys() & {"_FillValue"}}
        return RawSource(
            files=(path.absolute(),),
            watched=states_of(path),
            dtype=stored.newbyteorder("="),
            binary=path.absolute(),
            stored_dtype=stored,
            strides=tuple(0 if axis is None else data.strides[axis] for axis in axes),
            skip=data.ctypes.data - whole.ctypes.data,
            **_described(path, data.shape, stored, attrs, axes),
        )

    def variables_of(file: Any) -> dict[str, Variable]:
        variables = {}
        for name, own in file.variables.items():
            attrs = {key: plain(value) for key, value in own._attributes.items()}
            variables[name] = Variable(own.dimensions, own.shape, attrs, own.data.copy, partial(raw, own.data, attrs))
        return variables

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Cannot close a netcdf_file")  # while an error still refers to an array
        try:
            with netcdf_file(path, mmap=True) as file:
                return open_cf(variables_of(file), request)
        except (ValueError, TypeError, LookupError, OverflowError) as error:
            raise HsiclustError(f"{path} is a classic NetCDF file that is truncated or malformed: {error}.") from error


class _ZarrSource(ArraySource):
    def read_stored(self, bands: np.ndarray, window: Window) -> np.ndarray:
        try:
            return super().read_stored(bands, window)
        except (OSError, ValueError, RuntimeError, EOFError) as error:
            raise HsiclustError(f"{self.name} has a chunk that is truncated or damaged: {error}.") from error


def open_zarr(request: Request) -> Source:
    """A Zarr store of version 2 or 3 in a folder."""
    require("zarr", "zarr", "Reading Zarr")
    path = request.path
    metadata = [
        file.absolute() for name in ("zarr.json", ".z*") for file in (*path.glob(name), *path.glob(f"*/{name}"))
    ]

    def source(variable: xr.Variable, axes: Axes) -> Source:
        described = _described(path, variable.shape, variable.dtype, variable.attrs, axes)
        chunks = variable.encoding.get("chunks", variable.shape)
        names = {
            variable.dims[axis]: name for axis, name in zip(axes, ("band", "y", "x"), strict=True) if axis is not None
        }
        array = variable.isel({dim: 0 for dim in variable.dims if dim not in names}).transpose(*names)
        shape = len(described["bands"]), variable.shape[axes[1]], variable.shape[axes[2]]
        return _ZarrSource(
            files=tuple(metadata),
            watched=states_of(*metadata),
            dtype=variable.dtype,
            array=array if array.ndim == 3 else array.values[None],
            block=block_for((chunks[axes[1]], chunks[axes[2]]), shape, variable.dtype),
            **described,
        )

    try:
        dataset = xr.open_dataset(path.absolute(), engine="zarr", decode_cf=False, cache=False, consolidated=False)
        variables = {
            str(name): Variable(tuple(map(str, own.dims)), own.shape, own.attrs, own.to_numpy, partial(source, own))
            for name, own in dataset.variables.items()
        }
        return open_cf(variables, request)
    except (ValueError, TypeError, LookupError) as error:
        raise HsiclustError(f"{path} is not a whole Zarr store as xarray writes one: {error}") from error
