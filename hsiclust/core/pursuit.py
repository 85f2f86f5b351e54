"""Kernel orthogonal matching pursuit, and the residual that each class's atoms leave.

After Chen, Nasrabadi and Tran (2013). The support grows by the atom most correlated with the residual. Each new atom
is orthogonalised against the earlier ones, which keeps every correlation up to date without solving for the
coefficients until the end.
"""

from collections.abc import Callable

import numpy as np

from hsiclust.core.compiled import compiled

LANES = 64  # atoms are padded to a multiple of this, so that the vector loops have no scalar tail
CHUNK = 256  # samples coded at a time, whose kernel rows then stay in the cache
LARGEST_EXPONENT = 30  # the kernel stays above exp(-30), whose square avoids float32's slow subnormal range
LEAST_GAIN = 1e-20  # a smaller gain means that the sample is far from every atom


class Pursuit:
    """Codes samples over one dictionary, with the kernel ``exp(-|x - a|^2)``.

    To set the kernel's width, centre samples and atoms and scale both by the root of gamma.

    Parameters
    ----------
    atoms : ndarray of shape (atoms, features)
        The dictionary.
    classes : ndarray of shape (atoms,)
        Each atom's class, from 0.
    sparsity : int
        The most atoms in a sample's support.
    ridge : float
        The positive number that is added to the diagonal of the support's kernel.
    tolerance : float, default=0
        The support stops growing once no atom's correlation exceeds this share of the first atom's.

    Examples
    --------
    >>> pursuit = Pursuit(np.array([[0.0], [3.0]]), np.array([0, 1]), sparsity=1, ridge=0.25)
    >>> pursuit.gains(np.array([[0.1], [2.5]])).argmax(1).tolist()
    [0, 1]
    """

    def __init__(
        self, atoms: np.ndarray, classes: np.ndarray, sparsity: int, ridge: float, tolerance: float = 0.0
    ) -> None:
        size = len(atoms)
        self._classes = np.array(classes, np.int64)
        self._settings = min(sparsity, size), np.float32(ridge), np.float32(tolerance)
        self._augmented_atoms = np.column_stack([2 * atoms, -np.ones(size, atoms.dtype), -_squares(atoms)]).T.copy()
        self._gram = np.zeros((size, size + -size % LANES), np.float32)
        self._gram[:, :size] = self._kernel(atoms)
        np.fill_diagonal(self._gram, 1 + ridge)

    def gains(
        self,
        samples: np.ndarray,
        windows: np.ndarray | None = None,
        barred: np.ndarray | None = None,
        embed: Callable[[np.ndarray], np.ndarray] = np.asarray,
    ) -> np.ndarray:
        """One less the squared residual that each class's atoms leave: ``2 a_c . k_c - a_c . K_cc a_c``.

        Parameters
        ----------
        samples : ndarray of shape (samples, features)
            The samples to code.
        windows : ndarray of shape (n, members), optional
            Samples that share one support, padded with -1. The first is the one to be labelled. By default each
            sample stands alone.
        barred : ndarray of shape (n, atoms), optional
            True where an atom may not be used, as if it were not in the dictionary.
        embed : callable, optional
            Takes samples to the atoms' space. It is given a few at a time, which saves a copy of them all.

        Returns
        -------
        ndarray of shape (n, classes)
            The gains, averaged over each window. The largest wins; a class outside the support gains 0.
        """
        count = len(samples if windows is None else windows)
        barred = np.zeros((count, 0), bool) if barred is None else np.ascontiguousarray(barred)
        gains = np.zeros((count, self._classes.max() + 1), np.float32)
        for start in range(0, count, CHUNK):
            part = slice(start, start + CHUNK)
            if windows is None:
                needed = embed(samples[part])
                members = np.arange(len(needed))[:, None]
            else:
                rows, members = np.unique(windows[part], return_inverse=True)
                needed, members = embed(samples[rows]), np.where(windows[part] < 0, -1, members)
            kernel, members = self._kernel(needed), np.ascontiguousarray(members, np.int64)
            _pursue(kernel, members, barred[part], self._gram, self._classes, *self._settings, gains[part])
            far = np.flatnonzero(gains[part].max(1) < LEAST_GAIN)
            if len(far):
                closeness = self._closeness(needed[members[far, 0]])
                closeness[np.nonzero(barred[part][far])] = -np.inf
                gains[start + far, self._classes[closeness.argmax(1)]] = LEAST_GAIN
        return gains

    def _closeness(self, samples: np.ndarray) -> np.ndarray:
        """Minus the squared distances. Two more columns let one product yield the whole of them."""
        augmented = np.column_stack([samples, _squares(samples), np.ones(len(samples), samples.dtype)])
        return augmented @ self._augmented_atoms

    def _kernel(self, samples: np.ndarray) -> np.ndarray:
        kernel = self._closeness(samples)
        return np.exp(np.clip(kernel, -LARGEST_EXPONENT, 0, out=kernel), out=kernel).astype(np.float32, copy=False)


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


@compiled
def _pursue(
    kernel: np.ndarray,
    windows: np.ndarray,
    barred: np.ndarray,
    gram: np.ndarray,
    classes: np.ndarray,
    sparsity: int,
    ridge: np.float32,
    tolerance: np.float32,
    gains: np.ndarray,
) -> None:
    size, padded = gram.shape
    rows = np.empty(windows.shape[1], np.int64)
    correlations = _aligned(len(rows), padded)
    codes = np.empty((len(rows), sparsity), np.float32)
    basis = _aligned(sparsity, padded)
    support = np.empty(sparsity, np.int64)
    # Non-negative floats order as their bits do, and a maximum over integers is one that vectorises.
    energy = _aligned(1, padded)[0]
    bits, free = energy.view(np.int32), _aligned(1, padded)[0].view(np.int32)
    for sample in range(len(windows)):
        for i in range(size):
            free[i] = -1
        for i in range(barred.shape[1]):
            free[i] = np.int32(barred[sample, i]) - 1
        for i in range(padded):
            energy[i] = 0
        members = 0
        for row in windows[sample]:
            if row >= 0:
                rows[members] = row
                for i in range(size):
                    correlations[members, i] = kernel[row, i]
                    energy[i] += kernel[row, i] ** 2
                members += 1

        used, enough = 0, np.float32(0)
        while used < sparsity:
            atom = _largest(bits, free)
            if atom < 0 or energy[atom] < enough:
                break
            enough = max(enough, tolerance * tolerance * energy[atom])
            support[used], free[atom] = atom, 0
            _orthogonalise(gram, basis, used, atom)
            scale = np.float32(1) / np.sqrt(max(basis[used, atom], ridge))
            for i in range(padded):
                basis[used, i] *= scale
                energy[i] = 0
            for member in range(members):
                code = codes[member, used] = correlations[member, atom] * scale
                for i in range(padded):
                    left = correlations[member, i] - code * basis[used, i]
                    correlations[member, i] = left
                    energy[i] += left * left
            used += 1

        for member in range(members):
            for step in range(used - 1, -1, -1):  # back-substitution turns the codes into the atoms' coefficients
                atom = support[step]
                code = codes[member, step] = codes[member, step] / basis[step, atom]
                for j in range(step):
                    codes[member, j] -= code * basis[j, atom]
                gain = 2 * kernel[rows[member], atom] - code
                for j in range(step + 1, used):
                    gain -= 2 * codes[member, j] * gram[atom, support[j]] * (classes[support[j]] == classes[atom])
                gains[sample, classes[atom]] += code * gain / members


@compiled
def _aligned(rows: int, columns: int) -> np.ndarray:
    """Zeros that start on a cache line: a vector load across two lines costs double."""
    flat = np.zeros(rows * columns + 16, np.float32)
    start = -(np.int64(flat.ctypes.data) // 4) % 16
    return flat[start : start + rows * columns].reshape(rows, columns)


@compiled
def _largest(bits: np.ndarray, free: np.ndarray) -> int:
    """The first free atom of greatest energy, or -1 when none has any."""
    top = np.int32(0)
    for i in range(len(bits)):
        top = max(top, np.int32(bits[i] & free[i]))
    first = last = np.int32(len(bits))
    for i in range(len(bits)):
        first = min(first, np.int32(i) if np.int32(bits[i] & free[i]) == top else last)
    return int(first) if top else -1


@compiled
def _orthogonalise(gram: np.ndarray, basis: np.ndarray, used: int, atom: int) -> None:
    """Set ``basis[used]`` to the atom's kernel row less its part along the earlier rows, taken four at a time."""
    for i in range(gram.shape[1]):
        basis[used, i] = gram[atom, i]
    for j in range(0, used - 3, 4):
        a, b, c, d = basis[j, atom], basis[j + 1, atom], basis[j + 2, atom], basis[j + 3, atom]
        for i in range(gram.shape[1]):
            basis[used, i] -= a * basis[j, i] + b * basis[j + 1, i] + c * basis[j + 2, i] + d * basis[j + 3, i]
    for j in range(used - used % 4, used):
        a = basis[j, atom]
        for i in range(gram.shape[1]):
            basis[used, i] -= a * basis[j, i]
