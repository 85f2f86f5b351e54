"""Judge band selections by a fixed classifier that sees spectra alone, and print the tables of the docs.

The score is the overall accuracy of an RBF support vector machine on the standardised bands, trained on 15 pixels a
class, as a mean over 30 draws and over 5, 10 and 20 bands. No selector sees the labels.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from common import HSICLUST, labelled_scenes, print_table, scene_parser, timed
from scipy.ndimage import gaussian_filter
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

import hsiclust as hc
from hsiclust.choices import SELECTION_METHODS
from hsiclust.cube.scene import Scene
from hsiclust.selection.methods import dctl_ssc, dtlk, uniform
from hsiclust.selection.request import Request
from hsiclust.selection.select import select_from
from hsiclust.selection.start import Start, informative_start
from hsiclust.selection.statistics import Statistics

COUNTS, DRAWS, PER_CLASS, TESTED, SEEDS = (5, 10, 20), 30, 15, 1500, 10
# The best published ranking that we know for Indian Pines: BS-Net-Conv, by Cai, Liu and Cai (2019).
BS_NET = (47, 34, 141, 162, 81, 36, 179, 45, 127, 37, 139, 72, 181, 67, 193, 17, 54, 153, 186, 120)


class Judge:
    """Scores lists of band numbers on one scene, each on the same draws."""

    def __init__(self, name, cube, labels):
        self.name, self.cube, self.labels, self.known = name, cube, labels, {}
        self.scene = Scene(cube)
        self.spectra, self.classes = cube.values[:, labels > 0].T.astype(float), labels[labels > 0]
        members = [np.flatnonzero(self.classes == value) for value in np.unique(self.classes)]
        random, self.draws = np.random.default_rng(0), []
        for _ in range(DRAWS):
            drawn = [random.choice(own, min(PER_CLASS, len(own) // 2), replace=False) for own in members]
            train = np.concatenate(drawn)
            self.draws.append((train, random.permutation(np.delete(np.arange(len(self.classes)), train))[:TESTED]))

    def score(self, bands):
        bands = tuple(sorted(bands))
        if bands not in self.known:
            table = self.spectra[:, np.array(bands) - 1]
            table, kernel = (table - table.mean(0)) / table.std(0), partial(rbf_kernel, gamma=0.5 / len(bands))
            hits = []
            for train, test in self.draws:
                machine = SVC(C=100, kernel="precomputed").fit(kernel(table[train]), self.classes[train])
                hits.append(machine.predict(kernel(table[test], table[train])) == self.classes[test])
            self.known[bands] = float(np.mean(hits))
        return self.known[bands]

    def scores(self, method="dtlk", counts=COUNTS):
        return [self.score(select_from(self.scene, count, method).bands) for count in counts]


def comparison(judges):
    rows = [[method, *(np.mean(judge.scores(method)) for judge in judges)] for method in SELECTION_METHODS]
    published = [np.mean([j.score(BS_NET[:n]) for n in COUNTS]) if j.name == "indian_pines" else "" for j in judges]
    rows.append(["BS-Net-Conv's published list", *published])
    rows.append(["all usable bands", *(judge.score(judge.scene.bands.numbers) for judge in judges)])
    print_table(["method", *(judge.name for judge in judges)], rows)
    counts = (3, 5, 10, 20, 30, 60)
    rows = [[j.name, method, *j.scores(method, counts)] for j in judges for method in ("dtlk", "uniform")]
    print_table(["scene", "method", *(f"n = {count}" for count in counts)], rows)


def seeds(judges):
    """Each seed's bands are paired, in order, with those of seed 0."""
    rows = []
    for judge in judges:
        runs = [[select_from(judge.scene, count, seed=seed).bands for count in COUNTS] for seed in range(SEEDS)]
        scores = [np.mean([judge.score(bands) for bands in run]) for run in runs]
        moves = np.abs([np.concatenate(run) - np.concatenate(runs[0]) for run in runs[1:]])
        rows.append([judge.name, min(scores), max(scores), f"{np.mean(moves == 0):.0%}", f"{np.mean(moves <= 2):.0%}"])
    print_table(["scene", "worst seed", "best seed", "same band", "within 2 bands"], rows)


def without_merits(request, bands):
    return Start(bands, np.ones((request.count, request.band_count), np.float32))


def as_printed(request):
    return without_merits(request, uniform.choose(request).bands)


def without_noise(request):
    return replace(request, statistics=replace(request.statistics, noise=np.full(request.band_count, 1e-9)))


ABLATIONS = {
    "DTLK": dtlk.choose,
    "no learning: principal axes": partial(dtlk.choose, rounds=0),
    "10 rounds of learning, not 2": partial(dtlk.choose, rounds=10),
    "two layers, 32-16": partial(dtlk.choose, widths=(32, 16)),
    "one layer, 16": partial(dtlk.choose, widths=(16,)),
    "the start alone: no patches, no vote": informative_start,
    "no merits": lambda r: dtlk.choose(r, without_merits(r, informative_start(r).bands)),
    "no noise term": lambda r: dtlk.choose(without_noise(r)),
    "as printed: even start, no merits": lambda r: dtlk.choose(r, as_printed(r)),
    "as printed, no learning": lambda r: dtlk.choose(r, as_printed(r), rounds=0),
    "DCTL-SSC": dctl_ssc.choose,
    "DCTL-SSC, no learning": partial(dctl_ssc.choose, rounds=0),
    "DCTL-SSC, one layer": partial(dctl_ssc.choose, depth=1),
    "DCTL-SSC as printed": lambda r: dctl_ssc.choose(r, as_printed(r)),
}


def ablation(judges):
    def column(judge):
        scene = judge.scene
        statistics = Statistics.of(scene)
        for choose in ABLATIONS.values():
            choices = [choose(Request(scene, statistics, count, np.random.default_rng(0))) for count in COUNTS]
            yield np.mean([judge.score(scene.bands.numbers[choice.bands]) for choice in choices])

    print_table(["variant", *(judge.name for judge in judges)], zip(ABLATIONS, *map(column, judges), strict=True))


def altered(values, labels):
    """Other scenes made from one, (y, x, band), by name."""
    random, spread = np.random.default_rng(0), np.nanstd(values, (0, 1))
    height, width, bands = values.shape
    yield "lower half", values[height // 2 :], labels[height // 2 :]
    yield "every second pixel", values[::2, ::2], labels[::2, ::2]
    yield "first third of the bands", values[..., : bands // 3], labels
    yield "every seventh band", values[..., 3::7], labels
    yield "smoothed along the spectrum", gaussian_filter(values, (0, 0, 0.8)), labels
    yield "smoothed strongly along it", gaussian_filter(values, (0, 0, 2)), labels
    present = np.isfinite(values)
    blurred = gaussian_filter(np.nan_to_num(values), (1, 1, 0)) / (gaussian_filter(1.0 * present, (1, 1, 0)) + 1e-9)
    yield "smoothed across pixels", np.where(present, blurred, np.nan), labels
    axes, mean = np.linalg.eigh(np.cov(values[present.all(2)].T))[1][:, -25:], np.nanmean(values, (0, 1))
    yield "denoised to 25 components", (values - mean) @ axes @ axes.T + mean, labels
    for share in 0.08, 0.3:
        noise = random.normal(0, share * spread.mean(), values.shape)
        yield f"noise, {share:.0%} of the mean deviation", values + noise, labels
    stripes = random.normal(0, 0.4 * spread, (width, bands)) * (random.random(bands) < 0.2)
    yield "stripes in a fifth of the bands", values + stripes, labels
    haze, run = values.copy(), slice(bands // 2, bands // 2 + 14)
    haze[..., run] += 60 * spread.mean() * gaussian_filter(random.normal(size=(height, width, 14)), (2, 2, 3))
    yield "smooth artefacts in 14 bands", haze, labels
    field = gaussian_filter(random.normal(size=(height, width)), 4)
    cover = np.clip(3 * (field - np.quantile(field, 0.94)) / field.std(), 0, 1)
    yield "6% cloud", values + cover[..., None] * (4 * mean - values), labels * (cover == 0)


def robustness(judges):
    """DTLK's lead over even spacing, in points."""
    rows = {}
    for judge in judges:
        values = judge.cube.values
        for name, cube, labels in altered(values[np.isfinite(values).any((1, 2))].transpose(1, 2, 0), judge.labels):
            other = Judge(name, hc.as_cube(cube), labels)
            lead = np.mean(other.scores()) - np.mean(other.scores("uniform"))
            rows.setdefault(name, [name]).append(f"{100 * lead:+.1f}")
    print_table(["alteration", *(judge.name for judge in judges)], rows.values())


def times(scenes):
    """The quicker of two whole processes, for 20 bands."""
    rows = []
    for scene in scenes:
        runs = (
            [timed(HSICLUST, "select-bands", scene.path, "-n", 20, "--method", m) for _ in range(2)]
            for m in SELECTION_METHODS
        )
        rows.append([scene.name, *(f"{min(run)[0]:.1f} s" for run in runs)])
    print_table(["scene", *SELECTION_METHODS], rows)


def main():
    tables = {table.__name__: table for table in (comparison, seeds, ablation, robustness)}
    parser = scene_parser(__doc__)
    parser.add_argument("--tables", nargs="+", choices=[*tables, "times"], default=list(tables))
    arguments = parser.parse_args()
    scenes = list(labelled_scenes(arguments.folder, arguments.only))
    judges = [Judge(scene.name, scene.cube, scene.labels) for scene in scenes]
    for name in arguments.tables:
        times(scenes) if name == "times" else tables[name](judges)


if __name__ == "__main__":
    main()
