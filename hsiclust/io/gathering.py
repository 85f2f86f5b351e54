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
    height, width = rows.shape
    run = np.empty((len(bands), _RUN), out.dtype)
    for y in range(height):
        for start in range(0, width, _RUN):
            count = min(_RUN, width - start)
            if rows[y, start : start + count].max() < 0:
                continue
            for x in range(count):
                row, column = rows[y, start + x], columns[y, start + x]
                if row < 0:
                    run[:, x] = out[:, y, start + x]
                    continue
                spectrum = swath[:, row, column]
                for place in range(len(bands)):
                    run[place, x] = spectrum[np.uintp(bands[place])]
            for place in range(len(bands)):
                line = out[place, y, start : start + count]
                for x in range(count):
                    line[x] = run[place, x]
