"""MATLAB files of any version, in the layouts of the well-known data sets."""

import logging
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hsiclust.cube.bands import Bands, to_nanometres
from hsiclust.errors import HsiclustError
from hsiclust.io.arrays import from_array
from hsiclust.io.kinds import first_bytes, kind_of
from hsiclust.io.maps import layer_attrs
from hsiclust.io.request import Request
from hsiclust.io.source import Source

log = logging.getLogger(__name__)
_NUMBERS = re.compile(r"double|single|u?int\d+|logical")
_EXPECTED = {2: "a 2-D array (y, x)", 3: "a 3-D cube (y, x, band)"}


@dataclass(frozen=True)
class _Array:
    """A variable, or a struct's field under a name such as "hsi.Data". Shapes and values are in MATLAB's order."""

    shape: tuple[int, ...]
    values: Callable[[], np.ndarray]
    lazy_cube: Callable[[], Source] | None = None
    is_text: bool = False


def open_matlab(request: Request) -> Source:
    """Version 7.3 is HDF5, and its cubes are streamed. Older versions are loaded whole."""
    path = request.path
    if (first_bytes(path) or b"").startswith(b"MATLAB 7.3"):
        from hsiclust.io.hdf5 import opened_hdf5

        with opened_hdf5(path) as file:
            return _open(_hdf5_arrays(file), request)
    try:
        return _open(_classic_arrays(path), request)
    except (HsiclustError, MemoryError):
        raise
    except Exception as error:  # scipy's parser fails in many ways
        kind = kind_of(path)
        cause = f"{kind.name}, not a MATLAB file" if kind and "MATLAB" not in kind.name else "truncated or damaged"
        raise HsiclustError(f"{path} is {cause} ({error}). Copy or save it again.") from error


def _classic_arrays(path: Path) -> dict[str, _Array]:
    import scipy.io

    def load(name: str) -> np.ndarray:
        return scipy.io.loadmat(path, variable_names=[name])[name]

    arrays = {}

    def add(name: str, value: np.ndarray) -> None:
        if value.dtype.names and value.size == 1:
            for field in value.dtype.names:
                add(f"{name}.{field}", np.asarray(value[field].item()))
        elif value.dtype.kind in "buif":
            arrays[name] = _Array(value.shape, value.view)
        elif value.dtype == object and all(np.asarray(cell).dtype.kind == "U" for cell in value.flat):
            texts = np.array(["".join(cell) for cell in value.flat])
            arrays[name] = _Array(texts.shape, texts.view, is_text=True)

    for name, shape, kind in scipy.io.whosmat(path):
        if _NUMBERS.fullmatch(kind):
            arrays[name] = _Array(shape, partial(load, name))
        elif kind in ("struct", "cell"):
            add(name, load(name))
    return arrays


def _hdf5_arrays(file: Any) -> dict[str, _Array]:
    """HDF5 lists the axes the other way round."""
    from hsiclust.io.hdf5 import plain, source_of

    arrays = {}

    def add(name: str, item: Any) -> None:
        is_numeric = _NUMBERS.fullmatch(str(plain(item.attrs.get("MATLAB_class", "double"))))
        if hasattr(item, "shape") and is_numeric and not name.startswith("#") and "MATLAB_empty" not in item.attrs:
            lazy = partial(source_of, item, (0, 2, 1)) if item.ndim == 3 else None
            arrays[name.replace("/", ".")] = _Array(item.shape[::-1], lambda: item[()].T, lazy)

    file.visititems(add)
    return arrays


def _open(arrays: Mapping[str, _Array], request: Request) -> Source:
    path, size = request.path, _image_size(arrays)
    abundances = "A" in arrays and "M" in arrays and request.variable in (None, "A")
    if request.dimensions == 2 and abundances:
        return _largest_shares(arrays, size, path)
    name = _choose(arrays, size, request)
    array = arrays[name]
    if array.lazy_cube and request.dimensions == 3:
        source = array.lazy_cube()
    else:
        values = array.values()
        if request.dimensions == 3 and size and _is_flat_cube(array, size):
            values = _as_image(values, size)
        source = from_array(values, path, request.dimensions, files=(path.absolute(),))
    source.tags = {"variable": name}
    if request.dimensions == 3:
        source.bands = _bands(arrays, len(source.bands))
    elif name.endswith("sceneLabels.labels"):  # MUUFL Gulfport
        source.nodata = -1
        source.tags |= _names(arrays.get(name.removesuffix("labels") + "Materials_Type"))
    return source


def _choose(arrays: Mapping[str, _Array], size: tuple[int, int] | None, request: Request) -> str:
    numeric = {name: array for name, array in arrays.items() if not array.is_text}
    if request.variable in numeric:
        return str(request.variable)
    if request.dimensions == 3:
        fitting = [name for name, array in numeric.items() if len(array.shape) == 3 or _is_flat_cube(array, size)]
        # Beside a cube there may be a colour picture, heights or abundances.
        likely = [name for name in fitting if name != "A" and not re.search("(?i)rgb|lidar", name)]
    else:
        fitting = [name for name, array in numeric.items() if len(array.shape) == 2 and min(array.shape) > 1]
        likely = [name for name in fitting if name.endswith("sceneLabels.labels")]
    likely = likely or fitting
    likely = [name for name in likely if "." not in name] or likely
    if len(likely) == 1 and request.variable is None:
        return likely[0]
    held = ", ".join(f"{name} {array.shape}" for name, array in list(numeric.items())[:20]) or "no arrays"
    if request.variable or not fitting:
        wanted = f"'{request.variable}'" if request.variable else f"that is {_EXPECTED[request.dimensions]}"
        raise HsiclustError(f"{request.path} has no variable {wanted}. It holds {held}.")
    option = "--variable" if request.dimensions == 3 else "the field option"
    raise HsiclustError(f"{request.path} has several variables that could be meant: {held}. Name one with {option}.")


def _image_size(arrays: Mapping[str, _Array]) -> tuple[int, int] | None:
    """Data sets for unmixing, such as Jasper Ridge, store a (band, pixel) matrix beside `nRow` and `nCol`."""
    if not all(name in arrays and math.prod(arrays[name].shape) == 1 for name in ("nRow", "nCol")):
        return None
    return int(arrays["nRow"].values().item()), int(arrays["nCol"].values().item())


def _is_flat_cube(array: _Array, size: tuple[int, int] | None) -> bool:
    return size is not None and len(array.shape) == 2 and min(array.shape) > 1 and math.prod(size) in array.shape


def _as_image(matrix: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """(y, x, band) from a matrix whose pixels run down the columns, as MATLAB's do."""
    by_pixel = matrix.T if matrix.shape[1] == math.prod(size) else matrix
    return by_pixel.reshape(size[1], size[0], -1).transpose(1, 0, 2)


def _largest_shares(arrays: Mapping[str, _Array], size: tuple[int, int] | None, path: Path) -> Source:
    """Labels from an unmixing: the abundances `A` of the endmembers `M`, which `cood` names."""
    shares = arrays["A"].values()
    if shares.ndim == 2:
        side = math.isqrt(shares.shape[1])
        size = size or (side, side)
        if math.prod(size) != shares.shape[1]:
            raise HsiclustError(f"{path} does not say how its pixels form an image. Add the variables nRow and nCol.")
        shares = _as_image(shares, size)
    log.info("%s holds abundances: each pixel's class is the material with the largest share.", path.name)
    labels = np.where(shares.max(2) > 0, shares.argmax(2) + 1, 0)
    return from_array(labels, path, 2, files=(path.absolute(),), tags=_names(arrays.get("cood")))


def _names(listed: _Array | None) -> dict[str, str]:
    """The tags that name the classes from 1. A name such as "2-water" loses its number."""
    names = [re.sub(r"^\d+-", "", name) for name in listed.values()] if listed and listed.is_text else []
    return {key: text for key, text in layer_attrs({}, dict(enumerate(names, 1))).items() if isinstance(text, str)}


def _bands(arrays: Mapping[str, _Array], count: int) -> Bands:
    def listed(pattern: str) -> np.ndarray | None:
        for name, array in arrays.items():
            is_list = not array.is_text and math.prod(array.shape) == max(array.shape) == count
            if is_list and re.fullmatch(pattern, name.rpartition(".")[2], re.IGNORECASE):
                return array.values().ravel().astype(float)
        return None

    centres, fwhm = to_nanometres(listed("wavelengths?|wl|wvl|lambda"), listed("fwhm"), None)
    return Bands(np.arange(1, count + 1), centres, fwhm, total=count)
