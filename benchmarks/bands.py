"""Judge band selections by a fixed classifier that sees spectra alone, and print the tables of the docs.

The score is the overall accuracy of an RBF support vector machine on the standardised bands, trained on 15 pixels a
class, as a mean over 20 draws and over 5, 10 and 20 bands. Only the table `design` gives a selector labels.
"""

from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
from common import HSICLUST, labelled_scenes, print_table, scene_parser, timed
from scipy.ndimage import gaussian_filter
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

import hsiclust as hc
from hsiclust.choices import SELECTION_METHODS
from hsiclust.core.kmeans import lloyd, squared_distances
from hsiclust.cube.scene import Scene
from hsiclust.selection import patches, vote
from hsiclust.selection.methods import dtlk, logdet
from hsiclust.selection.request import Choice, Request
from hsiclust.selection.select import select_from
from hsiclust.selection.statistics import Statistics

COUNTS, DRAWS, PER_CLASS, TESTED, SEEDS = (5, 10, 20), 20, 15, 1000, 4
# The best published ranking that we know for Indian Pines: BS-Net-Conv, by Cai, Liu and Cai (2019).
BS_NET = (47, 34, 141, 162, 81, 36, 179, 45, 127, 37, 139, 72, 181, 67, 193, 17, 54, 153, 186, 120)

THESIS = {  # its overall accuracy with 10, 20 and 30 bands
    "pavia_university": {"dtlk": (0.94, 0.93, 0.91), "dctl-ssc": (0.95, 0.94, 0.93), "ssc": (0.69, 0.71, 0.71)},
    "indian_pines": {"dtlk": (0.83, 0.82, 0.79), "dctl-ssc": (0.85, 0.84, 0.82), "ssc": (0.62, 0.64, 0.63)},
}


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
        return [self.score(select_from(self.scene, count, method).bands) for count in self.possible(counts)]

    def possible(self, counts=COUNTS):
        return [count for count in counts if count < len(self.scene.bands)]


def print_scenes(judges, columns):
    """A row for each scene, and their mean. `columns` gives each column's function of a judge."""
    rows = [[judge.name, *(float(column(judge)) for column in columns.values())] for judge in judges]
    print_table(["scene", *columns], [*rows, ["mean", *np.mean([row[1:] for row in rows], 0).tolist()]])


def comparison(judges):
    columns = {method: lambda judge, method=method: np.mean(judge.scores(method)) for method in SELECTION_METHODS}
    print_scenes(judges, columns | {"all bands": lambda judge: judge.score(judge.scene.bands.numbers)})
    for judge in judges:
        if judge.name == "indian_pines":
            print(f"BS-Net-Conv on Indian Pines: {np.mean([judge.score(BS_NET[:count]) for count in COUNTS]):.3f}\n")


def seeds(judges):
    """Each seed's bands are paired, in order, with those of seed 0."""
    rows = []
    for judge in judges:
        runs = [[select_from(judge.scene, count, seed=seed) for count in judge.possible()] for seed in range(SEEDS)]
        scores = [np.mean([judge.score(selection.bands) for selection in run]) for run in runs]
        bands = np.array([np.concatenate([selection.bands for selection in run]) for run in runs])
        moves, votes = np.abs(bands[1:] - bands[0]), np.concatenate([selection.votes for selection in runs[0]])
        shares = np.mean(moves == 0), np.mean(moves <= 2), votes.mean()
        rows.append([judge.name, min(scores), max(scores), *(f"{share:.0%}" for share in shares)])
    print_table(["scene", "worst seed", "best seed", "same band", "within 2 bands", "mean vote"], rows)


def design(judges):
    """`-n auto`, and bands chosen with up to 100 labels a class. Those pixels may also be among the tested ones."""
    rows = []
    for judge in judges:
        random, train = np.random.default_rng(1), np.zeros_like(judge.labels)
        for value in np.unique(judge.classes):
            own = random.permutation(np.flatnonzero(judge.labels == value))
            train.flat[own[: min(100, len(own) // 2)]] = value
        layer = hc.open_labels(train, like=judge.cube)
        auto = select_from(judge.scene, "auto").bands
        gains = [judge.score(auto) - judge.score(judge.scene.bands.numbers)]
        for count in 3, 5:
            gains.append(
                judge.score(select_from(judge.scene, count, layer=layer).bands) - judge.scores(counts=[count])[0]
            )
        rows.append([judge.name, len(auto), *(f"{100 * gain:+.1f}" for gain in gains)])
    print_table(["scene", "-n auto", "against all bands", "--train, 3 bands", "--train, 5 bands"], rows)


def patched(target, name, value):
    """DTLK with one of its parts replaced."""

    def choose(request):
        with patch.object(target, name, value):
            return dtlk.choose(request)

    return choose


def noise_for_patches(request):
    mean, deviation = request.statistics.mean[:, None], request.statistics.deviation[:, None]

    def draw(block, random):
        return mean + deviation * random.standard_normal((len(mean), patches.SIZE**2), np.float32)

    return patched(patches, "_draw_patch", draw)(request)


def first_patch_only(named, mean_scores, majority=vote.majority):
    return majority(named[:1], mean_scores)


def nearest_band(ballot, codes, labels):
    """The thesis's rule: plain k-means from evenly spaced bands, and a vote for the band nearest each centre."""
    count, total = len(ballot.start), codes.shape[1]
    centres = lloyd(codes, codes[:, (2 * np.arange(count) + 1) * total // (2 * count)], rounds=4).centres
    named = squared_distances(centres, codes).argmin(-1)
    return Choice(vote.assign(np.array([np.bincount(column, minlength=total) for column in named.T])))


def without_noise(request):
    return logdet.choose(
        replace(request, statistics=replace(request.statistics, noise=np.full(request.band_count, 1e-9)))
    )


ABLATIONS = {
    "DTLK": dtlk.choose,
    "no learning: principal axes": partial(dtlk.choose, rounds=0),
    "no transforms: pixels as codes": patched(dtlk.DeepTransform, "forward", lambda model, blocks: blocks),
    "no k-means: any band for any place": patched(vote, "_OUTSIDER_COST", 0),
    "no vote: one patch decides": patched(vote, "majority", first_patch_only),
    "noise for patches": noise_for_patches,
    "the thesis's rule: the band nearest each centre": patched(vote.Ballot, "vote", nearest_band),
    "logdet": logdet.choose,
    "logdet without its noise term": without_noise,
}


def ablation(judges):
    """The mean over the scenes, and the share of the bands that are DTLK's."""
    scores, same = {name: [] for name in ABLATIONS}, {name: [] for name in ABLATIONS}
    for judge in judges:
        scene, statistics, chosen = judge.scene, Statistics.of(judge.scene), {}
        for name, choose in ABLATIONS.items():
            requests = [Request(scene, statistics, count, np.random.default_rng(0)) for count in judge.possible()]
            chosen[name] = [choose(request).bands for request in requests]
            scores[name].append(np.mean([judge.score(scene.bands.numbers[bands]) for bands in chosen[name]]))
            same[name] += [np.isin(*pair).mean() for pair in zip(chosen[name], chosen["DTLK"], strict=True)]
    worst = {name: np.min(np.subtract(scores[name], scores["DTLK"])) for name in ABLATIONS}
    rows = [[name, np.mean(scores[name]), f"{worst[name]:+.3f}", f"{np.mean(same[name]):.0%}"] for name in ABLATIONS]
    print_table(["variant", "mean score", "worst scene, against DTLK", "same bands"], rows)


def thesis(judges):
    """The protocol of the thesis's Table 4.6, by `compare-bands`."""
    rows = []
    for judge in judges:
        if judge.name in THESIS:
            table = hc.compare_bands(judge.cube, judge.labels, (10, 20, 30), [*THESIS[judge.name], "uniform"], draws=20)
            for entry in table.entries:
                published = THESIS[judge.name].get(entry.name)
                figure = f"{published[len(entry.bands) // 10 - 1]:.2f}" if published else ""
                scores = [*entry.spatial.mean(0).tolist(), float(entry.spectral[:, 0].mean())]
                rows.append([judge.name, entry.name, len(entry.bands), figure, *scores])
    print_table(["scene", "method", "bands", "published OA", "OA", "AA", "kappa", "spectra-only OA"], rows)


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
    tables = {table.__name__: table for table in (comparison, thesis, seeds, ablation, design, robustness)}
    parser = scene_parser(__doc__)
    parser.add_argument("--tables", nargs="+", choices=[*tables, "times"], default=list(tables))
    arguments = parser.parse_args()
    scenes = list(labelled_scenes(arguments.folder, arguments.only))
    judges = [Judge(scene.name, scene.cube, scene.labels) for scene in scenes]
    for name in arguments.tables:
        times(scenes) if name == "times" else tables[name](judges)


if __name__ == "__main__":
    main()
