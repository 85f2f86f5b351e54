"""A fitted model: what turns a scene into a label map."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import numpy as np
import xarray as xr

from hsiclust.cube.bands import Bands
from hsiclust.cube.scene import Scene
from hsiclust.errors import HsiclustError
from hsiclust.io.maps import Colour
from hsiclust.io.staging import PathLike
from hsiclust.version import __version__

if TYPE_CHECKING:
    from hsiclust.mapping.result import LabelMap

SCALE_GAP = 30  # real scenes differ less in brightness; units (1, 100, 10,000) differ more
STORABLE: dict[str, type] = {}
Part = TypeVar("Part")


def storable(cls: type[Part]) -> type[Part]:
    """Let a dataclass be part of a saved model. Its name and its fields become part of the file format."""
    STORABLE[cls.__name__] = cls
    return cls


class Labeller(Protocol):
    """The fitted mathematics: a `storable` dataclass of arrays, plain values, tuples and other such dataclasses."""

    @property
    def halo(self) -> int:
        """How many pixels away a pixel can affect a label."""

    def project(self, values: np.ndarray, valid: np.ndarray) -> np.ndarray:
        """A few (y, x, feature) float32 features of (band, y, x) values, each pixel's from its own spectrum alone."""

    def label(
        self, features: np.ndarray, valid: np.ndarray, inner: tuple[slice, slice]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The index from 0 of each label in `inner`, and the margin by which it won. The rest is the halo."""


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted clustering or classification, which maps other scenes with the same labels.

    Attributes:
        labeller: the fitted mathematics.
        bands: the bands that it takes, in order.
        value_range: the 1st and 99th percentiles of the values that it was fitted on.
        values: the label for each of the labeller's indexes.
        names, colours: by label.
        record: its "kind" ("clustering" or "classification"), "method" and "settings", as JSON values.
    """

    labeller: Labeller = field(repr=False)
    bands: Bands = field(repr=False)
    value_range: tuple[float, ...]
    values: np.ndarray = field(repr=False)
    names: dict[int, str]
    colours: dict[int, Colour] = field(repr=False)
    record: dict[str, Any] = field(repr=False)
    files: tuple[PathLike, ...] = field(default=(), repr=False)  # its inputs, which no output may replace

    def apply(self, cube: xr.DataArray) -> "LabelMap":
        """Map a scene that has the model's bands, on the same scale."""
        from hsiclust.mapping.result import LabelMap

        scene = Scene(cube, self.bands)
        check_scale(scene, self.value_range, "the model was fitted on")
        return LabelMap(self, scene)

    def save(self, path: PathLike, overwrite: bool = False) -> None:
        """Write the model to one `.npz` file, for `load_model`."""
        from hsiclust.mapping.saved import save_model

        save_model(self, path, overwrite)

    def described(self) -> dict[str, Any]:
        """What a map records of the model that made it."""
        centres = self.bands.wavelengths
        bands = {"bands": self.bands.numbers.tolist(), "wavelengths": None if centres is None else centres.tolist()}
        return self.record | {"version": __version__} | bands


def check_scale(scene: Scene, value_range: tuple[float, ...], whose: str) -> None:
    """Refuse a scene whose values are on a grossly different scale from a range."""
    own, other = (max(map(abs, ends)) for ends in (scene.value_range, value_range))
    if own > SCALE_GAP * other or other > SCALE_GAP * own:
        raise HsiclustError(
            f"{scene.name} is on another scale: its values run from {scene.value_range[0]:.4g} to "
            f"{scene.value_range[1]:.4g}, and those {whose} from {value_range[0]:.4g} to {value_range[1]:.4g}. "
            "Give both the same units, for example with a reflectance scale factor in the header."
        )
