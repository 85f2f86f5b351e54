"""A scene as another sensor would measure it."""

from __future__ import annotations

import logging
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
import xarray as xr

from hsiclust.cube.bands import Bands
from hsiclust.cube.blocks import BlockReader
from hsiclust.cube.lazy import lazy_step
from hsiclust.cube.scene import Scene
from hsiclust.cube.windows import Window
from hsiclust.errors import HsiclustError
from hsiclust.scenes.opening import CubeLike, to_cube
from hsiclust.scenes.steps import with_files
from hsiclust.spectra.responses import Responses, resampling, responses_of

log = logging.getLogger(__name__)


def resample(cube: CubeLike, to: Any) -> xr.DataArray:
    """Simulate what another sensor would measure. The pixels stay as they are.

    Only the bands that pass the screening are used. A new band that they do not span is left out, with a message.

    Parameters
    ----------
    cube : cube or path
        The scene, with wavelengths.
    to : str, path, cube or list
        A sensor ("sentinel-2a", "sentinel-2b", "sentinel-2c", "landsat-8" or "landsat-9"), another scene, a table with
        a "wavelength" and a "fwhm" for each filter, or such pairs in nanometres.

    Returns
    -------
    xarray.DataArray
        A lazy cube of the new bands. Each keeps its number among those of `to`, counted from 1.

    Examples
    --------
    >>> hc.resample(SAMPLE, [(550, 40), (850, 100)])["wavelength"].values.tolist()
    [550.0, 850.0]
    """
    import_module("rioxarray")  # brings `.rio`
    return resampled(to_cube(cube), responses_of(to))


def resampled(cube: xr.DataArray, wanted: Responses) -> xr.DataArray:
    scene = Scene(cube)
    scene.release_sample()
    matrix, covered = resampling(Responses.of_bands(scene.bands, scene.name), wanted)
    if not covered.all():
        missing = ", ".join(f"{centre:g}" for centre in wanted.centres[~covered][:8])
        missing += " nm" if (~covered).sum() <= 8 else f" nm and {(~covered).sum() - 8} more"
        if not covered.any():
            raise HsiclustError(f"{scene.name} has no usable bands around any of the wanted ones: {missing}.")
        log.info("%s: left out the bands at %s, which its usable bands do not span", scene.name, missing)
    bands = Bands(np.flatnonzero(covered) + 1, wanted.centres[covered], wanted.fwhm[covered])
    read = partial(_read, scene.reader, matrix[covered].astype(np.float32))
    result = lazy_step(scene.cube, read, bands.coords() | {"good": ("band", np.ones(len(bands), bool))})
    return with_files(result.assign_attrs(band_count=len(wanted.centres)), wanted.files)


def _read(reader: BlockReader, matrix: np.ndarray, bands: np.ndarray, window: Window) -> np.ndarray:
    """Summed band by band, since BLAS would round differently for each shape of window."""
    block = reader(window)
    values = np.zeros((len(bands), *window.shape), np.float32)
    for out, weights in zip(values, matrix[bands], strict=True):
        for given in np.flatnonzero(weights > 1e-6):
            out += weights[given] * block.values[given]
    values[:, ~block.valid] = np.nan
    return values
