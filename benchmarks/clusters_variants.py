"""Variants of a labelled scene. Each takes and gives a (band, y, x) cube with NaN for no data, and its labels."""

import numpy as np
from scipy.ndimage import gaussian_filter, gaussian_filter1d


def crop(top, bottom, left, right):
    def change(cube, labels):
        height, width = labels.shape
        window = slice(int(top * height), int(bottom * height)), slice(int(left * width), int(right * width))
        return cube[:, *window], labels[window]

    return change


def coarser(factor):
    """Mean pixels, labelled where one class holds most of them."""

    def change(cube, labels):
        rows, columns = (length // factor for length in labels.shape)
        window, shape = (slice(rows * factor), slice(columns * factor)), (rows, factor, columns, factor)
        votes = np.array([(labels[window] == value).reshape(shape).mean((1, 3)) for value in range(labels.max() + 1)])
        return cube[:, *window].reshape(-1, *shape).mean((2, 4)), votes.argmax(0) * (votes.max(0) > 0.5)

    return change


def noisy(share):
    def change(cube, labels):
        return cube + np.random.default_rng(0).normal(0, share * np.nanmean(cube), cube.shape), labels

    return change


def shaded(cube, labels):
    """Brightness that varies by 10%, as on hills."""
    relief = gaussian_filter(np.random.default_rng(0).normal(size=labels.shape), 6)
    return cube * (1 + 0.1 * relief / relief.std()), labels


def bands(choose):
    return lambda cube, labels: (cube[choose(len(cube))], labels)


def without(rank):
    """With one class, counted from the largest, masked out of the scene."""

    def change(cube, labels):
        return np.where(labels == np.argsort(-np.bincount(labels.ravel())[1:])[rank] + 1, np.nan, cube), labels

    return change


def flipped(change):
    return lambda cube, labels: change(cube[:, ::-1].swapaxes(1, 2), labels[::-1].T)


TUNING = {
    "whole": crop(0, 1, 0, 1),
    "top two thirds": crop(0, 2 / 3, 0, 1),
    "right three fifths": crop(0, 1, 0.4, 1),
    "pixels 2 x 2": coarser(2),
    "3% noise": noisy(0.03),
    "20 even bands": bands(lambda count: ((np.arange(20) + 0.5) * count / 20).astype(int)),
    "first quarter of the bands": bands(lambda count: slice(count // 4)),
    "without the largest class": without(0),
    "smoothed spectra": lambda cube, labels: (gaussian_filter1d(cube, 1.5, axis=0), labels),
    "flipped, left two thirds": flipped(crop(0, 2 / 3, 0, 1)),
    "bottom two thirds": crop(1 / 3, 1, 0, 1),
    "flipped, 20 random bands": flipped(bands(lambda count: np.sort(np.random.default_rng(1).permutation(count)[:20]))),
    "pixels 3 x 3": coarser(3),
    "8% noise": noisy(0.08),
    "without the second class": without(1),
}
HELD_OUT = {
    "centre": crop(0.15, 0.85, 0.15, 0.85),
    "flipped, bottom right": flipped(crop(0.3, 1, 0, 0.7)),
    "20 other random bands": bands(lambda count: np.sort(np.random.default_rng(2).permutation(count)[:20])),
    "8 even bands": bands(lambda count: ((np.arange(8) + 0.5) * count / 8).astype(int)),
    "second half of the bands": bands(lambda count: slice(count // 2, None)),
    "pixels 2 x 2, 5% noise": lambda cube, labels: noisy(0.05)(*coarser(2)(cube, labels)),
    "shaded": shaded,
    "without the third class": without(2),
}
