"""The accuracy of cluster maps, given only the number of classes, beside scikit-learn's k-means on raw spectra.

scenes: each method on whole scenes. variants: wins and losses on crops, subsets and so on. ablation: each stage left
out. constants: each halved and doubled. counts: what `-k auto` proposes. times: whole processes.
"""

import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import xarray as xr
from clusters_variants import HELD_OUT, TUNING
from common import HSICLUST, labelled_scenes, print_table, scene_parser, timed
from sklearn.cluster import KMeans

import hsiclust as hc
from hsiclust.core.metrics import contingency, matched_accuracy, nmi
from hsiclust.features import components, projection
from hsiclust.mapping.clustering import ddl_ssc, features, scale

TIE = 0.01
METHODS = {
    "`ddl-ssc`": {},
    "`ddl-kmeans`": {"method": "ddl-kmeans"},
    "`kmeans`": {"method": "kmeans"},
    "`ddl-ssc --patch 3`": {"patch": 3},
}
# Options of `cluster`, or a module with what to replace in it.
ABLATIONS = {
    "nothing left out": {},
    "no damping of brightness": (
        projection,
        {"brightness_weights": lambda values: np.ones(values.shape[1], values.dtype)},
    ),
    "no noise weights": (components, {"band_noise": lambda matrix: np.ones(len(matrix))}),
    "spatial scale always 1": {"spatial_scale": 1},
    "spatial scale always 63": {"spatial_scale": 63},
    "no whitening": (features, {"LOCAL_POWER": 0, "GLOBAL_POWER": 0}),
    "almost no sphere": (features, {"SPHERE_RADIUS": 10}),
    "piecemeal training": {"joint": False},
    "one layer": {"layers": 1},
    "no contacts": (ddl_ssc, {"_support": lambda *_: 1.0}),
    "wide kernel never": (ddl_ssc, {"CONTINUUM": np.inf}),
    "wide kernel always": (ddl_ssc, {"CONTINUUM": 1e-9}),
    "one draw of landmarks": (ddl_ssc, {"MEMBERS": 1}),
    "k-means on the features": {"method": "kmeans"},
}
CONSTANTS = {
    scale: ["SPECKLE", "GRAIN", "OUTLINES"],
    features: ["TOLERANCE", "CONTRAST", "LOCAL_POWER", "GLOBAL_POWER", "SPHERE_RADIUS"],
    ddl_ssc: ["LANDMARKS", "CANDIDATES", "MU", "UNTOUCHED", "WIDTH", "CONTINUUM"],
}


class Case(NamedTuple):
    scene: str
    variant: str
    cube: xr.DataArray
    labels: np.ndarray

    @property
    def classes(self):
        return len(np.unique(self.labels[self.labels > 0]))

    def scores(self, found):
        table = contingency(self.labels[self.labels > 0], found[self.labels > 0])
        return matched_accuracy(table), nmi(table)

    def ours(self, seeds, setting=None):
        """(seed, 2) overall accuracy and NMI."""
        module, options = setting if isinstance(setting, tuple) else (None, setting or {})
        with patch.multiple(module, **options) if module else nullcontext():
            maps = (
                hc.cluster(self.cube, self.classes, seed=seed, **{} if module else options) for seed in range(seeds)
            )
            return np.array([self.scores(result.labels.values) for result in maps])

    def peer(self, seeds):
        values = self.cube.values[np.isfinite(self.cube.values).any((1, 2))]
        valid, scores = np.isfinite(values).all(0), []
        for seed in range(seeds):
            found = np.zeros(valid.shape, int)
            found[valid] = KMeans(self.classes, n_init=3, random_state=seed).fit_predict(values[:, valid].T)
            scores.append(self.scores(found))
        return np.array(scores)


def cases(scenes, variants):
    for scene in scenes:
        values = scene.cube.values[np.isfinite(scene.cube.values).any((1, 2))]
        for name, change in variants.items():
            cube, labels = change(values, scene.labels)
            labels = labels * np.isfinite(cube).all(0)
            yield Case(scene.name, name, hc.as_cube(np.float32(cube).transpose(1, 2, 0)), labels)


def whole(scenes, seeds):
    def cell(scores):
        return f"{scores[:, 0].mean():.3f} ({scores[:, 0].min():.2f}) / {scores[:, 1].mean():.3f}"

    every = [Case(scene.name, "", scene.cube, scene.labels) for scene in scenes]
    rows = [[name, *(cell(case.ours(seeds, options)) for case in every)] for name, options in METHODS.items()]
    rows.append(["k-means on raw spectra", *(cell(case.peer(seeds)) for case in every)])
    print_table(["OA (worst seed) / NMI", *(case.scene for case in every)], rows)


def variants(scenes, seeds):
    for title, group in ("Used in tuning", TUNING), ("Held out", HELD_OUT):
        pairs = np.array([[run(seeds)[:, 0].mean() for run in (c.ours, c.peer)] for c in cases(scenes, group)])
        cells = np.reshape([f"{a:.2f} / {b:.2f}{' **loss**' * int(a < b - TIE)}" for a, b in pairs], (len(scenes), -1))
        print_table([title, *(scene.name for scene in scenes)], [[n, *r] for n, r in zip(group, cells.T, strict=True)])
        gains = pairs[:, 0] - pairs[:, 1]
        print(f"{sum(gains > TIE)} wins, {sum(abs(gains) <= TIE)} ties, {sum(gains < -TIE)} losses; ", end="")
        print(f"mean OA {pairs[:, 0].mean():.3f} against {pairs[:, 1].mean():.3f}; worst {gains.min():+.3f}\n")


def ablation(scenes, seeds):
    every, rows = list(cases(scenes, HELD_OUT | {"whole": TUNING["whole"]})), []
    peer = np.array([case.peer(seeds)[:, 0].mean() for case in every])
    for name, setting in ABLATIONS.items():
        ours = np.array([case.ours(seeds, setting)[:, 0].mean() for case in every])
        rows.append([name, *ours.reshape(len(scenes), -1).mean(1), ours.mean(), sum(ours < peer - TIE)])
    print_table(["Mean OA", *(scene.name for scene in scenes), "all", "losses"], rows)


def constants(scenes, seeds):
    every = list(cases(scenes, HELD_OUT))

    def mean(setting=None):
        return np.mean([case.ours(seeds, setting)[:, 0] for case in every])

    print(f"As set: {mean():.3f}\n")
    rows = []
    for module, names in CONSTANTS.items():
        for name in names:
            value = getattr(module, name)
            rows.append(
                [f"`{name}`", f"{value:g}", *(mean((module, {name: type(value)(value * f)})) for f in (0.5, 2))]
            )
    print_table(["Constant", "value", "halved", "doubled"], rows)


def counts(scenes, seeds):
    def proposed(scene):
        return ", ".join(str(len(hc.cluster(scene.cube, "auto", seed=seed).sizes)) for seed in range(seeds))

    print_table(["Scene", "classes", "proposed, by seed"], [[s.name, s.classes, proposed(s)] for s in scenes])


def times(scenes, runs):
    def least(scene, k):
        words = HSICLUST, "cluster", scene.path, "-k", k, "-o", Path(folder) / "map.tif", "--overwrite"
        return f"{min(timed(*words)[0] for _ in range(runs)):.1f}"

    with tempfile.TemporaryDirectory() as folder:
        print_table(["Seconds", "k given", "k auto"], [[s.name, least(s, s.classes), least(s, "auto")] for s in scenes])


if __name__ == "__main__":
    tables = {"scenes": whole} | {table.__name__: table for table in (variants, ablation, constants, counts, times)}
    parser = scene_parser(__doc__)
    parser.add_argument("--table", choices=tables, default="scenes")
    parser.add_argument("--seeds", type=int, default=3, help="how many seeds, or how many timed runs")
    arguments = parser.parse_args()
    hc.show_progress("none")
    tables[arguments.table](list(labelled_scenes(arguments.folder, arguments.only)), arguments.seeds)
