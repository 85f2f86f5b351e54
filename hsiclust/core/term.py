"""What a representation needs of a clustering term."""

from typing import Protocol, Self

import numpy as np


class Term(Protocol):
    """A penalty on codes `(..., samples, features)` that is low when they form clusters."""

    def cost(self, codes: np.ndarray) -> float:
        """The term's value, its weight `mu` included."""

    def errors(self, codes: np.ndarray) -> np.ndarray:
        """The term's weighted residuals. Their squares sum to the part of `cost` that depends on the codes."""

    def pull(self, target: np.ndarray, stiffness: float | np.ndarray = 1.0) -> np.ndarray:
        """The proximal step: the codes that minimise `stiffness |codes - target|^2 + cost(codes)`.

        Each sample counts by its weight. `stiffness` is one number, or one for each feature.
        """

    def refit(self, codes: np.ndarray) -> Self:
        """The term with its own unknowns (labels, coefficients) updated for these codes."""


def sum_of_squares(rows: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The squared Frobenius norm, each row at its weight."""
    squares = np.einsum("...f,...f->...", rows, rows)
    return float(np.sum(squares if weights is None else weights * squares, dtype=np.float64))
