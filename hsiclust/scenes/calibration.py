"""From a camera's counts to reflectance, by a white and a dark reference."""

import logging
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr

from hsiclust.cube.bands import Bands
from hsiclust.cube.lazy import ReadBands, as_slice, lazy_step, window_reader
from hsiclust.cube.packing import Packing
from hsiclust.cube.scene import name_of
from hsiclust.cube.windows import Window, tiles
from hsiclust.errors import HsiclustError
from hsiclust.io.header import Header
from hsiclust.io.readers import open_source
from hsiclust.io.source import Source
from hsiclust.io.staging import PathLike
from hsiclust.scenes.steps import with_files

log = logging.getLogger(__name__)
_FULL_SCALES = [2**bits - 1 for bits in (8, 10, 12, 14, 16)]
_EXPOSURE_KEYS = ("tint", "tint1", "tint2", "integration time", "exposure", "shutter")


def as_reflectance(
    cube: xr.DataArray, white: PathLike | None, dark: PathLike | None, header: Header | None = None
) -> xr.DataArray:
    """(counts - dark) / (white - dark), for each column and band. `header` is the scene's, for its exposure."""
    if white is None:
        raise HsiclustError("A dark reference alone gives no reflectance. Give the white one too, with --white.")
    references = [_reference(path, cube) for path in (white, dark) if path is not None]
    bright, is_saturated = _mean_line(references[0])
    floor = _mean_line(references[1])[0] if dark is not None else np.zeros_like(bright)
    span = bright - floor
    usable = (span > 0) & ~is_saturated
    if np.mean(span > 0) < 0.5:
        raise HsiclustError(f"The white reference {white} is no brighter than the dark one. Are the two swapped?")
    if not usable.all():
        log.warning(
            "%s is saturated, or no brighter than the dark, in %d of its columns and bands. These get no data.",
            white,
            np.count_nonzero(~usable),
        )
    scale = _exposure_ratio(references[0], header) / np.where(usable, span, np.nan)
    shape = (len(cube), 1, cube.shape[2])
    subtracted, gain = (np.broadcast_to(own[:, None].astype(np.float32), shape) for own in (floor, scale))
    calibrated = lazy_step(cube, partial(_read, window_reader(cube.variable), subtracted, gain))
    calibrated.encoding["packing"] = Packing.of(calibrated)
    return with_files(calibrated, [file for reference in references for file in reference.files])


def _read(read: ReadBands, floor: np.ndarray, gain: np.ndarray, bands: np.ndarray, window: Window) -> np.ndarray:
    here = as_slice(bands), slice(None), window.slices[1]
    values = np.subtract(read(bands, window), floor[here], dtype=np.float32)
    values *= gain[here]
    return values


def _reference(path: PathLike, cube: xr.DataArray) -> Source:
    if not Path(path).expanduser().exists():
        raise HsiclustError(f"The reference {path} is missing. Give one with --white or --dark.")
    reference = open_source(path)
    count, _, width = reference.shape
    if count != len(cube) or width not in (1, cube.shape[2]):
        raise HsiclustError(
            f"{path} has {count} bands and {width} columns, but {name_of(cube)} has {len(cube)} and {cube.shape[2]}. "
            "Give references that were taken with the scene's settings."
        )
    ours, theirs = Bands.of(cube).wavelengths, reference.bands.wavelengths
    if ours is not None and theirs is not None and np.abs(ours - theirs).max() > 1:
        raise HsiclustError(f"{path} has other wavelengths than {name_of(cube)}. Give that camera's references.")
    return reference


def _mean_line(reference: Source) -> tuple[np.ndarray, np.ndarray]:
    """The (band, x) mean over all lines, and where most lines are at the top of the camera's range."""
    count, height, width = reference.shape
    sums, counts = np.zeros((2, count, width))
    highest, at_highest = -np.inf, np.zeros((count, width))
    for window in tiles((height, width), (32, width)):
        values = reference.values(np.arange(count), window)
        sums += np.nansum(values, axis=1, dtype=float)
        counts += np.isfinite(values).sum(1)
        if (top := np.fmax.reduce(values, axis=None)) > highest:
            highest, at_highest = top, np.zeros((count, width))
        at_highest += (values == highest).sum(1)
    is_saturated = (2 * at_highest > height) & (highest in _FULL_SCALES)
    # A reference of one value throughout is made up, and not saturated.
    return sums / np.where(counts, counts, np.nan), is_saturated & ~is_saturated.all()


def _exposure_ratio(white: Source, header: Header | None) -> float:
    """How much longer the white reference was exposed than the scene, if both headers say."""
    if header is None or white.header is None:
        return 1.0
    ratios = set()
    for key in _EXPOSURE_KEYS:
        try:
            ratios.add(round(float(white.header.get(key)) / float(header.get(key)), 6))
        except (ValueError, ZeroDivisionError):
            continue
    if len(ratios) > 1:
        raise HsiclustError(
            f"{white.name} and the scene differ in their detectors' exposures. Take both with the same."
        )
    ratio = ratios.pop() if ratios else 1.0
    if ratio != 1:
        log.info("%s was exposed %g times as long as the scene, which is allowed for.", white.name, ratio)
    return ratio
