"""Many small elastic nets, each solved exactly by an active-set method (Lawson and Hanson's, with signs)."""

from functools import partial

import numpy as np

from hsiclust.core.compiled import compiled

# Sums may be reordered, but infinities keep their meaning.
_compiled = partial(compiled, fastmath={"reassoc", "contract"}, forceinline=False, error_model="python")


@partial(_compiled, inline="always")
def _dot(left: np.ndarray, right: np.ndarray, length: int) -> float:
    total = 0.0
    for i in range(length):
        total += left[i] * right[i]
    return total


@_compiled
def _solve_active(
    gram: np.ndarray, active: np.ndarray, right: np.ndarray, factor: np.ndarray, known: int, size: int
) -> None:
    """Solve the active atoms' system in place in `right`. The first `known` rows of its Cholesky factor hold."""
    for i in range(known, size):
        for j in range(i):
            factor[i, j] = (gram[active[i], active[j]] - _dot(factor[i], factor[j], j)) / factor[j, j]
        diagonal = gram[active[i], active[i]]
        factor[i, i] = np.sqrt(max(diagonal - _dot(factor[i], factor[i], i), 1e-13 * diagonal))
    for i in range(size):
        right[i] = (right[i] - _dot(factor[i], right, i)) / factor[i, i]
    for i in range(size - 1, -1, -1):
        right[i] /= factor[i, i]
        for j in range(i):
            right[j] -= factor[i, j] * right[i]


@_compiled
def express(samples: np.ndarray, index: np.ndarray, l1: np.ndarray, ridge: np.ndarray, convex: bool) -> np.ndarray:
    """For each row x, minimise `|x - c samples[index]|^2 + l1 . |c| + ridge |c|^2`; `convex` keeps c on the simplex.

    `samples` is `(rows, features)` in float64, `index` and `l1` are `(rows, candidates)`, and `ridge` is `(rows,)`.
    """
    count, features = index.shape[1], samples.shape[1]
    result = np.zeros(index.shape)
    atoms, gram, factor = np.empty((count, features)), np.empty((count, count)), np.empty((count, count))
    correlation, slope = np.empty(count), np.empty(count)
    signs, trial = np.empty(count), np.empty(count)
    active = np.empty(count, np.int64)
    for row in range(len(index)):
        code, scale = result[row], 1e-150
        for a in range(count):
            for f in range(features):
                atoms[a, f] = samples[index[row, a], f] - convex * samples[row, f]
            scale = max(scale, _dot(atoms[a], atoms[a], features) + ridge[row] + l1[row, a])
        # On the simplex the error is |c (atoms - x)|^2, and a large quadratic penalty holds the sum of c at one.
        sum_penalty = 1e5 * scale * convex
        for a in range(count):
            correlation[a] = sum_penalty if convex else _dot(atoms[a], samples[row], features)
            signs[a] = 0
        size = 0
        for _ in range(5 * count):
            for a in range(count):
                slope[a] = correlation[a]
            for i in range(size):
                for a in range(count):
                    slope[a] -= code[active[i]] * gram[active[i], a]
            entering, most = -1, 1e-9 * scale
            for a in range(count):
                gain = (slope[a] if convex else abs(slope[a])) - 0.5 * l1[row, a]
                if signs[a] == 0 and gain > most:
                    entering, most = a, gain
            if entering < 0:
                break
            for a in range(count):
                gram[entering, a] = _dot(atoms[entering], atoms[a], features) + sum_penalty
            gram[entering, entering] += ridge[row]
            signs[entering], active[size] = np.sign(slope[entering]), entering
            known, size = size, size + 1
            while size:  # Step towards the active atoms' optimum, dropping the first that would change sign.
                for i in range(size):
                    trial[i] = correlation[active[i]] - 0.5 * l1[row, active[i]] * signs[active[i]]
                _solve_active(gram, active, trial, factor, known, size)
                leaving, step = -1, 1.0
                for i in range(size):
                    now = code[active[i]]
                    if trial[i] * signs[active[i]] < 0 and now / (now - trial[i]) <= step:
                        leaving, step = i, now / (now - trial[i])
                for i in range(size):
                    code[active[i]] += step * (trial[i] - code[active[i]])
                if leaving < 0:
                    break
                code[active[leaving]] = signs[active[leaving]] = 0
                known, size = leaving, size - 1
                for i in range(leaving, size):
                    active[i] = active[i + 1]
        if convex:
            total = code.sum()
            for a in range(count):
                code[a] /= total
    return result
