"""The self-expressive layer in closed form, and the graph that is made from it. All of it is samples x samples."""

import numpy as np
from scipy.linalg import inv
from scipy.sparse import csr_array

from hsiclust.core.conv.links import LINKS, link_count, strongest_links
from hsiclust.core.cut import diffusion_cut, eigengap

_SHARP_RIDGE = 0.1
_SHARP_POWER = 6
_CLEAR_EIGENGAP = 4.0


def ridge_coefficients(codes: np.ndarray, ridge: float) -> np.ndarray:
    """The C with a zero diagonal that minimises `|Z - CZ|^2 + ridge |C|^2`."""
    rows = codes.astype(np.float64)
    gram = rows @ rows.T
    gram[np.diag_indices_from(gram)] += ridge
    inverse = inv(gram, overwrite_a=True, check_finite=False)
    inverse /= -inverse.diagonal().copy()[:, None]
    np.fill_diagonal(inverse, 0)
    return inverse.astype(np.float32)


def cut_expression(
    codes: np.ndarray, coefficients: np.ndarray, count: int, random: np.random.Generator
) -> tuple[np.ndarray, csr_array]:
    """Labels, and the graph that gave them.

    Samples along a curve, such as views of a turning object, are told apart by their one or two closest partners
    alone. So a sharper graph, of those, is taken if it falls clearly into `count` pieces, none of them so small
    that chance would explain it, unless the broad one does so far more clearly.
    """
    index = np.broadcast_to(np.arange(len(codes)), coefficients.shape)
    links = link_count(len(codes), count)
    broad = strongest_links(index, coefficients, links)
    sharp = strongest_links(index, ridge_coefficients(codes, _SHARP_RIDGE), links, _SHARP_POWER)
    if eigengap(sharp, count) > max(eigengap(broad, count) / 2, _CLEAR_EIGENGAP):
        labels = diffusion_cut(sharp, count, random)
        if np.bincount(labels, minlength=count).min() > LINKS:
            return labels, sharp
    return diffusion_cut(broad, count, random), broad
