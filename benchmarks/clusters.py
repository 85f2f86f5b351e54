"""The accuracy of cluster maps, given only the number of classes, beside scikit-learn's k-means on raw spectra.

scenes: the default on whole scenes. methods: every method. variants: wins and losses on crops, subsets and so on.
ablation: each stage left out. constants: each halved and doubled. counts: what `-k auto` proposes. times: whole
processes.
"""

import tempfile
from contextlib import nullcontext
from itertools import combinations
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import xarray as xr
from clusters_variants import VARIANTS, crop
from common import HSICLUST, labelled_scenes, print_table, scene_parser, timed
from sklearn.cluster import KMeans

import hsiclust as hc
from hsiclust.core.metrics import contingency, matched_accuracy, nmi
from hsiclust.mapping.clustering import features, fit, links, rare, spatial_ssc, spectral

TIE = 0.01
PEER_PIXELS = 30_000
METHODS = {
    "`spatial-ssc`": {},
    "`ddl-ssc`": {"method": "ddl-ssc"},
    "`ddl-kmeans`": {"method": "ddl-kmeans"},
    "`kmeans`": {"method": "kmeans"},
    "`ddl-ssc --patch 3`": {"method": "ddl-ssc", "patch": 3},
}
# Options of `cluster`, or a module with what to replace in it.
ABLATIONS = {
    "nothing left out": {},
    "no damping of brightness": (features, {"BRIGHTNESS_POWER": 0}),
    "spatial scale always 1": {"spatial_scale": 1},
    "no whitening": (features, {"WHITENING": (0, 0)}),
    "no search for rare materials": (fit, {"rare_materials": lambda *_: []}),
    "no links": (spatial_ssc, {"GAMMA": 0}),
    "no self-expression in the codes": (spectral, {"MU": 0}),
    "the kernel without the graph": (spectral, {"KERNEL_WEIGHT": 1e4, "CLEAR_GAP": np.inf}),
    "the graph without the kernel": (spectral, {"CLEAR_GAP": 0}),
    "one draw of landmarks": (spectral, {"DRAWS": 1}),
    "`ddl-ssc`": {"method": "ddl-ssc"},
    "`ddl-ssc --layers 1`": {"method": "ddl-ssc", "layers": 1},
    "`ddl-ssc --piecemeal`": {"method": "ddl-ssc", "joint": False},
}
CONSTANTS = {
    features: ["SPECKLE", "TOLERANCE", "CONTRAST", "SPHERE_RADIUS"],
    links: ["STEP"],
    rare: ["ISOLATED", "FAVOUR"],
    spatial_ssc: ["GAMMA", "LINK_RANGE"],
    spectral: ["CANDIDATES", "MU", "KERNEL_WEIGHT", "KERNEL_WIDTH", "DIFFUSION_TIME"],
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

    def maps(self, seeds, setting=None):
        module, options = setting if isinstance(setting, tuple) else (None, setting or {})
        with patch.multiple(module, **options) if module else nullcontext():
            given = {} if module else options
            return [hc.cluster(self.cube, self.classes, seed=seed, **given).labels.values for seed in range(seeds)]

    def ours(self, seeds, setting=None):
        """(seed, 2) overall accuracy and NMI."""
        return np.array([self.scores(found) for found in self.maps(seeds, setting)])

    def peer(self, seeds):
        values = self.cube.values[np.isfinite(self.cube.values).any((1, 2))]
        spectra, labelled, scores = values[:, np.isfinite(values).all(0)].T, self.labels > 0, []
        for seed in range(seeds):
            some = spectra[np.random.default_rng(seed).permutation(len(spectra))[:PEER_PIXELS]]
            found = np.zeros(labelled.shape, int)
            found[labelled] = KMeans(self.classes, n_init=3, random_state=seed).fit(some).predict(values[:, labelled].T)
            scores.append(self.scores(found))
        return np.array(scores)


def cases(scenes, variants):
    for scene in scenes:
        values = scene.cube.values[np.isfinite(scene.cube.values).any((1, 2))]
        for name, change in variants.items():
            cube, labels = change(values, scene.labels)
            labels = labels * np.isfinite(cube).all(0)
            yield Case(scene.name, name, hc.as_cube(np.float32(cube).transpose(1, 2, 0)), labels)


def whole_cases(scenes):
    return [Case(scene.name, "", scene.cube.load(), scene.labels) for scene in scenes]


def whole(scenes, seeds):
    rows = []
    for case in whole_cases(scenes):
        maps = case.maps(seeds)
        scores = np.array([case.scores(found) for found in maps])
        agreements = [matched_accuracy(contingency(a[a > 0], b[a > 0])) for a, b in combinations(maps, 2)]
        rows.append(
            [case.scene, *scores.mean(0), scores[:, 0].min(), np.mean(agreements or 1), *case.peer(seeds).mean(0)]
        )
    rows.append(["mean", *np.mean([row[1:] for row in rows], 0)])
    print_table(["Scene", "OA", "NMI", "worst seed's OA", "seeds agree", "k-means OA", "k-means NMI"], rows)


def compare(settings, scenes, seeds):
    every = whole_cases(scenes)
    accuracies = {name: [case.ours(seeds, own)[:, 0].mean() for case in every] for name, own in settings.items()}
    rows = [[name, *(f"{value:.2f}" for value in own), np.mean(own)] for name, own in accuracies.items()]
    print_table(["OA", *(case.scene for case in every), "mean"], rows)


def methods(scenes, seeds):
    compare(METHODS, scenes, seeds)


def ablation(scenes, seeds):
    compare(ABLATIONS, scenes, seeds)


def variants(scenes, seeds):
    pairs = np.array([[run(seeds)[:, 0].mean() for run in (case.ours, case.peer)] for case in cases(scenes, VARIANTS)])
    cells = np.reshape([f"{a:.2f} / {b:.2f}{' **loss**' * int(a < b - TIE)}" for a, b in pairs], (len(scenes), -1))
    rows = [[scene.name, *row] for scene, row in zip(scenes, cells, strict=True)]
    print_table(["OA, ours / k-means", *VARIANTS], rows)
    gains = pairs[:, 0] - pairs[:, 1]
    print(f"{sum(gains > TIE)} wins, {sum(abs(gains) <= TIE)} ties, {sum(gains < -TIE)} losses; ", end="")
    print(f"mean OA {pairs[:, 0].mean():.3f} against {pairs[:, 1].mean():.3f}; worst {gains.min():+.3f}\n")


def constants(scenes, seeds):
    every = whole_cases(scenes)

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


def counts(scenes, _):
    """The seed plays no part in the proposal, so its steadiness is tried on slightly different data."""
    changes = {"whole": crop(0, 1, 0, 1), "edges trimmed by 2%": crop(0.02, 0.98, 0.02, 0.98)}
    proposed = np.reshape([len(hc.cluster(case.cube, "auto").model.values) for case in cases(scenes, changes)], (-1, 2))
    rows = [[scene.name, scene.classes, *own] for scene, own in zip(scenes, proposed, strict=True)]
    print_table(["Scene", "classes", *changes], rows)


def times(scenes, runs):
    def least(scene, k):
        words = HSICLUST, "cluster", scene.path, "-k", k, "-o", Path(folder) / "map.tif", "--overwrite"
        return f"{min(timed(*words)[0] for _ in range(runs)):.1f}"

    with tempfile.TemporaryDirectory() as folder:
        print_table(["Seconds", "k given", "k auto"], [[s.name, least(s, s.classes), least(s, "auto")] for s in scenes])


if __name__ == "__main__":
    tables = {"scenes": whole} | {
        table.__name__: table for table in (methods, variants, ablation, constants, counts, times)
    }
    parser = scene_parser(__doc__)
    parser.add_argument("--table", choices=tables, default="scenes")
    parser.add_argument("--seeds", type=int, default=3, help="how many seeds, or how many timed runs")
    arguments = parser.parse_args()
    hc.show_progress("none")
    tables[arguments.table](list(labelled_scenes(arguments.folder, arguments.only)), arguments.seeds)
