"""Picking scattered spectra out of a swath."""

import numpy as np

from hsiclust.core.compiled import compiled

_RUN = 16  # pixels whose spectra stay in the processor's first cache


@compiled
def gather_spectra(
    swath: np.ndarray, bands: np.ndarray, rows: np.ndarray, columns: np.ndarray, out: np.ndarray
) -> None:
    """`out[:, y, x] = swath[bands, rows[y, x], columns[y, x]]` where that row is not negative.

    Where each spectrum lies in one piece, as EMIT's do, numpy takes several times as long to turn them band first.
    """
    for y in range(rows.shape[0]):
        for start in range(0, rows.shape[1], _RUN):
            for place in range(len(bands)):
                band = bands[place]
                for x in range(start, min(start + _RUN, rows.shape[1])):
                    if rows[y, x] >= 0:
                        out[place, y, x] = swath[band, rows[y, x], columns[y, x]]
