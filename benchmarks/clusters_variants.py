"""Variants of a labelled scene. Each takes and gives a (band, y, x) cube with NaN for no data, and its labels."""

import numpy as np
from scipy.ndimage import gaussian_filter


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


def across_the_track(cube, labels):
    """Brightness that changes by 10% to either side."""
    return cube * np.linspace(0.9, 1.1, labels.shape[1]), labels


def bands(choose):
    return lambda cube, labels: (cube[choose(len(cube))], labels)


def flipped(change):
    return lambda cube, labels: change(cube[:, ::-1].swapaxes(1, 2), labels[::-1].T)


VARIANTS = {
    "centre": crop(0.15, 0.85, 0.15, 0.85),
    "turned, a corner": flipped(crop(0.3, 1, 0, 0.7)),
    "8 bands": bands(lambda count: ((np.arange(8) + 0.5) * count / 8).astype(int)),
    "2 x 2 pixels, 3% noise": lambda cube, labels: noisy(0.03)(*coarser(2)(cube, labels)),
    "hill shade": shaded,
    "light across the track": across_the_track,
}
