"""Cubes with a planted answer."""

import numpy as np

import hsiclust as hc
from hsiclust.cube.scene import Scene
from hsiclust.selection.request import Request
from hsiclust.selection.statistics import Statistics


def grouped(sizes=(8, 8, 8), noise=0.05, shape=(32, 32), seed=0):
    """(y, x, band) values in which each run of bands shows one smooth image, plus each band's `noise`."""
    random = np.random.default_rng(seed)
    rows, columns = np.indices(shape)
    waves = [np.sin(rows * (0.2 + 0.13 * n) + n) + np.cos(columns * (0.9 - 0.11 * n)) for n in range(len(sizes))]
    values = np.repeat(np.dstack(waves), sizes, 2)
    return (10 + values + noise * random.normal(size=values.shape)).astype(np.float32)


def request(values, count, required=()):
    scene = Scene(hc.as_cube(values))
    return Request(scene, Statistics.of(scene), count, np.random.default_rng(0), required)
