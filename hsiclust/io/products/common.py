"""What the readers of products share."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from hsiclust.cube.bands import Bands, to_nanometres
from hsiclust.errors import HsiclustError
from hsiclust.io.source import Source

log = logging.getLogger(__name__)

# Nanometres at which water vapour lets too little light through for a reflectance to be retrieved.
WATER_VAPOUR = ((1340, 1445), (1790, 1965))


def bands_of(source: Source, wavelengths: Any, fwhm: Any = None) -> Bands:
    """A source's bands with the wavelengths and widths that its product lists."""
    count = len(source.bands)
    centres, widths = (None if listed is None else _as_written(listed) for listed in (wavelengths, fwhm))
    for listed in centres, widths:
        if listed is not None and len(listed) != count:
            raise HsiclustError(
                f"{source.name} has {count} bands, but its metadata list {len(listed)}. Download the whole product."
            )
    centres, widths = to_nanometres(centres, widths, None)
    if centres is None:
        raise HsiclustError(f"{source.name} is incomplete: it lacks wavelengths. Download the whole product.")
    return Bands(np.arange(1, count + 1), centres, widths, total=count)


def _as_written(listed: Any) -> np.ndarray:
    """Numbers as doubles, so that a float32 381.005 does not become 381.00500488."""
    return np.ravel(listed).astype(str).astype(float)


def outside(bands: Bands, ranges: Sequence[Sequence[float]] = WATER_VAPOUR) -> np.ndarray:
    """Which bands lie in none of these ranges of wavelength."""
    assert bands.wavelengths is not None
    return ~np.any([(low <= bands.wavelengths) & (bands.wavelengths <= high) for low, high in ranges], axis=0)


def without_overlap(bands: Bands, is_swir: np.ndarray) -> np.ndarray:
    """Where two detectors overlap, their readings differ and alternate. Only the SWIR detector's are good there."""
    assert bands.wavelengths is not None
    return is_swir | (bands.wavelengths < bands.wavelengths[is_swir].min(initial=np.inf))


def warn_of_missing_flags(source: Source, missing: str) -> None:
    log.warning(
        "%s: clouds are not masked, for lack of %s. Download that too, or give --keep-clouds.", source.name, missing
    )
