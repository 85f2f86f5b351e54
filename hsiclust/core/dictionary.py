"""Dictionary learning: a stack of dictionaries with rectifiers between them."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from hsiclust.core.axes import leading_axes, principal_axes, thin_svd
from hsiclust.core.term import Term, sum_of_squares


def update_atoms(samples: np.ndarray, codes: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """The orthonormal atoms `(width, features)` that minimise `|X - ZD|^2`, each sample at its weight."""
    left, _, right = thin_svd((codes.T if weights is None else codes.T * weights) @ samples)
    return left @ right


class DeepDictionary:
    """A stack of dictionaries that minimises `|X - Z D3 D2 D1|^2` and a clustering term on the codes Z.

    Atoms are orthonormal rows, which fixes the scale. Left free, D grows until the clustering term fades. Layers
    start on the principal axes.

    Parameters
    ----------
    samples : ndarray of shape (samples, features)
        X.
    widths : sequence of int
        The size of each layer's output.
    weights : ndarray of shape (samples,), optional
        How much each sample counts.
    margin : float, default=3
        The rectifiers' bias, in deviations of each layer's strongest output. A rectifier at zero would discard half
        of centred data. Outputs are kept without the bias, and so stay above `floors`. One layer has no rectifier.
    rigidity : float, optional
        If given, the last layer's atoms also learn `lengths`, whose product stays at one. Codes then shrink along
        directions in which the term's residuals exceed this share of the samples' mean square.

    Examples
    --------
    >>> samples = np.random.default_rng(0).normal(size=(50, 8))
    >>> model = DeepDictionary(samples, [6, 4])
    >>> model.update()
    >>> model.forward(samples).shape
    (50, 4)
    """

    def __init__(
        self,
        samples: np.ndarray,
        widths: Sequence[int],
        weights: np.ndarray | None = None,
        margin: float = 3.0,
        rigidity: float | None = None,
    ) -> None:
        self.samples, self.weights = samples, weights
        self.layers: list[np.ndarray] = []
        self.floors: list[float] = []
        self.codes = samples
        for width in widths:
            variances, axes = principal_axes(self.codes, width, weights)
            self.layers.append(axes.T.astype(samples.dtype))
            self.floors.append(-margin * float(variances[0]) ** 0.5 if len(widths) > 1 else -np.inf)
            self.codes = np.maximum(self.codes @ self.layers[-1].T, self.floors[-1])
        self.lengths: float | np.ndarray = 1.0
        self.penalty = (rigidity or 0) * sum_of_squares(samples, weights) / samples.shape[1]

    def forward(self, samples: np.ndarray) -> np.ndarray:
        """The codes of any samples, free of the clustering term."""
        for layer, floor in zip(self.layers, self.floors, strict=True):
            samples = np.maximum(samples @ layer.T, floor)
        return samples / self.lengths

    def update(self, term: Term | None = None) -> None:
        """One round: the codes under the clustering term (2.43, 2.50), then each dictionary (2.38 to 2.40)."""
        target = self.samples @ self._atoms().T
        levels = [np.maximum(target if term is None else term.pull(target, self.lengths**2), self.floors[-1])]
        for layer, floor in zip(self.layers[:0:-1], self.floors[-2::-1], strict=True):
            levels.insert(0, np.maximum(levels[0] @ layer, floor))
        inputs = self.samples
        for level, codes in enumerate(levels):
            self.layers[level] = update_atoms(inputs, codes, self.weights)
            inputs = inputs @ self.layers[level].T
        self.codes = levels[-1] / self.lengths
        if self.penalty and term is not None:
            self._update_lengths(term)

    def objective(self, term: Term | None = None) -> float:
        """The value that `update` lowers."""
        error = sum_of_squares(self.samples - (self.codes * self.lengths) @ self._atoms(), self.weights)
        length_penalty = self.penalty * float(np.sum(np.ones(self.codes.shape[1]) / self.lengths**2))
        return error + length_penalty + (0 if term is None else term.cost(self.codes))

    def _update_lengths(self, term: Term) -> None:
        """Keep the reconstruction, and choose the last layer's axes and lengths that cost least."""
        scaled = self.codes * self.lengths
        errors = term.errors(scaled)
        variances, axes = leading_axes(errors.T @ errors)
        squares = variances + self.penalty
        self.lengths = np.sqrt(squares / np.exp(np.log(squares).mean()))
        self.layers[-1] = axes.T @ self.layers[-1]
        self.codes = scaled @ axes / self.lengths

    def _atoms(self) -> np.ndarray:
        return reduce(np.matmul, self.layers[::-1])
