"""From labelled pixels to a classifier, and to held-out predictions that judge it."""

from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np

from hsiclust.cube.labels.pixels import LabelledPixels
from hsiclust.cube.scene import Scene
from hsiclust.errors import HsiclustError
from hsiclust.mapping.classification.examples import Examples, fair_order, read_windows
from hsiclust.mapping.classification.features import PixelFeatures
from hsiclust.mapping.classification.labeller import SparseLabeller
from hsiclust.mapping.classification.tuning import WIDEST, Settings, Tuning, candidates

Spatial = Literal["composite", "joint", "none"]
ATOMS, ATOMS_A_CLASS = 768, 2  # the dictionary's bound, and what raises it for very many classes
JUDGES = 1500  # pixels on which the settings are chosen
VALIDATED = 5000  # pixels that are cross-validated


@dataclass(frozen=True)
class Form:
    """What the user asks for. A scale or gamma of None is chosen from the labels."""

    spatial: Spatial = "composite"
    scale: int | None = None
    gamma: float | None = None

    def __post_init__(self) -> None:
        if self.spatial not in get_args(Spatial):
            raise HsiclustError(f"There is no spatial form {self.spatial!r}. Give {', '.join(get_args(Spatial))}.")
        if self.scale not in (None, *range(WIDEST + 1)):
            raise HsiclustError(f"The scale is {self.scale!r}. Give a whole number from 0 to {WIDEST}.")
        if self.spatial == "none" and self.scale:
            raise HsiclustError("The spatial form 'none' uses spectra only, and has no scale. Leave one of them out.")
        if self.gamma is not None and not (isinstance(self.gamma, Real) and 0.01 <= self.gamma <= 100):
            raise HsiclustError(f"Gamma is {self.gamma!r}. Give a number from 0.01 to 100; about 1 is usual.")

    @property
    def joint(self) -> bool:
        return self.spatial == "joint"

    @property
    def widest(self) -> int:
        return 0 if self.spatial == "none" else WIDEST if self.scale is None else int(self.scale)

    def tuning(self, features: PixelFeatures, atoms: Examples, judges: Examples) -> Tuning:
        scale = None if self.scale is None and self.widest else self.widest
        return Tuning(features, atoms, judges, candidates(atoms, self.joint, scale, self.gamma and float(self.gamma)))


@dataclass(frozen=True)
class Fit:
    labeller: SparseLabeller
    settings: Settings
    values: np.ndarray  # of the classes, in the labeller's order
    validated: LabelledPixels  # all of the pixels, or a uniform sample of very many
    held_out: np.ndarray  # the class value that cross-validation gave each of those
    halved: np.ndarray  # values of the classes with one patch, of which validation could leave out only half

    def described(self) -> dict[str, Any]:
        """The settings, as JSON values."""
        settings = {name: value for name, value in asdict(self.settings).items() if name != "joint"}
        return settings | {"reach": self.labeller.halo, "atoms": len(self.labeller.dictionary.atoms)}


def fit(scene: Scene, pixels: LabelledPixels, form: Form, random: np.random.Generator) -> Fit:
    """`pixels` lie on data, and hold two or more of each of two or more classes."""
    values, classes = np.unique(pixels.values, return_inverse=True)
    groups, halved = validation_groups(pixels, classes)
    size = max(ATOMS, ATOMS_A_CLASS * len(values))
    fair = fair_order(classes, groups, random)[: max(size, JUDGES)]
    validated = np.sort(random.choice(len(pixels), min(VALIDATED, len(pixels)), replace=False))
    needed = np.union1d(fair, validated)

    features = PixelFeatures.fit(scene, random)
    scene.release_sample()
    windows = read_windows(scene, features, pixels.take(needed), form.joint, form.widest)
    examples = Examples(windows, classes[needed], groups[needed])
    judges = examples.take(np.searchsorted(needed, fair))
    tuning = form.tuning(features, judges.take(slice(size)), judges)
    best, held_out = tuning.best, tuning.cross_validate(examples.take(np.searchsorted(needed, validated)))
    dictionary = best.dictionary(features, tuning.atoms)
    if len(examples) > size:
        dictionary = dictionary.absorbing(best.samples(features, examples)[:, 0], examples.classes)
    labeller = SparseLabeller(features, dictionary, best.joint, best.scale)
    return Fit(labeller, best, values, pixels.take(validated), values[held_out], values[halved])


def validation_groups(pixels: LabelledPixels, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The patches, but with any that is all of its class cut across its longer side; and those classes."""
    groups = pixels.groups.astype(np.int64) * 2
    halved = np.flatnonzero(np.bincount(classes[np.unique(groups, return_index=True)[1]]) == 1)
    for index in halved:
        members = np.flatnonzero(classes == index)
        along = max(pixels.rows[members], pixels.columns[members], key=np.ptp)
        groups[members[np.argsort(along, kind="stable")[len(members) // 2 :]]] += 1
    return groups, halved
