"""What a row of the estimators' tables is, and how its public data is read."""

from dataclasses import dataclass, field

import numpy as np
from scipy.io import loadmat
from scipy.sparse import issparse
from sklearn import datasets
from sklearn.feature_extraction.text import TfidfTransformer

CORPORA = {"TDT2", "Reuters21578", "PCMAC", "BASEHOCK"}
BUNDLED = {"digits": datasets.load_digits, "iris": datasets.load_iris, "wine": datasets.load_wine}


@dataclass(frozen=True)
class Case:
    method: str
    data: str  # a file's stem, "mnist", or one of BUNDLED
    metric: str  # "accuracy", "NMI" or "purity"
    published: float | None = None
    settings: dict = field(default_factory=dict)
    images: bool = False  # give the estimator square images, not rows
    noise: float = 0.0  # the deviation of added Gaussian noise, as a share of the values' range
    seeds: int | None = None  # at most this many, for a slow case
    table: str = "defaults"
    note: str = ""


def problems(folder, name):
    """A list of (samples, classes), in random order. A large corpus gives three draws of ten of its top 30 topics."""
    samples, classes = _read(folder, name)
    subsets = [np.arange(len(classes))]
    if name in CORPORA:
        samples = TfidfTransformer().fit_transform(samples)
        topics, sizes = np.unique(classes, return_counts=True)
        if len(topics) > 10:
            common = topics[np.argsort(-sizes, kind="stable")[:30]]
            draws = [np.random.default_rng(draw).choice(common, 10, replace=False) for draw in range(3)]
            subsets = [np.flatnonzero(np.isin(classes, draw)) for draw in draws]
    orders = [np.random.default_rng(0).permutation(subset) for subset in subsets]
    if isinstance(samples, list):
        return [([_floats(view)[order] for view in samples], classes[order]) for order in orders]
    return [((samples if name in CORPORA else _floats(samples))[order], classes[order]) for order in orders]


def _read(folder, name):
    if name in BUNDLED:
        return BUNDLED[name](return_X_y=True)
    if name == "mnist":
        table = np.loadtxt(folder / "mnist_5k.csv.gz", delimiter=",", dtype=np.uint8)
        chosen = np.argsort(table[:, -1], kind="stable").reshape(10, -1)[:, :100].ravel()
        return table[chosen, :-1], table[chosen, -1]
    variables = loadmat(folder / f"{name}.mat")
    if "faces" in variables:
        return variables["faces"].T, np.repeat(np.arange(40), 10)
    if "truelabel" in variables:
        return [view.T for view in variables["data"].flat], variables["truelabel"].flat[0].ravel()
    rows, labels = next(names for names in [("fea", "gnd"), ("X", "Y"), ("X", "y")] if set(names) <= set(variables))
    return variables[rows], variables[labels].ravel()


def _floats(matrix):
    return np.asarray(matrix.toarray() if issparse(matrix) else matrix, np.float32)
