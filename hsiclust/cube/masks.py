"""Which pixels take no part in analysis, and why.

A cube may have the coordinate `mask` along y and x: 0, or the place from 1 of a reason in its `flag_meanings`.
"""

from functools import partial

import numpy as np
import xarray as xr

from hsiclust.cube.grid import grid_of
from hsiclust.cube.lazy import ReadBands, lazy_layer, lazy_step, window_reader
from hsiclust.cube.packing import Packing
from hsiclust.cube.windows import Window

NO_DATA, FILL, MISSING_BANDS = "no_data", "fill", "missing_bands"
MANY_BANDS = 8  # from this many on, a real spectrum is never flat


def reasons_of(cube: xr.DataArray) -> list[str]:
    """What the values of the cube's mask mean, from 1 on."""
    return cube["mask"].attrs.get("flag_meanings", "").split() if "mask" in cube.coords else []


def with_mask(cube: xr.DataArray, layer: xr.Variable, reasons: list[str], blank: bool = True) -> xr.DataArray:
    """The cube, lazily, without some pixels. A pixel that was masked before keeps its first reason.

    `layer` is (y, x), and holds 0 or the place from 1 of a pixel's reason. With `blank`, masked values become NaN.
    """
    earlier = reasons_of(cube)
    meanings = list(dict.fromkeys([*earlier, *reasons]))
    codes = np.array([0, *(meanings.index(reason) + 1 for reason in reasons)], np.uint8)
    read = partial(_read_mask, cube["mask"].variable if earlier else None, layer, codes)
    mask = lazy_layer(grid_of(cube), np.uint8, read).variable
    mask.attrs = {"flag_meanings": " ".join(meanings)}
    masked = lazy_step(cube, partial(_read_blanked, window_reader(cube.variable), layer)) if blank else cube
    masked = masked.assign_coords(mask=mask)
    masked.encoding = cube.encoding | masked.encoding
    return masked


def _read_mask(earlier: xr.Variable | None, layer: xr.Variable, codes: np.ndarray, window: Window) -> np.ndarray:
    mask = codes[layer[window.slices].values.astype(np.uint8)]
    if earlier is None:
        return mask
    first = earlier[window.slices].values
    return np.where(first > 0, first, mask)


def _read_blanked(read: ReadBands, layer: xr.Variable, bands: np.ndarray, window: Window) -> np.ndarray:
    values, masked = read(bands, window), layer[window.slices].values != 0
    return np.where(masked, np.float32(np.nan), values) if masked.any() else values


def fill_pixels(values: np.ndarray, packing: Packing) -> np.ndarray:
    """Which pixels of (band, ...) values store one value in every band, as the fill around a flight line does.

    With few bands that happens by chance, so then only the usual fills count: 0 or less, and the type's highest value.
    """
    spectra, none = values.reshape(len(values), -1), np.zeros(values.shape[1:], bool)
    if len(values) < 3:
        return none
    probe = np.arange(0, len(values), max(len(values) // 4, 1))
    if not _is_flat(spectra[probe], packing.take(probe), unknown=True).any():  # spares most pixels the full test
        return none
    flat = _is_flat(spectra, packing, unknown=False)
    if len(values) < MANY_BANDS:
        stored = np.fmax.reduce(packing.stored(spectra))
        highest = np.iinfo(packing.dtype).max if packing.dtype.kind in "iu" else np.inf
        zero = _rounding(packing, 0)
        flat &= (stored <= zero) | np.isclose(stored[:, None], [highest, 32767, 65535], rtol=1e-6).any(1)
    return flat.reshape(none.shape)


def _is_flat(spectra: np.ndarray, packing: Packing, unknown: bool) -> np.ndarray:
    """Whether each pixel's stored values are equal, holes aside. A pixel of nothing but holes gives `unknown`."""
    alike = not (np.ptp(packing.gains) or np.ptp(packing.offsets))
    stored = spectra if alike else packing.stored(spectra)
    with np.errstate(invalid="ignore", over="ignore"):
        lowest = np.fmin.reduce(stored)
        spread = np.fmax.reduce(stored) - lowest
        tolerance = 0 if alike else _rounding(packing, lowest)
    return np.where(np.isnan(spread), unknown, spread <= tolerance)


def _rounding(packing: Packing, stored: np.ndarray | float) -> np.ndarray:
    """How far float32 can move a stored value on its way to a scaled one and back."""
    with np.errstate(all="ignore"):
        return 1e-6 * (np.abs(stored) + np.abs(packing.offsets / packing.gains).max())
