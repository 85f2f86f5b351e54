"""Print the estimators' scores before and after training, from a folder of the papers' public files."""

import argparse
import time
import warnings
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import core_conv
import core_numpy
import numpy as np
from core_cases import problems
from sklearn.cluster import KMeans, SpectralClustering

from hsiclust import core
from hsiclust.core import metrics

SCORES = {
    "accuracy": metrics.matched_accuracy,
    "NMI": lambda table: metrics.nmi(table, normaliser="max"),
    "purity": metrics.purity,
}
COLUMNS = ["method", "data", "metric", "published", "start", "trained", "k-means", "spectral", "CPU seconds"]


@cache
def load(folder, data, noise):
    def spoiled(samples):
        deviates = np.random.default_rng(0).standard_normal(samples.shape, np.float32)
        return samples + noise * np.ptp(samples) * deviates

    return [(spoiled(samples) if noise else samples, classes) for samples, classes in problems(folder, data)]


def score(metric, classes, labels):
    return SCORES[metric](metrics.contingency(classes, labels))


@cache
def baselines(folder, data, noise, metric):
    """scikit-learn's k-means, and its spectral clustering of a graph of ten neighbours, on the same input."""
    scores = []
    for samples, classes in load(folder, data, noise):
        rows, count = np.hstack(samples) if isinstance(samples, list) else samples, len(set(classes))
        peers = KMeans(count, n_init=3), SpectralClustering(count, affinity="nearest_neighbors", n_init=3)
        scores.append([score(metric, classes, peer.set_params(random_state=0).fit_predict(rows)) for peer in peers])
    return np.mean(scores, 0)


def measure(case, folder, seeds, settings):
    """Each seed's score, and the mean CPU time of one fit."""
    scores, times = [], []
    for seed in range(min(seeds, case.seeds or seeds)):
        scores.append([])
        for samples, classes in load(folder, case.data, case.noise):
            shaped = samples.reshape(len(samples), round(samples.shape[1] ** 0.5), -1) if case.images else samples
            model = getattr(core, case.method)(len(set(classes)), random_state=seed, **settings)
            start = time.process_time()
            labels = model.fit_predict(shaped)
            times.append(time.process_time() - start)
            scores[-1].append(score(case.metric, classes, labels))
    return np.mean(scores, 1), np.mean(times)


def summary(scores):
    return f"{scores.mean():.3f}" + (f" ± {scores.std(ddof=1):.3f}" if len(scores) > 1 else "")


def row(case, folder, seeds):
    scores, seconds = measure(case, folder, seeds, case.settings)
    parameters = getattr(core, case.method)().get_params()
    untrained = {name: 0 for name in ("max_iter", "pretrain_iter") if name in parameters}
    start_scores = measure(case, folder, seeds, case.settings | untrained)[0] if untrained else scores
    remarks = ", ".join(filter(None, [*(f"{name}={value}" for name, value in case.settings.items()), case.note]))
    return [
        f"{case.method} ({remarks})" if remarks else case.method,
        f"{case.data}, noise {case.noise:g}" if case.noise else case.data,
        case.metric,
        f"{case.published:.3f}" if case.published else "",
        summary(start_scores),
        summary(scores) if untrained else "",
        *(f"{value:.3f}" for value in baselines(folder, case.data, case.noise, case.metric)),
        f"{seconds:.1f}",
    ]


def main():
    cases = core_numpy.CASES + (core_conv.CASES if find_spec("torch") else [])
    methods, tables = ([*dict.fromkeys(getattr(case, key) for case in cases)] for key in ("method", "table"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=[*methods, "numpy"], default=methods, help="estimators")
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables)
    parser.add_argument("--data", nargs="+", help="data sets, by their files' stems")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--quick", action="store_true", help="one seed of the numpy estimators' first table")
    options = parser.parse_args()
    if options.quick:
        options.only, options.tables, options.seeds = ["numpy"], ["defaults"], 1
    warnings.filterwarnings("ignore", "Graph is not fully connected")  # from the spectral baseline
    core.DLSSC(2).fit(np.eye(9))  # Loading the compiled solver is no part of a fit's time.
    for table in options.tables:
        chosen = [
            case
            for case in cases
            if case.table == table
            and (case.method in options.only or ("numpy" in options.only and case in core_numpy.CASES))
            and case.data in (options.data or [case.data])
        ]
        if chosen:
            print(f"\n## {table}\n\n| {' | '.join(COLUMNS)} |\n|{' --- |' * len(COLUMNS)}")
        for case in chosen:
            print(f"| {' | '.join(row(case, options.folder, options.seeds))} |", flush=True)


if __name__ == "__main__":
    main()
