"""A fitted model: features and an estimator, with all that is needed to map another scene."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hsiclust.cube.bands import Bands
from hsiclust.cube.blocks import Block
from hsiclust.cube.sampling import draw_spectra
from hsiclust.cube.scene import Scene
from hsiclust.errors import HsiclustError
from hsiclust.features.extractors import Features
from hsiclust.io.maps import Colour
from hsiclust.io.staging import PathLike
from hsiclust.mapping.archive import UNSAVED, fingerprint, write_archive
from hsiclust.mapping.estimators import Estimator
from hsiclust.mapping.result import LabelMap
from hsiclust.scenes.opening import CubeLike, to_cube
from hsiclust.version import __version__

SCALE_GAP = 30  # real scenes differ less in brightness; units (1, 100, 10,000) differ more
REFERENCE_SPECTRA = 2000


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted clustering or classification, which maps other scenes with the same labels.

    A map's `model` and `load_model` give one.

    Attributes
    ----------
    features, estimator
        What a pixel is described by, and what labels it.
    bands : Bands
        The bands that it takes, in order.
    value_range : tuple of float
        The 1st and 99th percentiles of the values that it was fitted on.
    values : array
        The label for each of the estimator's indexes.
    names, colours : dict
        By label.
    record : dict
        Its "kind" ("clustering" or "classification"), "method" and "settings", as JSON values.
    reference : array or None
        Some (pixel, band) spectra of the fitted scenes. A model of format 1 has none.
    files : tuple of path
        Its inputs, which no output may replace.

    Examples
    --------
    >>> model = hc.cluster(SAMPLE, 3).model
    >>> model.record["kind"], len(model.bands)
    ('clustering', 199)
    """

    features: Features = field(repr=False)
    estimator: Estimator = field(repr=False)
    bands: Bands = field(repr=False)
    value_range: tuple[float, ...]
    values: np.ndarray = field(repr=False)
    names: dict[int, str]
    colours: dict[int, Colour] = field(repr=False)
    record: dict[str, Any] = field(repr=False)
    reference: np.ndarray | None = field(default=None, repr=False)
    files: tuple[PathLike, ...] = field(default=(), repr=False, metadata=UNSAVED)

    def apply(self, cube: CubeLike) -> LabelMap:
        """Map a scene that has the model's bands, on the same scale.

        Parameters
        ----------
        cube : cube or path
            The scene.

        Returns
        -------
        LabelMap
            It is computed when it is first used.
        """
        scene = Scene(to_cube(cube), self.bands)
        check_scale(scene, self.value_range, "the model was fitted on")
        return LabelMap(self, scene)

    def save(self, path: PathLike, overwrite: bool = False) -> None:
        """Write the model to one `.npz` file, for `load_model`. An existing file is kept unless `overwrite`."""
        write_archive(self, path, overwrite, self.files)

    @property
    def fingerprint(self) -> str:
        """The same for this model and its saved copy, and for no other."""
        return fingerprint(self)

    def described(self) -> dict[str, Any]:
        """What a map records of the model that made it."""
        centres = self.bands.wavelengths
        bands = {"bands": self.bands.numbers.tolist(), "wavelengths": None if centres is None else centres.tolist()}
        return self.record | {"version": __version__} | bands | {"model": self.fingerprint}


def reference_spectra(sample: Sequence[Block]) -> np.ndarray:
    """The spectra that a model keeps of the sample that it was fitted on."""
    return np.ascontiguousarray(draw_spectra(sample, REFERENCE_SPECTRA, np.random.default_rng(0)))


def check_scale(scene: Scene, value_range: tuple[float, ...], whose: str) -> None:
    """Refuse a scene whose values are on a grossly different scale from a range."""
    own, other = (max(map(abs, ends)) for ends in (scene.value_range, value_range))
    if own > SCALE_GAP * other or other > SCALE_GAP * own:
        raise HsiclustError(
            f"{scene.name} is on another scale: its values run from {scene.value_range[0]:.4g} to "
            f"{scene.value_range[1]:.4g}, and those {whose} from {value_range[0]:.4g} to {value_range[1]:.4g}. "
            "Give both the same units, for example with a reflectance scale factor in the header."
        )
