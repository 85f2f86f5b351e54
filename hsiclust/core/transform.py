"""Transform learning: the closed-form update, and a stack of transforms with rectifiers between them."""

from collections.abc import Sequence

import numpy as np

from hsiclust.core.axes import principal_axes, thin_svd
from hsiclust.core.term import Term, sum_of_squares


def _flat(rows: np.ndarray) -> np.ndarray:
    return rows.reshape(-1, rows.shape[-1])


def _ridged_gram(samples: np.ndarray, penalty: float) -> np.ndarray:
    return samples.T @ samples + penalty * np.eye(samples.shape[1])


def update_transform(samples: np.ndarray, codes: np.ndarray, penalty: float) -> np.ndarray:
    """The transform `(width, features)` that minimises `|X T' - Z|^2 + penalty (|T|^2 - log |det T|)`.

    This is the thesis's 3.36, with U and V put right. A wide T has no determinant: there the same form is exact with
    `log det(T (X'X + penalty I) T') / 2` in its place, which also keeps T on the directions that hold the data.
    """
    whitener = np.linalg.inv(np.linalg.cholesky(_ridged_gram(samples, penalty)))
    left, values, right = thin_svd(codes.T @ samples @ whitener.T)
    scales = 0.5 * (values + np.sqrt(values**2 + 2 * penalty))
    return (left * scales @ right @ whitener).astype(samples.dtype)


def transform_cost(transform: np.ndarray, samples: np.ndarray, codes: np.ndarray, penalty: float) -> float:
    """`|X T' - Z|^2 + penalty (|T|^2 - log det T)`, the determinant being the product of T's singular values."""
    volume = float(np.linalg.slogdet(transform @ transform.T)[1])
    return sum_of_squares(samples @ transform.T - codes) + penalty * (sum_of_squares(transform) - 0.5 * volume)


class DeepTransform:
    """A stack of transforms, with an auxiliary variable (a proxy) for each one's output (the thesis's 3.27).

    The objective is the sum of each layer's `transform_cost`, from its input to its proxy, and a clustering term on
    the last proxy. Layers start on the principal axes.

    Parameters
    ----------
    samples : ndarray of shape (..., samples, features)
        One stack is learned over the whole batch.
    widths : sequence of int
        The size of each layer's output.
    penalty : float, default=1
        For one sample, in units of the features' mean square. Directions in which clusters spread by more are shrunk.
    margin : float, default=3
        The rectifiers' bias, in deviations of each layer's strongest output. A rectifier at zero would discard half
        of centred data. Outputs are kept without the bias, and so stay above `floors`. One layer has no rectifier.

    Examples
    --------
    >>> samples = np.random.default_rng(0).normal(size=(50, 8))
    >>> model = DeepTransform(samples, [6, 4])
    >>> model.update()
    >>> model.forward(samples).shape
    (50, 4)
    """

    def __init__(self, samples: np.ndarray, widths: Sequence[int], penalty: float = 1.0, margin: float = 3.0) -> None:
        self.penalty = penalty * max(sum_of_squares(samples) / samples.shape[-1], 1e-30)
        self.layers: list[np.ndarray] = []
        self.floors: list[float] = []
        self.proxies = [samples]
        gain = 0.5**0.5  # the singular value at which the penalty is least
        for width in widths:
            variances, axes = principal_axes(_flat(self.proxies[-1]), width)
            self.layers.append((gain * axes.T).astype(samples.dtype))
            self.floors.append(-margin * gain * float(variances[0]) ** 0.5 if len(widths) > 1 else -np.inf)
            self.proxies.append(np.maximum(self.proxies[-1] @ self.layers[-1].T, self.floors[-1]))

    def forward(self, samples: np.ndarray) -> np.ndarray:
        """The codes of any samples."""
        for layer, floor in zip(self.layers, self.floors, strict=True):
            samples = samples @ layer.T
            np.maximum(samples, floor, out=samples)
        return samples

    def update(self, term: Term | None = None) -> None:
        """One round: the last proxy under the clustering term (3.38), the others (3.37), then the transforms."""
        target = self.proxies[-2] @ self.layers[-1].T
        self.proxies[-1] = np.maximum(target if term is None else term.pull(target), self.floors[-1])
        for level in range(len(self.layers) - 1, 0, -1):
            before, after = self.layers[level - 1], self.layers[level]
            wanted = self.proxies[level - 1] @ before.T + self.proxies[level + 1] @ after
            inverse = np.linalg.inv(_ridged_gram(after, 1)).astype(wanted.dtype)
            self.proxies[level] = np.maximum(wanted @ inverse, self.floors[level - 1])
        self.layers = [update_transform(inputs, outputs, self.penalty) for inputs, outputs in self._pairs()]

    def objective(self, term: Term | None = None) -> float:
        """The value that `update` lowers."""
        pairs = zip(self.layers, self._pairs(), strict=True)
        cost = sum(transform_cost(layer, inputs, outputs, self.penalty) for layer, (inputs, outputs) in pairs)
        return cost + (0 if term is None else term.cost(self.proxies[-1]))

    def _pairs(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return [(_flat(self.proxies[level]), _flat(self.proxies[level + 1])) for level in range(len(self.layers))]
