"""Band selection as a step of a scikit-learn `Pipeline`."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from hsiclust.choices import SELECTION_METHODS, default
from hsiclust.errors import HsiclustError
from hsiclust.selection.result import Selection
from hsiclust.selection.select import select_bands


class BandSelector(SelectorMixin, BaseEstimator):
    """Keep some columns of a `(pixels, bands)` table of spectra.

    `BandSelector.from_selection(selection)` keeps the bands that were chosen on a whole scene. `BandSelector(20)`
    chooses from the table that it is fitted on, where it has fewer pixels and no neighbours to judge the noise by.

    Parameters
    ----------
    n_bands, method, seed
        As `n`, `method` and `seed` of `select_bands`.
    support : array of bool, optional
        A mask of the columns to keep, in place of those three.

    Attributes
    ----------
    support_ : array of bool
        The columns that are kept.

    Examples
    --------
    >>> table = hc.open_scene(SAMPLE).values.reshape(200, -1).T
    >>> hc.BandSelector(5, method="ward").fit_transform(table).shape
    (21025, 5)
    """

    def __init__(
        self,
        n_bands: int = 20,
        *,
        method: str = default(SELECTION_METHODS),
        seed: int = 0,
        support: ArrayLike | None = None,
    ) -> None:
        self.n_bands, self.method, self.seed, self.support = n_bands, method, seed, support

    @classmethod
    def from_selection(cls, selection: Selection) -> Self:
        """For tables with a column for each band of the cube that the selection was made on."""
        return cls(len(selection.bands), support=np.isin(selection.scene.cube["band"].values, selection.bands))

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Set `support_`, the mask of the columns kept. The labels `y` play no part."""
        spectra = validate_data(self, X, ensure_all_finite="allow-nan")
        if self.support is None:
            chosen = select_bands(spectra[None], self.n_bands, self.method, seed=self.seed).bands
            self.support_ = np.isin(np.arange(1, spectra.shape[1] + 1), chosen)
        else:
            self.support_ = np.array(self.support, bool)
        if self.support_.shape != spectra.shape[1:]:
            raise HsiclustError(
                f"The table has {spectra.shape[1]} columns, but the selection was made among {self.support_.size} "
                "bands. Give a column for every band of that cube."
            )
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
