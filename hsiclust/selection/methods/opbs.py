"""Orthogonal-projection band selection: take the band that lies furthest from the span of those already taken.

On the covariance of the band images, that is a Cholesky factorisation with pivoting.
"""

import numpy as np

from hsiclust.selection.request import Choice, Request


def choose(request: Request) -> Choice:
    deviation = request.statistics.deviation
    residual = request.statistics.correlation * np.outer(deviation, deviation)
    chosen: list[int] = []
    for place in range(request.count):
        distances = np.diag(residual).copy()
        distances[chosen] = -np.inf
        band = request.required[place] if place < len(request.required) else int(distances.argmax())
        chosen.append(band)
        if distances[band] > 1e-12 * deviation[band] ** 2:
            residual -= np.outer(residual[band], residual[band]) / distances[band]
    return Choice(np.array(chosen))
