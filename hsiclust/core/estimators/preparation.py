"""Samples of any form and scale, as a few dense components on which one set of defaults works."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from hsiclust.core.axes import leading_axes, unit_rows

_POWER_STEPS = 4
_SPARE_AXES = 10
_KNEE = 3.0  # components stronger than this many times their mean are flattened
_LIFT = 4.0  # the sphere's radius, in deviations, times the number of effective dimensions


@dataclass(frozen=True)
class Preparation:
    """A projection on the principal axes that never densifies a sparse matrix, optionally whitened onto a sphere."""

    axes: np.ndarray  # (features, components), with their scales
    origin: np.ndarray  # (components,)
    lift: float | None = None  # the extra coordinate that keeps distance from the origin on the sphere

    @classmethod
    def fit(cls, samples: Any, count: int, whiten: bool, random: np.random.Generator) -> Self:
        mean = np.asarray(samples.mean(0)).ravel() if whiten else np.zeros(samples.shape[1])
        variances, axes = _truncated_svd(samples, mean, count + 1, random)
        noise = variances[count] if len(variances) > count else 0
        variances, axes = variances[:count], axes[:, :count]
        if not whiten:
            axes = axes / np.sqrt(variances.sum())
            return cls(axes, mean @ axes)
        # Lighting or a long topic would otherwise swamp the rest; components barely above those left out are noise.
        signal = np.maximum(variances - noise, 1e-3 * variances)
        shares = signal / (signal + _KNEE * signal.mean())
        shares /= shares.sum()
        axes = axes * np.sqrt(shares / variances)
        return cls(axes, mean @ axes, _LIFT * float(shares @ shares))

    def __call__(self, samples: Any) -> np.ndarray:
        components = samples @ self.axes - self.origin
        if self.lift is None:
            return components
        return unit_rows(np.column_stack([components, np.full(len(components), self.lift)]))


def _truncated_svd(
    samples: Any, mean: np.ndarray, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Leading variances and axes of `samples - mean`, by subspace iteration (Halko, Martinsson and Tropp)."""
    axes = random.standard_normal((samples.shape[1], min(count + _SPARE_AXES, *samples.shape)))
    for _ in range(_POWER_STEPS + 1):
        basis = np.linalg.qr(samples @ axes - mean @ axes)[0]
        axes = samples.T @ basis - np.outer(mean, basis.sum(0))
    squares, turn = leading_axes(axes.T @ axes, count)
    rank = max(np.count_nonzero(squares > 1e-11 * squares[0]), 1)
    return squares[:rank] / samples.shape[0], axes @ (turn / np.sqrt(squares))[:, :rank]
