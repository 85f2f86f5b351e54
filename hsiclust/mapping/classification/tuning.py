"""Choosing the spatial scale and the kernel from the training labels.

A dictionary needs no refitting to leave a group out: the pursuit just passes over that group's atoms. So every
candidate is judged by the real classifier, with each pixel's whole group left out.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from hsiclust.cube.parallel import run_all
from hsiclust.mapping.classification.examples import Examples
from hsiclust.mapping.classification.features import RADII, VIEWS, FeatureSpace
from hsiclust.mapping.estimators.kernel_dictionary import KernelDictionary

WIDEST = 3
SCALES = (0, 1, WIDEST)
SPECTRAL_SHARES = (0.8, 0.4, 0.05)
KERNELS = ((0.5, 0.3), (1.5, 0.3), (1.5, 0.03))  # gamma and ridge
NARROW_KERNELS = ((5.0, 0.3), (5.0, 0.03))
DENSE = 40  # atoms a class from which narrow kernels are tried: with fewer they validate better than they map
# What context must save in loss. Polygons are drawn clear of boundaries, and so hide the harm that it does there.
CONTEXT_COST = 0.03
FOLDS = 10
SPARSITY = 16
TOLERANCE = 4e-5  # for each atom: a larger dictionary is slower to search, and fits a pixel with fewer of its atoms


@dataclass(frozen=True)
class Settings:
    """One way to compare pixels."""

    joint: bool
    scale: int
    spectral_share: float  # of the squared distance; the neighbourhood means have the rest
    view: str  # of the spectra: one of `VIEWS`
    gamma: float  # in units of one over the mean squared distance between atoms
    ridge: float

    @property
    def context(self) -> float:
        """How much it leans on the neighbourhood, from 0 to 1."""
        return self.scale / WIDEST if self.joint else 1 - self.spectral_share

    def dictionary(self, features: FeatureSpace, atoms: Examples) -> KernelDictionary:
        samples, size = self.samples(features, atoms)[:, 0], len(features.deviations)
        centre, stages = samples.mean(0), samples.shape[1] // size - 1
        metric = np.zeros((len(centre), len(centre)), np.float32)
        spectral, spatial = features.views[VIEWS.index(self.view)], np.diag(1 / features.deviations)
        for stage in range(stages + 1):
            part = slice(stage * size, (stage + 1) * size)
            matrix, share = (spatial, self.context / stages) if stage else (spectral, self.spectral_share)
            distance = 2 * (samples[:, part] @ matrix).var(0).sum()
            metric[part, part] = matrix * np.sqrt(self.gamma * share / max(distance, 1e-12))
        embedded = (samples - centre) @ metric
        return KernelDictionary(centre, metric, embedded, atoms.classes, self.ridge, SPARSITY, TOLERANCE * len(atoms))

    def held_out(
        self, features: FeatureSpace, atoms: Examples, examples: Examples, barred: np.ndarray | None = None
    ) -> np.ndarray:
        """The examples' gains, each coded without the atoms of its own group, or else those `barred` to it."""
        samples = self.samples(features, examples)
        present = ~np.isnan(samples[..., 0])
        windows = np.where(present, np.cumsum(present).reshape(present.shape) - 1, -1)
        barred = examples.groups[:, None] == atoms.groups if barred is None else barred
        return self.dictionary(features, atoms).gains(samples[present], windows, barred)

    def samples(self, features: FeatureSpace, examples: Examples) -> np.ndarray:
        """The part of `examples.windows` that lies within the scale."""
        if self.joint:
            return examples.windows[:, : (2 * RADII[self.scale] + 1) ** 2]
        return examples.windows[..., : (self.scale + 1) * len(features.deviations)]


def candidates(atoms: Examples, joint: bool, scale: int | None = None, gamma: float | None = None) -> list[Settings]:
    """The settings worth trying, plainest first. A given scale or gamma is kept."""
    kernels = KERNELS + (NARROW_KERNELS if len(atoms) >= DENSE * (atoms.classes.max() + 1) else ())
    found = []
    for level in [scale] if scale is not None else range(WIDEST + 1) if joint else SCALES:
        mixes = product([1.0], VIEWS) if joint or not level else product(SPECTRAL_SHARES, VIEWS[:1])
        for (share, view), (usual, ridge) in product(mixes, kernels):
            found.append(Settings(joint, level, share, view, gamma or usual, ridge))
    return list(dict.fromkeys(found))


@dataclass
class Tuning:
    """The choice among candidate settings, by how well each classifies some trial pixels."""

    features: FeatureSpace
    atoms: Examples
    trial_pixels: Examples
    candidates: list[Settings]

    @cached_property
    def losses(self) -> np.ndarray:
        """(candidate, pixel): the Brier score of the classes' shares of the gain, steadier than a count of errors."""
        return np.array(run_all(self._loss, self.candidates))

    def _loss(self, settings: Settings) -> np.ndarray:
        shares = np.maximum(settings.held_out(self.features, self.atoms, self.trial_pixels), 1e-30)
        shares /= shares.sum(1, keepdims=True)
        shares[np.arange(len(shares)), self.trial_pixels.classes] -= 1
        return (shares**2).sum(1) + CONTEXT_COST * settings.context

    @property
    def best(self) -> Settings:
        return self.candidates[self.losses.sum(1).argmin()]

    def cross_validate(self, examples: Examples, barred: np.ndarray) -> np.ndarray:
        """Each example's class, without the atoms barred to it, by settings that were chosen without its group."""
        groups = np.unique(np.concatenate([self.trial_pixels.groups, examples.groups]))
        trial_folds = np.searchsorted(groups, self.trial_pixels.groups) % FOLDS
        best_without = np.array([self.losses[:, trial_folds != fold].sum(1).argmin() for fold in range(FOLDS)])
        winners = best_without[np.searchsorted(groups, examples.groups) % FOLDS]
        found = np.empty(len(examples), np.intp)
        for winner in np.unique(winners):
            own = winners == winner
            gains = self.candidates[winner].held_out(self.features, self.atoms, examples.take(own), barred[own])
            found[own] = gains.argmax(1)
        return found
