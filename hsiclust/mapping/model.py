"""A fitted model: features and an estimator, with all that is needed to map another scene."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, overload

import numpy as np

from hsiclust.choices import LIGHT_CHOICES, UNKNOWN_CHOICES
from hsiclust.cube.bands import Bands
from hsiclust.cube.parallel import one_blas_thread
from hsiclust.errors import check_choice
from hsiclust.features.extractors import Features
from hsiclust.features.novelty import Novelty
from hsiclust.io.maps import Colour
from hsiclust.io.staging import PathLike
from hsiclust.mapping.adapting import adapt, check_known
from hsiclust.mapping.archive import UNSAVED, fingerprint, write_archive
from hsiclust.mapping.estimators import Estimator
from hsiclust.mapping.result import LabelMap
from hsiclust.scenes.opening import CubeLike, to_cube
from hsiclust.version import __version__


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted clustering or classification, which maps other scenes with the same labels.

    A map's `model` and `load_model` give one.

    Attributes
    ----------
    features, estimator, novelty
        What a pixel is described by, what labels it, and what tells how unlike the fitted scenes it is.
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
    novelty: Novelty = field(repr=False)
    bands: Bands = field(repr=False)
    value_range: tuple[float, ...]
    values: np.ndarray = field(repr=False)
    names: dict[int, str]
    colours: dict[int, Colour] = field(repr=False)
    record: dict[str, Any] = field(repr=False)
    reference: np.ndarray | None = field(default=None, repr=False)
    files: tuple[PathLike, ...] = field(default=(), repr=False, metadata=UNSAVED)

    @overload
    def apply(self, cube: CubeLike, *, light: str = ..., unknown: str = ...) -> LabelMap: ...
    @overload
    def apply(self, cube: list[Any] | tuple[Any, ...], *, light: str = ..., unknown: str = ...) -> list[LabelMap]: ...
    def apply(
        self, cube: CubeLike | list[Any] | tuple[Any, ...], *, light: str = "auto", unknown: str = "mark"
    ) -> LabelMap | list[LabelMap]:
        """Map another scene with the same labels.

        Parameters
        ----------
        cube : cube or path, or a list of them
            The scene. It may be from another sensor, if both have wavelengths and it has most of the model's range.
        light : {"auto", "keep"}
            Match the scene's light and units to the model's, or use its values as they are.
        unknown : {"mark", "nearest"}
            Label a pixel that is unlike anything fitted as Unknown, and refuse a scene that is mostly so; or give
            every pixel the nearest label.

        Returns
        -------
        LabelMap, or a list of them for a list of scenes
            It is computed when it is first used.

        Examples
        --------
        >>> model = hc.cluster(SAMPLE, 3).model
        >>> model.apply(hc.open_scene(SAMPLE) / 10_000).light["gain"][0]
        10000.0
        """
        if isinstance(cube, list | tuple):
            return [self.apply(each, light=light, unknown=unknown) for each in cube]
        check_handling(light, unknown)
        with one_blas_thread():
            adaptation = adapt(self, to_cube(cube), match_light=light == "auto")
            if unknown == "mark":
                check_known(adaptation, light == "auto")
        scene, features, novelty, found = adaptation
        scene.release_sample()
        return LabelMap(self, scene, features, found, unknown, novelty)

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


def check_handling(light: str, unknown: str) -> None:
    check_choice("way to treat the light", light, LIGHT_CHOICES)
    check_choice("way to treat unknown pixels", unknown, UNKNOWN_CHOICES)
