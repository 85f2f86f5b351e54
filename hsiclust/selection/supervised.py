"""Choosing the bands that tell the user's own classes apart, and finding which classes they still confuse."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from hsiclust.core.kmeans import squared_distances
from hsiclust.core.metrics import count_pairs
from hsiclust.cube.scene import Scene
from hsiclust.errors import HsiclustError
from hsiclust.labels.pixels import classes_of
from hsiclust.mapping.classification.examples import labelled_data, pick, ranks

MOST_CLASSES = 100
_PIXELS_A_CLASS, _PIXELS = 200, 4000
_RIDGES = (0.05, 0.015, 0.005, 0.001)  # of a band's variance: differences finer than this are not trusted
_PRIOR_PIXELS = 10  # a class of this size has half its own covariance, and half the mean one
_PASSES = 8
_DRAWS, _TRAINED_A_CLASS = 10, 15
_CLASSIFIER_RIDGE = 0.01
_LEAST_CONFUSION = 0.05


class Confusion(NamedTuple):
    """Two classes, and the share of their pixels that is taken for the other: the mean of the two directions."""

    first: str
    second: str
    share: float


class Training(NamedTuple):
    """Labelled spectra."""

    spectra: np.ndarray  # (pixels, bands), standardised
    classes: np.ndarray  # (pixels,), from 0
    names: list[str]


def read_training(
    scene: Scene, layer: xr.DataArray, response: np.ndarray | None, random: np.random.Generator
) -> Training:
    """A bounded sample of the labelled spectra, as filters with this `(filters, bands)` response would see them."""
    source = layer.attrs.get("source", "The labels")
    pixels = labelled_data(scene, layer)
    values, classes, sizes = np.unique(pixels.values, return_inverse=True, return_counts=True)
    if not 2 <= len(values) <= MOST_CLASSES:
        raise HsiclustError(
            f"{source} has {len(values)} class(es) on the data of {scene.name}. Label from 2 to {MOST_CLASSES}."
        )
    titles = {entry.value: entry.title for entry in classes_of(layer)}
    names = [titles[value] for value in values.tolist()]
    if sizes.min() < 2:
        raise HsiclustError(
            f"{source}: the class {names[sizes.argmin()]} has one labelled pixel on the data of {scene.name}. "
            "Label at least two of each class."
        )
    order = random.permutation(len(pixels))
    kept = order[ranks(classes[order]) < min(_PIXELS_A_CLASS, _PIXELS // len(values))]
    spectra = pick(scene, pixels.take(kept), lambda block: np.moveaxis(block.values, 0, -1)).astype(np.float64)
    if response is not None:
        spectra = spectra @ response.T
    deviations = spectra.std(0)
    return Training((spectra - spectra.mean(0)) / np.where(deviations > 0, deviations, 1), classes[kept], names)


def choose_for_classes(
    training: Training, unlabelled: np.ndarray, required: tuple[int, ...], random: np.random.Generator
) -> tuple[np.ndarray, list[Confusion]]:
    """The bands that classify best, and the classes that they confuse, worst first.

    The candidates are the bands that were chosen without labels, and for each of some ridges the set with the least
    error between Gaussian classes. A classifier that is trained on a few of the pixels and tested on the rest decides.
    """
    model = GaussianClasses(training)
    start = [*required, *(band for band in unlabelled.tolist() if band not in required)]
    candidates = [start]
    for ridge in _RIDGES:
        searches = [model.search(first, len(start), len(required), ridge) for first in (list(required), start)]
        candidates.append(min(searches)[1])
    draws = [_draw_training(training.classes, random) for _ in range(_DRAWS)]
    tables = [_confusion_table(training, bands, draws) for bands in candidates]
    best = int(np.argmax([np.trace(table) for table in tables]))
    return np.array(candidates[best]), _confusions(tables[best], training.names)


class GaussianClasses:
    """The classes as Gaussians. The error of a set of bands is the sum of the errors between each two classes."""

    def __init__(self, training: Training) -> None:
        members = [training.spectra[training.classes == number] for number in range(len(training.names))]
        means = np.array([own.mean(0) for own in members])
        sizes = np.array([len(own) for own in members])
        self._deviations = [(own - mean) / np.sqrt(len(own) - 1) for own, mean in zip(members, means, strict=True)]
        self._own_share = sizes / (sizes + _PRIOR_PIXELS)
        self._pairs = first, second = np.triu_indices(len(members), 1)
        self._differences = means[first] - means[second]
        self._pair_sizes = sizes[first] + sizes[second]
        self._variances = self._for_pairs(np.array([np.square(own).sum(0) for own in self._deviations]))

    def search(self, first: list[int], count: int, fixed: int, ridge: float) -> tuple[float, list[int]]:
        """Add to `first` until it has `count` bands, then exchange all but the `fixed`: the error and the bands."""
        bands, error = list(first), 0.0
        while len(bands) < count:
            bands.append(int(self.errors(bands, ridge).argmin()))
        for _ in range(_PASSES):
            before = list(bands)
            for place in range(fixed, count):
                errors = self.errors(bands[:place] + bands[place + 1 :], ridge)
                bands[place], error = int(errors.argmin()), float(errors.min())
            if bands == before:
                break
        return error, bands

    def errors(self, bands: list[int], ridge: float) -> np.ndarray:
        """The error of these bands together with each other band. Infinite for their own."""
        from scipy.special import ndtr

        covariances = self._for_pairs(np.array([own[:, bands].T @ own for own in self._deviations]))
        precisions = np.linalg.inv(covariances[:, :, bands] + ridge * np.eye(len(bands)))
        coefficients = precisions @ covariances  # (pairs, chosen, bands)
        chosen = self._differences[:, bands]
        chosen_squares = np.einsum("pi,pij,pj->p", chosen, precisions, chosen)
        new_differences = self._differences - np.einsum("pi,pib->pb", chosen, coefficients)
        new_variances = self._variances + ridge - np.einsum("pib,pib->pb", coefficients, covariances)
        distances = np.sqrt(chosen_squares[:, None] + new_differences**2 / new_variances)
        errors = self._pair_sizes @ ndtr(-distances / 2)
        errors[bands] = np.inf
        return errors

    def _for_pairs(self, covariances: np.ndarray) -> np.ndarray:
        """Shrink the classes' covariances towards their mean, and average those of each two classes."""
        share = self._own_share.reshape(-1, *[1] * (covariances.ndim - 1))
        shrunk = share * covariances + (1 - share) * covariances.mean(0)
        return (shrunk[self._pairs[0]] + shrunk[self._pairs[1]]) / 2


def _draw_training(classes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A mask of a few pixels of each class, and never more than half of it."""
    order = random.permutation(len(classes))
    mask = np.zeros(len(classes), bool)
    mask[order] = ranks(classes[order]) < np.minimum(_TRAINED_A_CLASS, np.bincount(classes) // 2)[classes[order]]
    return mask


def _confusion_table(training: Training, bands: list[int], draws: list[np.ndarray]) -> np.ndarray:
    """True against found classes of the pixels outside each draw, by kernel ridge regression on those inside it."""
    spectra, classes, count = training.spectra[:, bands], training.classes, len(training.names)
    table = np.zeros((count, count), np.int64)
    for drawn in draws:
        kernel = np.exp(-squared_distances(spectra, spectra[drawn]) / (2 * len(bands)))
        system = kernel[drawn] + _CLASSIFIER_RIDGE * np.eye(drawn.sum())
        weights = np.linalg.solve(system, np.eye(count)[classes[drawn]])
        table += count_pairs(classes[~drawn], (kernel[~drawn] @ weights).argmax(1), table.shape)
    return table


def _confusions(table: np.ndarray, names: list[str]) -> list[Confusion]:
    rates = table / table.sum(1, keepdims=True)
    shares = np.triu(rates + rates.T, 1) / 2
    pairs = np.argwhere(shares >= _LEAST_CONFUSION)
    found = [Confusion(names[first], names[second], float(shares[first, second])) for first, second in pairs]
    return sorted(found, key=lambda confusion: -confusion.share)
