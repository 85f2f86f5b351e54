"""Classification accuracy beside an SVM: from a few labels, on new ground, and with each stage taken away."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np
from common import HSICLUST, labelled_scenes, print_table, scene_parser, timed
from scipy import ndimage
from sklearn.svm import SVC

import hsiclust as hc
from hsiclust.core import metrics
from hsiclust.io.maps import write_map
from hsiclust.mapping.classification import features, tuning
from hsiclust.progress import show_progress

GAP = 10  # pixels between the two halves of a scene


class Bench:
    def __init__(self, scene):
        self.name, self.path, self.labels, self.cube = scene.name, scene.path, scene.labels, scene.cube.load()
        self.bands = hc.select_bands(self.cube, 20).bands
        values = self.cube.values[np.isfinite(self.cube.values).any((1, 2))].transpose(1, 2, 0)
        self.spectra = (values - values[self.labels > 0].mean(0)) / values[self.labels > 0].std(0)

    def few(self, seed, count=15, within=True):
        """Masks of `count` training pixels a class, never over half of it, and of the other labelled pixels."""
        train, random = np.zeros(self.labels.shape, bool), np.random.default_rng(seed)
        for value in np.unique(self.labels[self.labels > 0]):
            places = np.flatnonzero((self.labels == value) & within)
            if len(places) >= 4:
                train.flat[random.permutation(places)[: min(count, len(places) // 2)]] = True
        return train, (self.labels > 0) & ~train

    def halves(self, seed):
        """Train in the top, bottom, left or right half. Test in the other, on the classes that were trained."""
        axis = seed // 2 % 2
        place = (np.indices(self.labels.shape)[axis] - self.labels.shape[axis] / 2) * (-1) ** seed
        train = self.few(seed, within=place < -GAP / 2)[0]
        return train, (place > GAP / 2) & np.isin(self.labels, self.labels[train])

    def patches(self, seed, count=15):
        """Train in half of each class's patches, on all their pixels if `count` is None. Test on the other patches."""
        (train, test), random = np.zeros((2, *self.labels.shape), bool), np.random.default_rng(seed)
        for value in np.unique(self.labels[self.labels > 0]):
            numbered, total = ndimage.label(self.labels == value, np.ones((3, 3)))
            taken = np.isin(numbered, random.permutation(total)[: (total + 1) // 2] + 1)
            if taken.sum() >= 4:
                train, test = train | taken, test | ((numbered > 0) & ~taken)
        return (self.few(seed, count, train)[0] if count else train), test

    def ours(self, train, test, all_bands=False, **settings):
        """OA, AA, kappa, and the OA that `classify` reported from the training labels alone."""
        result = hc.classify(
            self.cube if all_bands else self.cube.sel(band=self.bands), self.labels * train, **settings
        )
        table = metrics.confusion(self.labels[test], result.labels.values[test])
        return (
            metrics.overall_accuracy(table),
            metrics.average_accuracy(table),
            metrics.kappa(table),
            result.accuracy.oa,
        )

    def svm(self, train, test):
        model = SVC(C=100, gamma=0.5 / self.spectra.shape[2]).fit(self.spectra[train], self.labels[train])
        return model.score(self.spectra[test], self.labels[test])


def few_labels(benches, seeds):
    rows = []
    for bench in benches:
        splits = [bench.few(seed) for seed in seeds]
        ours = np.array([bench.ours(*split) for split in splits])
        wide = np.mean([bench.ours(*split, all_bands=True)[0] for split in splits])
        peer = np.mean([bench.svm(*split) for split in splits])
        rows.append([bench.name, f"{ours[:, 0].mean():.3f} ± {ours[:, 0].std():.3f}", *ours.mean(0)[1:], wide, peer])
    print_table(["scene", "OA", "AA", "kappa", "reported OA", "OA, all bands", "SVM, all bands"], rows)


def label_counts(benches, seeds):
    def cell(bench, count):
        splits = [bench.few(seed, count) for seed in seeds]
        return "{:.3f} ({:.3f})".format(*np.mean([(bench.ours(*split)[0], bench.svm(*split)) for split in splits], 0))

    rows = [[count, *(cell(bench, count) for bench in benches)] for count in (2, 5, 50, 500)]
    print_table(["labels a class", *(bench.name for bench in benches)], rows)


def new_ground(benches, seeds):
    schemes = {
        "other half": Bench.halves,
        "other patches": Bench.patches,
        "other patches, from whole patches": lambda bench, seed: bench.patches(seed, None),
    }
    rows = []
    for bench in benches:
        for name, scheme in schemes.items():
            if splits := [split for seed in seeds if (split := scheme(bench, seed))[1].sum() >= 100]:
                oa, _, _, reported = np.mean([bench.ours(*split) for split in splits], 0)
                spectral = np.mean([bench.ours(*split, spatial="none")[0] for split in splits])
                rows.append([bench.name, name, oa, spectral, np.mean([bench.svm(*s) for s in splits]), reported])
    print_table(["scene", "tested on", "OA", "spectra only", "SVM, all bands", "reported OA"], rows)


def ablation(benches, seeds):
    blind = tuple((reach, 1e9) for reach, _ in features.STAGES)
    variants = {
        "default": ({}, []),
        "`--spatial none`": ({"spatial": "none"}, []),
        "`--spatial joint`": ({"spatial": "joint"}, []),
        "`--spatial-scale 15`": ({"spatial_scale": 15}, []),
        "`--spatial-scale 107`": ({"spatial_scale": 107}, []),
        "`--gamma 1.5`": ({"gamma": 1.5}, []),
        "means that cross edges": ({}, [(features, "STAGES", blind)]),
        "no noise weighting": (
            {},
            [(features, "regression_residuals", lambda covariance, reach: np.diag(covariance) ** 0.5)],
        ),
        "whitened view only": ({}, [(tuning, "VIEWS", features.VIEWS[:1])]),
        "no cost on context": ({}, [(tuning, "CONTEXT_COST", 0)]),
        "one atom (nearest neighbour)": ({}, [(tuning, "SPARSITY", 1)]),
    }
    rows = []
    for name, (settings, changes) in variants.items():
        with ExitStack() as stack:
            for change in changes:
                stack.enter_context(patch.object(*change))
            rows.append([name, *(np.mean([b.ours(*b.few(seed), **settings)[0] for seed in seeds]) for b in benches)])
    print_table(["", *(bench.name for bench in benches)], rows)


def times(benches, seeds):
    rows = []
    for bench in benches:
        with tempfile.TemporaryDirectory() as folder:
            train, layer = Path(folder) / "train.tif", bench.labels * bench.few(0)[0]
            write_map(hc.open_labels(layer, like=bench.cube), train)
            words = [HSICLUST, "classify", bench.path, "--bands", ",".join(map(str, bench.bands)), "--train", train]
            words += ["-o", Path(folder) / "map.tif", "--overwrite", "--spatial"]
            least = (min(timed(*words, form)[0] for _ in range(2)) for form in ("composite", "joint", "none"))
            rows.append([bench.name, *(f"{seconds:.1f} s" for seconds in least)])
    print_table(["scene", "composite", "joint", "none"], rows)


TABLES = {table.__name__: table for table in (few_labels, label_counts, new_ground, ablation, times)}

if __name__ == "__main__":
    parser = scene_parser(__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--draws", type=int, default=12)
    args = parser.parse_args()
    show_progress("none")
    benches = [Bench(scene) for scene in labelled_scenes(args.folder, args.only)]
    for name in args.tables:
        TABLES[name](benches, range(args.draws))
