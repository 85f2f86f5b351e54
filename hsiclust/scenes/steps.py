"""The lazy steps from a whole cube to the one that a user asked for."""

import os
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from hsiclust.cube.bands import Bands
from hsiclust.cube.blocks import BlockReader
from hsiclust.cube.grid import grid_of
from hsiclust.cube.lazy import lazy_layer
from hsiclust.cube.masks import FILL, MANY_BANDS, reasons_of, with_mask
from hsiclust.cube.scene import files_of, name_of
from hsiclust.cube.windows import Window
from hsiclust.errors import HsiclustError
from hsiclust.io.band_lists import BandList, choose, files_named, read_wavelengths
from hsiclust.io.pairing import companions
from hsiclust.io.staging import PathLike


def with_files(cube: xr.DataArray, paths: Iterable[object]) -> xr.DataArray:
    """The cube, with more files that it is read from. Anything that is not a path is passed over."""
    named = [Path(path).expanduser() for path in paths if isinstance(path, str | os.PathLike)]
    files = [*files_of(cube), *(part.absolute() for path in named for part in sorted(companions(path)))]
    return cube.assign_attrs(files="\n".join(map(str, dict.fromkeys(files)))) if files else cube


def with_wavelengths(cube: xr.DataArray, given: PathLike | ArrayLike, bare_array: bool = False) -> xr.DataArray:
    try:
        centres, fwhm = read_wavelengths(given, len(cube))
    except HsiclustError as error:
        if not bare_array:
            raise
        raise HsiclustError(f"{error} An array's axes must be (y, x, band): transpose it if they are not.") from None
    coords = Bands(cube["band"].values, centres, fwhm).coords()
    return with_files(cube.drop_vars("fwhm", errors="ignore").assign_coords(coords), [given])


def within_mask(cube: xr.DataArray, given: PathLike | ArrayLike) -> xr.DataArray:
    from hsiclust.labels import open_mask  # few runs need it

    inside = open_mask(given, like=cube)
    return with_files(with_mask(cube, inside.variable == 0, ["valid_mask"]), inside.attrs["files"])


def without_invalid(cube: xr.DataArray, given: Any, values: str | Iterable[int] | None) -> xr.DataArray:
    """The cube without the pixels that masks, or these values of a quality layer, mark."""
    from hsiclust.labels.opening import open_invalid

    invalid = open_invalid(given, cube, None if values is None else _whole_numbers(values))
    if invalid.all():
        raise HsiclustError(
            f"The invalid mask leaves no pixel of {name_of(cube)}. If it is a quality layer, name the values to "
            "leave out with --mask-values."
        )
    return with_files(with_mask(cube, invalid.variable, ["invalid_mask"]), invalid.attrs["files"])


def _whole_numbers(given: Any) -> list[int]:
    """From numbers, or from texts such as "3,8-10"."""
    text = ",".join(map(str, np.ravel(list(given) if isinstance(given, set | range) else given)))
    text = re.sub(r"(?<=\d)\s*[-\u2013]\s*(?=\d)", ":", text)
    numbers: list[int] = []
    for term in re.split(r"[\s,;]+", text.strip(" ,;[]")):
        ends = re.fullmatch(r"(-?\d{1,10})(?:\.0)?(?::(\d{1,10}))?", term)
        if not ends or not 0 <= int(ends[2] or ends[1]) - int(ends[1]) <= 65_535:
            raise HsiclustError(f"Cannot read '{term}' in the mask values. Write whole numbers, like 3,8-10.")
        numbers += range(int(ends[1]), int(ends[2] or ends[1]) + 1)
    return numbers


def with_bands(cube: xr.DataArray, bands: BandList | None, exclude: BandList | None) -> xr.DataArray:
    """Some of a cube's bands. Those that are named by number are marked, so that screening keeps them."""
    offered = Bands.of(cube)
    keep, named = np.ones(len(cube), bool), np.zeros(len(cube), bool)
    try:
        if bands is not None:
            keep, named = choose(bands, offered)
        if exclude is not None:
            keep = keep & ~choose(exclude, offered)[0]
        if not keep.any():
            raise HsiclustError("the band lists leave no band.")
    except HsiclustError as error:
        raise HsiclustError(f"{name_of(cube)}: {error}") from error
    if keep.sum() < min(MANY_BANDS, len(cube)):  # too few to tell a fill from bands that happen to be equal
        good = np.flatnonzero(cube["good"].values)
        spread = good[:: max(len(good) // (2 * MANY_BANDS), 1)]
        cube = with_fill_mask(cube, BlockReader.of(cube).take(spread))
    if named.any():
        cube = cube.assign_coords(named=("band", named))
    return with_files(cube.isel(band=keep), [*files_named(bands), *files_named(exclude)])


def with_fill_mask(cube: xr.DataArray, reader: BlockReader) -> xr.DataArray:
    """The cube with a mask of the undeclared fill that the reader's bands show. The mask stays with any subset."""
    if FILL in reasons_of(cube) or len(reader.positions) < 3:
        return cube
    return with_mask(cube, lazy_layer(grid_of(cube), bool, partial(_fill, reader)).variable, [FILL], blank=False)


def _fill(reader: BlockReader, window: Window) -> np.ndarray:
    return reader.fill(reader.values(window))
