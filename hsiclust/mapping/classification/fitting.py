"""From labelled pixels to a classifier, and to held-out predictions that judge it."""

from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any

import numpy as np

from hsiclust.choices import SPATIAL_FORMS, WIDEST_SCALE
from hsiclust.cube.parallel import run_all
from hsiclust.cube.sampling import draw, draw_spectra
from hsiclust.errors import HsiclustError, check_choice, check_whole
from hsiclust.features.extractors import Features
from hsiclust.features.novelty import Novelty
from hsiclust.labels.pixels import LabelledPixels
from hsiclust.mapping.classification.examples import Examples, fair_order
from hsiclust.mapping.classification.features import FeatureSpace, halo_of
from hsiclust.mapping.classification.training import Training
from hsiclust.mapping.classification.tuning import WIDEST, Settings, Tuning, candidates
from hsiclust.mapping.estimators.kernel_dictionary import KernelDictionary
from hsiclust.mapping.known import NOVELTY_PIXELS, novelty_of_classes

ATOMS, ATOMS_A_CLASS = 768, 2  # the dictionary's bound, and what raises it for very many classes
TUNING_PIXELS = 1500  # pixels on which the settings are chosen
VALIDATED = 5000  # pixels that are cross-validated
BUFFER = halo_of(False, WIDEST)  # pixels; a label farther away than this is in no neighbourhood of the pixel


@dataclass(frozen=True)
class Form:
    """What the user asks for. A width or gamma of None is chosen from the labels."""

    spatial: str = "composite"
    width: int | None = None  # of the neighbourhood, in pixels
    gamma: float | None = None

    def __post_init__(self) -> None:
        check_choice("spatial form", self.spatial, SPATIAL_FORMS)
        if self.width is not None:
            check_whole("The spatial scale", self.width, 1, WIDEST_SCALE)
        if self.spatial == "none" and self.width not in (None, 1):
            raise HsiclustError("The spatial form 'none' uses spectra only, and has no scale. Leave one of them out.")
        if self.gamma is not None and not (isinstance(self.gamma, Real) and 0.01 <= self.gamma <= 100):
            raise HsiclustError(f"Gamma is {self.gamma!r}. Give a number from 0.01 to 100; about 1 is usual.")

    @property
    def joint(self) -> bool:
        return self.spatial == "joint"

    @property
    def widest(self) -> int:
        """The widest scale that may be needed: of a given width, the one nearest to it in ratio."""
        if self.width is None:
            return 0 if self.spatial == "none" else WIDEST
        widths = np.array([2 * halo_of(self.joint, scale) + 1 for scale in range(WIDEST + 1)])
        return int(np.abs(np.log(widths / self.width)).argmin())

    def tuning(self, features: FeatureSpace, atoms: Examples, trial_pixels: Examples) -> Tuning:
        scale = None if self.width is None and self.widest else self.widest
        return Tuning(
            features, atoms, trial_pixels, candidates(atoms, self.joint, scale, self.gamma and float(self.gamma))
        )


@dataclass(frozen=True)
class Fit:
    features: Features
    estimator: KernelDictionary
    novelty: Novelty
    settings: Settings
    values: np.ndarray  # of the classes, in the estimator's order
    validated: LabelledPixels  # all of the pixels, or a uniform sample of very many
    held_out: np.ndarray  # the class value that cross-validation gave each of those
    held_far: np.ndarray  # the same without any label within `BUFFER`; 0 where that leaves none of the pixel's class
    halved: np.ndarray  # values of the classes with one region, of which validation could leave out only half

    def described(self) -> dict[str, Any]:
        """The settings, as JSON values."""
        settings = {name: value for name, value in asdict(self.settings).items() if name not in ("joint", "scale")}
        return {"spatial_scale": 2 * self.features.halo + 1, **settings, "atoms": len(self.estimator.atoms)}


def fit(training: Training, form: Form, random: np.random.Generator) -> Fit:
    """There must be two or more pixels of each of two or more classes."""
    pixels = training.pixels
    values, classes = np.unique(pixels.values, return_inverse=True)
    groups, halved = validation_groups(pixels, classes)
    size = max(ATOMS, ATOMS_A_CLASS * len(values))
    fair = fair_order(classes, groups, random)[: max(size, TUNING_PIXELS)]
    validated = draw(len(pixels), VALIDATED, random)
    needed = np.union1d(fair, validated)

    space = FeatureSpace.fit(training.joined.sample)
    spectra = draw_spectra(training.joined.sample, NOVELTY_PIXELS, np.random.default_rng(0))
    training.joined.release_sample()
    windows = training.read_windows(space.at(form.joint, form.widest), needed)
    examples = Examples(windows, classes[needed], groups[needed])
    trial_pixels = examples.take(np.searchsorted(needed, fair))
    tuning = form.tuning(space, trial_pixels.take(slice(size)), trial_pixels)
    checked = examples.take(np.searchsorted(needed, validated))
    held_out, held_far = _validate(tuning, checked, pixels.take(validated), pixels.take(fair[:size]), values)

    best = tuning.best
    dictionary = best.dictionary(space, tuning.atoms)
    if len(examples) > size:
        dictionary = dictionary.moved_to_means(best.samples(space, examples)[:, 0], examples.classes)
    features = space.at(best.joint, best.scale)
    novelty = novelty_of_classes(spectra, features, windows[:, 0, : len(space.deviations)], examples.classes)
    return Fit(features, dictionary, novelty, best, values, pixels.take(validated), held_out, held_far, values[halved])


def _validate(
    tuning: Tuning, checked: Examples, places: LabelledPixels, atom_places: LabelledPixels, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`Fit.held_out` and `Fit.held_far` for some examples."""
    same_group = checked.groups[:, None] == tuning.atoms.groups
    near = abs(places.rows[:, None] - atom_places.rows) <= BUFFER
    near &= abs(places.columns[:, None] - atom_places.columns) <= BUFFER
    near |= same_group
    held_out, held_far = run_all(lambda barred: values[tuning.cross_validate(checked, barred)], [same_group, near])
    class_is_left = (~near & (checked.classes[:, None] == tuning.atoms.classes)).any(1)
    return held_out, held_far * class_is_left


def validation_groups(pixels: LabelledPixels, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The regions, but with any that is all of its class cut across its longer side; and those classes."""
    groups = pixels.groups.astype(np.int64) * 2
    halved = np.flatnonzero(np.bincount(classes[np.unique(groups, return_index=True)[1]]) == 1)
    for index in halved:
        members = np.flatnonzero(classes == index)
        along = max(pixels.rows[members], pixels.columns[members], key=np.ptp)
        groups[members[np.argsort(along, kind="stable")[len(members) // 2 :]]] += 1
    return groups, halved
