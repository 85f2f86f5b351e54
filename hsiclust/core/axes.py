"""Principal axes, the thin SVD, and rows of unit length."""

import numpy as np


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Scale along the last axis to unit length. A row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("...f,...f->...", rows, rows))[..., None]
    return rows / np.where(lengths > 0, lengths, 1)


def thin_svd(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """U, S and V' without the null space."""
    try:
        return np.linalg.svd(matrix, full_matrices=False)
    except np.linalg.LinAlgError:  # Divide and conquer can fail on many equal values, which low-rank codes give.
        from scipy.linalg import svd

        return svd(matrix, full_matrices=False, lapack_driver="gesvd")


def second_moments(samples: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """The mean outer product of the rows, in float64: their covariance if they are centred."""
    rows = np.asarray(samples, np.float64)
    if weights is not None:
        rows = rows * np.sqrt(weights / weights.mean())[:, None]
    return rows.T @ rows / len(rows)


def leading_axes(covariance: np.ndarray, count: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The `count` largest variances, descending and never zero, and their axes as columns `(features, count)`."""
    variances, axes = np.linalg.eigh(covariance)
    variances, axes = variances[::-1][:count], axes[:, ::-1][:, :count]
    # An eigenvector's sign is arbitrary: fix it, so that clipped layers do not depend on the LAPACK build.
    signs = np.sign(axes[np.abs(axes).argmax(0), np.arange(axes.shape[1])])
    return np.maximum(variances, 1e-12 * variances[0] + 1e-30), axes * signs


def principal_axes(
    samples: np.ndarray, count: int | None = None, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """`leading_axes` of the rows' second moments. Nothing is centred here."""
    return leading_axes(second_moments(samples, weights), count)
