"""The kernel sparse representation classifier."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from hsiclust.core.checks import InputError, as_input_error
from hsiclust.core.parameters import POSITIVE, Rule, check_parameters, whole
from hsiclust.core.pursuit import Pursuit

MAX_ATOMS = 20_000  # their kernel then takes 1.6 GB
RULES = {
    "n_nonzero_coefs": whole(),
    "gamma": Rule('a positive number or "scale"', lambda value: POSITIVE.allows(value) or str(value) == "scale"),
    "ridge": Rule("at least 1e-6", lambda value: POSITIVE.allows(value) and value >= 1e-6),  # the pursuit is in float32
}


class KSRC(ClassifierMixin, BaseEstimator):
    """Kernel sparse representation classifier (Chen, Nasrabadi and Tran, 2013).

    The training samples A are the dictionary. In the feature space of an RBF kernel, orthogonal matching pursuit
    lowers ``|phi(x) - phi(A) a|^2 + ridge |a|^2`` over coefficients with few non-zeros. The class whose own atoms
    leave the least residual wins. A sample too far away for the kernel to register takes its nearest atom's class.

    Parameters
    ----------
    n_nonzero_coefs : int, default=16
        Atoms used for each sample.
    gamma : float or "scale", default="scale"
        The kernel is ``exp(-gamma |x - y|^2)``. "scale" is one over the sum of the features' variances.
    ridge : float, default=0.1
        Larger values suit classes that overlap.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The classes seen in `fit`.
    gamma_ : float
        The kernel's parameter that was used.

    Examples
    --------
    >>> KSRC().fit([[0, 0], [0, 1], [5, 5], [5, 6]], ["soil", "soil", "water", "water"]).predict([[4, 4]]).tolist()
    ['water']
    """

    def __init__(self, n_nonzero_coefs: int = 16, gamma: float | str = "scale", ridge: float = 0.1) -> None:
        self.n_nonzero_coefs = n_nonzero_coefs
        self.gamma = gamma
        self.ridge = ridge

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Take the samples as the dictionary.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples.
        y : array-like of shape (n_samples,)
            Their classes.

        Returns
        -------
        self
            The fitted estimator.
        """
        check_parameters(self, RULES)
        with as_input_error():
            atoms, targets = validate_data(self, X, y, dtype=np.float64)
            check_classification_targets(targets)
        if len(atoms) > MAX_ATOMS:
            raise InputError(f"KSRC holds at most {MAX_ATOMS:,} samples, not {len(atoms):,}. Fit it on a subset.")
        self.classes_, classes = np.unique(targets, return_inverse=True)
        self.gamma_ = float(1 / (atoms.var(0).sum() or 1) if self.gamma == "scale" else self.gamma)
        self._mean = atoms.mean(0)
        self._pursuit = Pursuit(self._scaled(atoms), classes, int(self.n_nonzero_coefs), self.ridge)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Score how well each class explains each sample.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        ndarray of shape (n_samples, n_classes), or (n_samples,) for two classes
            One less each class's squared residual. Of two classes, the second's lead.
        """
        gains = self._gains(X)
        return gains[:, 1] - gains[:, 0] if len(self.classes_) == 2 else gains

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Classify samples.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        ndarray of shape (n_samples,)
            The class of least residual for each.
        """
        winners = self._gains(X).argmax(1)
        return self.classes_[winners]

    def _gains(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        with as_input_error():
            samples = validate_data(self, X, dtype=np.float64, reset=False)
        return self._pursuit.gains(self._scaled(samples)).astype(float)

    def _scaled(self, samples: np.ndarray) -> np.ndarray:
        return (samples - self._mean) * np.sqrt(self.gamma_)
