"""Judging lists of bands by how well KSRC classifies from them, over many draws of a few labels."""

from copy import copy
from functools import cached_property

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from hsiclust.choices import MOST_DRAWS
from hsiclust.core import metrics
from hsiclust.cube.parallel import one_blas_thread, run_all
from hsiclust.cube.scene import Scene
from hsiclust.errors import HsiclustError, check_seed, check_whole
from hsiclust.mapping.classification.examples import Examples, labelled_data, pick, ranks, read_windows
from hsiclust.mapping.classification.features import FeatureSpace
from hsiclust.mapping.classification.fitting import Form

MOST_ATOMS = 2000
POOL, TESTED = 12_000, 2000  # labelled pixels held in memory and tested in a draw, shared by the classes' sizes
TESTED_A_CLASS = 20  # on top of its share
TUNING_DRAWS = 5


class Trials:
    """Fixed draws of training and test pixels, which every list of bands then faces.

    A draw trains on `per_class` pixels of each class, or on half of a small one. It tests on others, a bounded number
    of each class, weighted so that the scores stand for all of the remaining labels.
    """

    def __init__(self, scene: Scene, layer: xr.DataArray, draws: int = 100, per_class: int = 15, seed: int = 0) -> None:
        check_whole("The number of draws", draws, 1, MOST_DRAWS)
        check_seed(seed)
        pixels, random = labelled_data(scene, layer), np.random.default_rng(seed)
        pixels = pixels.take(np.bincount(pixels.values)[pixels.values] > 1)
        _, classes, sizes = np.unique(pixels.values, return_inverse=True, return_counts=True)
        if len(sizes) < 2:
            raise HsiclustError(
                f"{layer.attrs.get('source', 'The labels')}: fewer than 2 classes have 2 or more labelled pixels on "
                f"the data of {scene.name}. Label more."
            )
        check_whole("The number of training pixels a class", per_class, 2, max(2, MOST_ATOMS // len(sizes)))
        order = random.permutation(len(pixels))
        pooled, tested = (TESTED_A_CLASS + total * sizes // sizes.sum() for total in (POOL, TESTED))
        pool = order[ranks(classes[order]) < 2 * per_class + pooled[classes[order]]]
        self._scene, self._pixels, self._classes = scene, pixels.take(pool), classes[pool]
        trained = np.minimum(per_class, sizes // 2)
        self._remaining = sizes - trained
        self._draws = []
        for _ in range(draws):
            order = random.permutation(len(pool))
            drawn = self._classes[order]
            place = ranks(drawn) - trained[drawn]
            self._draws.append((order[place < 0], order[(place >= 0) & (place < tested[drawn])]))
        self.n_training, self.n_test = map(len, self._draws[0])

    def on(self, scene: Scene) -> "Trials":
        """The same draws on other bands of the same pixels."""
        trials = copy(self)
        trials._scene = scene
        vars(trials).pop("_spectra", None)
        return trials

    def scores(self, bands: ArrayLike, spatial: bool = False) -> np.ndarray:
        """(draws, 3): OA, AA and kappa from the bands with these numbers, by spectra alone or by the composite kernel.

        The scale and the kernel are chosen once, by leave-one-out on the training pixels of the first few draws.
        """
        scene, form = self._scene, Form("composite" if spatial else "none")
        positions = scene.bands.positions(bands)
        with one_blas_thread():
            features = FeatureSpace.fit(scene.sample, positions)
            if spatial:
                windows = read_windows(
                    scene, features.at(False, form.widest), self._pixels, scene.reader.take(positions)
                )
            else:
                windows = features.projection(self._spectra.T[positions, :, None])
        examples = Examples(windows, self._classes, np.arange(len(windows)))
        contests = [form.tuning(features, *[examples.take(train)] * 2) for train, _ in self._draws[:TUNING_DRAWS]]
        losses = np.hstack([contest.losses for contest in contests])
        best = contests[0].candidates[losses.sum(1).argmin()]

        def score(draw: tuple[np.ndarray, np.ndarray]) -> list[float]:
            train, test = map(examples.take, draw)
            found = best.held_out(features, train, test).argmax(1)
            table = metrics.count_pairs(test.classes, found, (len(self._remaining),) * 2)
            table = table * (self._remaining / table.sum(1))[:, None]
            return [metrics.overall_accuracy(table), metrics.average_accuracy(table), metrics.kappa(table)]

        return np.array(run_all(score, self._draws))

    def accuracy(self, bands: ArrayLike) -> float:
        """The mean OA from the spectra alone. After the first call it reads nothing."""
        return float(self.scores(bands)[:, 0].mean())

    @cached_property
    def _spectra(self) -> np.ndarray:
        return pick(self._scene, self._pixels, lambda block: np.moveaxis(block.values, 0, -1))
