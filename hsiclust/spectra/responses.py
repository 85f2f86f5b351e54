"""The responses of some bands, and the weights that compute them from other bands."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import xarray as xr

from hsiclust.cube.bands import Bands
from hsiclust.errors import HsiclustError
from hsiclust.io.band_lists import read_wavelengths
from hsiclust.io.readers import open_source
from hsiclust.io.source import MAX_BANDS
from hsiclust.spectra.sensors import SENSORS

LEAST_COVERAGE = 0.8  # of a band's response, that the given bands must span for it to be computed
WIDEST_STEP = 3.5  # in widths of the given bands; across a wider gap nothing is interpolated
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_PLACES = np.linspace(-1.5, 1.5, 241)  # at which a response is sampled, in widths from its centre


@dataclass(frozen=True, eq=False)
class Responses:
    """Bands by their centres and full widths at half maximum, in nanometres."""

    centres: np.ndarray
    fwhm: np.ndarray
    flat_topped: bool = False  # as a multispectral sensor's filters are; else Gaussian, as a spectrometer's bands
    names: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()  # that they were read from

    @classmethod
    def of_bands(cls, bands: Bands, name: object) -> Self:
        """Bands without a stated width are taken to be as wide as they are apart."""
        if bands.wavelengths is None:
            raise HsiclustError(f"{name} has no wavelengths to resample by. Give them with --wavelengths.")
        stated = bands.fwhm is not None and (bands.fwhm > 0).all()
        return cls(bands.wavelengths, bands.fwhm if stated else _spacing(bands.wavelengths))  # type: ignore[arg-type]


class Resampling(NamedTuple):
    matrix: np.ndarray  # (wanted band, given band), each row summing to 1
    covered: np.ndarray  # which wanted bands the given ones span; the other rows are 0


def responses_of(target: Any) -> Responses:
    """From a sensor's name, a table of filters, another scene or its file, or (centre, width) pairs."""
    if isinstance(target, Responses):
        return target
    if isinstance(target, xr.DataArray):
        return Responses.of_bands(Bands.of(target), target.attrs.get("source", "The other cube"))
    if not isinstance(target, str | os.PathLike):
        return _of_pairs(target, "The list of filters")
    by_letters = {re.sub(r"\W", "", name): name for name in SENSORS}
    if sensor := by_letters.get(re.sub(r"[\W_]", "", str(target).lower())):
        names, centres, widths = SENSORS[sensor]
        return Responses(np.array(centres), np.array(widths, float), flat_topped=True, names=names)
    path = Path(target).expanduser()
    if not path.exists() and not path.suffix:
        raise HsiclustError(f"{target} is neither a file nor a known sensor. The sensors are {', '.join(SENSORS)}.")
    if path.suffix.lower() in _TABLE_SUFFIXES:
        listed, fwhm = read_wavelengths(path, None)
        if fwhm is None:
            raise HsiclustError(f"{path} gives no widths. It needs a row a filter, with 'wavelength' and 'fwhm'.")
        return _of_pairs(np.column_stack([listed, fwhm]), path, (path.absolute(),))
    source = open_source(path)
    bands = Responses.of_bands(source.bands, path)
    return Responses(bands.centres, bands.fwhm, files=source.files)


def _of_pairs(pairs: Any, name: object, files: tuple[Path, ...] = ()) -> Responses:
    try:
        centres, widths = np.array(pairs, float, ndmin=2).T
    except (TypeError, ValueError):
        raise HsiclustError(f"{name} must hold a centre and a width for each filter, in nanometres.") from None
    if not (np.isfinite(centres) & (widths > 0) & (widths < 2 * centres)).all() or len(centres) > MAX_BANDS:
        raise HsiclustError(f"{name} must hold up to {MAX_BANDS:,} filters, each with a centre and a width above 0.")
    return Responses(centres, widths, files=files)


def resampling(given: Responses, wanted: Responses) -> Resampling:
    """The weights that integrate each wanted response over the straight lines between the given bands.

    The given bands and those lines already blur the spectrum, so a Gaussian response is narrowed by as much.
    """
    order = np.argsort(given.centres, kind="stable")
    centres, widths = given.centres[order], given.fwhm[order]
    spacing = _spacing(centres)
    if wanted.flat_topped:
        remaining, response = wanted.fwhm, 0.5 ** ((2 * _PLACES) ** 12)
    else:
        blur = np.interp(wanted.centres, centres, widths**2 + spacing**2)
        remaining, response = np.sqrt(np.maximum(wanted.fwhm**2 - blur, 0)), 0.5 ** ((2 * _PLACES) ** 2)
    places = wanted.centres[:, None] + remaining[:, None] * _PLACES

    above = np.minimum(np.searchsorted(centres, places), len(centres) - 1)
    below = np.maximum(above - 1, 0)
    step = centres[above] - centres[below]
    share = np.clip((places - centres[below]) / np.maximum(step, 1e-9), 0, 1)
    nearest = np.where(share > 0.5, above, below)
    between = (places >= centres[0]) & (places <= centres[-1]) & (step <= WIDEST_STEP * widths[nearest])
    weights = response * (between | (np.abs(places - centres[nearest]) <= widths[nearest] / 2))
    share = np.where(between, share, share > 0.5)

    matrix, rows = np.zeros((len(wanted.centres), len(centres))), np.arange(len(wanted.centres))[:, None]
    np.add.at(matrix, (rows, order[below]), weights * (1 - share))
    np.add.at(matrix, (rows, order[above]), weights * share)
    covered = weights.sum(1) >= LEAST_COVERAGE * response.sum()
    matrix[~covered] = 0
    return Resampling(matrix / np.maximum(matrix.sum(1, keepdims=True), 1e-30), covered)


def _spacing(centres: np.ndarray) -> np.ndarray:
    """How far apart the bands usually are around each, whatever gaps and overlaps there may be."""
    if len(centres) < 2:
        return np.ones(len(centres))
    order = np.argsort(centres, kind="stable")
    steps = np.pad(np.diff(centres[order]), (3, 3), "symmetric")
    usual = np.median(np.lib.stride_tricks.sliding_window_view(steps, 6), axis=1)
    return np.maximum(usual, 1e-3)[np.argsort(order)]
