"""The tables of methods, and the limits that the commands and the Python API share.

`--help` reads this file and the QGIS plugin carries a copy of it, so it imports only the standard library.
"""

from importlib import import_module
from types import ModuleType
from typing import NamedTuple


class Method(NamedTuple):
    module: str  # that implements it
    summary: str  # for a user who has to choose

    def load(self) -> ModuleType:
        return import_module(self.module)


# In each table the default is first. QGIS stores a choice by its place, so add new methods at the end.
SELECTION_METHODS = {  # each module has `choose(request)`
    "dtlk": Method("hsiclust.selection.methods.dtlk", "a vote among image patches"),
    "dctl-ssc": Method("hsiclust.selection.methods.dctl_ssc", "the same with a convolutional network; needs torch"),
    "ssc": Method("hsiclust.selection.methods.ssc", "sparse subspace clustering of the bands"),
    "opbs": Method("hsiclust.selection.methods.opbs", "the bands least explained by those already chosen"),
    "ward": Method("hsiclust.selection.methods.ward", "hierarchical clustering of the bands"),
    "uniform": Method("hsiclust.selection.methods.uniform", "even spacing"),
    "logdet": Method("hsiclust.selection.methods.logdet", "the most informative over the whole scene, with no vote"),
}
CLUSTERING_METHODS = {  # each module has `embed(anchors, count, settings, random)`
    "spatial-ssc": Method("hsiclust.mapping.clustering.spatial_ssc", "keeps a material whole across gradients"),
    "ddl-kmeans": Method("hsiclust.mapping.clustering.ddl_kmeans", "compact clusters in learned features"),
    "kmeans": Method("hsiclust.mapping.clustering.plain_kmeans", "compact clusters, as a baseline"),
    "ddl-ssc": Method("hsiclust.mapping.clustering.ddl_ssc", "subspace clustering in learned dictionaries"),
}
CLASSIFIERS = {  # each module has `fit(training, form, random)`
    "ksrc": Method("hsiclust.mapping.classification.fitting", "kernel sparse representation"),
}
SPATIAL_FORMS = ("composite", "joint", "none")
LIGHT_CHOICES = ("auto", "keep")
UNKNOWN_CHOICES = ("mark", "nearest")
PATCH_SIZES = (3, 5, 7)

MOST_CLUSTERS = 500
MOST_DRAWS = 1000
MOST_LAYERS = 4
LARGEST_SEED = 2**32 - 1
WIDEST_SCALE = 129


def default(methods: dict[str, Method]) -> str:
    return next(iter(methods))


def summary(methods: dict[str, Method]) -> str:
    return "; ".join(f"{name}: {method.summary}" for name, method in methods.items()) + "."
