"""Filters of one width, to choose among in place of a scene's narrow bands."""

import re
from numbers import Real
from typing import NamedTuple

import numpy as np

from hsiclust.cube.bands import unit_in_nm
from hsiclust.cube.scene import Scene
from hsiclust.errors import HsiclustError
from hsiclust.selection.statistics import Statistics
from hsiclust.spectra.responses import Responses, resampling


class Filters(NamedTuple):
    """A Gaussian filter on the centre of each band around which the scene can simulate one."""

    centres: np.ndarray  # (filters,): indices in `scene.bands`
    response: np.ndarray  # (filters, bands); each row sums to 1
    measured: Statistics  # of the scene's own bands


def width_in_nm(width: float | str) -> float:
    """A filter's width from nanometres, or from a text such as "20nm" or "0.02 um"."""
    value = float(width) if isinstance(width, Real) and not isinstance(width, bool) else np.nan
    if isinstance(width, str) and (match := re.fullmatch(r"\s*(\d+(?:[.,]\d*)?|\.\d+)\s*(\D*)", width)):
        value = float(match[1].replace(",", ".")) * (unit_in_nm(match[2] or "nm") or np.nan)
    if not 0 < value < np.inf:
        raise HsiclustError(f"The width is {width!r}. Give a length above 0, as in 20nm.")
    return value


def filters_for(scene: Scene, statistics: Statistics, width: float) -> Filters:
    """The filters of this full width at half maximum, in nanometres, that the usable bands span."""
    given = Responses.of_bands(scene.bands, scene.name)
    is_wider = width >= given.fwhm * (1 - 1e-6)
    if not is_wider.any():
        raise HsiclustError(
            f"{scene.name}: its narrowest band is {given.fwhm.min():.3g} nm wide, so it cannot show what a filter of "
            f"{width:g} nm would measure. Give a greater width, or none."
        )
    matrix, covered = resampling(given, Responses(given.centres, np.full(len(given.centres), width)))
    centres = np.flatnonzero(covered & is_wider)
    if not len(centres):
        raise HsiclustError(f"{scene.name}: its usable bands span no filter of {width:g} nm. Give a smaller width.")
    return Filters(centres, matrix[centres], statistics)
