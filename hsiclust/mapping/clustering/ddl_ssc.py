"""DDL-SSC on several draws of landmarks, and the partition of the anchors that the draws agree on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hsiclust.core.cut import spectrum
from hsiclust.core.dictionary import DeepDictionary
from hsiclust.core.expression import local_expression
from hsiclust.core.kmeans import cluster_means, lloyd, squared_distances
from hsiclust.cube.parallel import run_all
from hsiclust.cube.sampling import draw
from hsiclust.mapping.clustering.anchors import Anchors
from hsiclust.mapping.clustering.settings import Settings

MEMBERS = 8
LANDMARKS = 256
ANCHORS_EACH = 6  # for each landmark
CANDIDATES = 10  # that may express a landmark
ROUNDS = 2
MU = 25.0  # the weight of self-expression beside reconstruction
UNTOUCHED = 0.1  # the weight of a link between landmarks that never touch; the mean link's contacts add 1
WIDTH = 0.7  # of the wide kernel, as a share of the variance that falls to one cluster
CONTINUUM = 0.25  # the cost of k parts over that of 2k, along a chain with no gaps
FAR = 1.0  # in deviations of the features: links longer than this are faint
FAINT = 0.01
LOOP = 0.02  # each landmark's link to itself, so that a rare material far from the rest can stand alone
LEAST_SHARE = 1e-4  # of the wide kernel beside the graph, which holds its pieces together


def anchor_count(count: int) -> int:
    return ANCHORS_EACH * _landmark_count(count)


def _landmark_count(count: int) -> int:
    return max(LANDMARKS, 2 * count)


def embed(anchors: Anchors, count: int, settings: Settings, random: np.random.Generator) -> np.ndarray:
    """The anchors in the embeddings of all draws, side by side."""
    drawn = members(anchors, count, settings, random)
    return np.hstack(embeddings(drawn, costs(drawn, 2 * count), count))


def members(anchors: Anchors, count: int, settings: Settings, random: np.random.Generator) -> list["Member"]:
    size = int(np.clip(512 // count, 2, MEMBERS))  # the joined embeddings stay narrow
    return run_all(lambda own: Member.fit(anchors, _landmark_count(count), settings, own), random.spawn(size))


@dataclass(frozen=True)
class Member:
    """DDL-SSC on one draw of landmarks, each a group of anchors."""

    owners: np.ndarray  # (anchor,): its landmark
    graph: np.ndarray  # (landmark, landmark), summing to 1
    distances: np.ndarray  # likewise, squared, in codes of unit variance
    masses: np.ndarray  # likewise: the weight of each pair
    far: np.ndarray  # likewise: whether they lay far apart before training

    @classmethod
    def fit(cls, anchors: Anchors, count: int, settings: Settings, random: np.random.Generator) -> Self:
        starts = anchors.centres[draw(len(anchors.sizes), count, random)]
        used, owners = np.unique(lloyd(anchors.centres, starts, anchors.sizes, 2).labels, return_inverse=True)
        landmarks, sizes = cluster_means(anchors.centres, owners, len(used), anchors.sizes)
        weights = sizes / sizes.mean()

        model = dictionaries(landmarks, weights, settings)
        term = local_expression(model.codes, CANDIDATES, mu=MU, weights=weights)
        for _ in range(ROUNDS):
            model.update(term if settings.joint else None)
            term = term.refit(model.codes)

        codes, masses = _standardised(model.codes, weights), np.outer(weights, weights).astype(float)
        far = squared_distances(model.samples, model.samples) > FAR
        links = (term.dense() + term.dense().T) * np.where(far, FAINT, 1)
        graph = (links * _support(anchors.contacts, owners, links > 0) + LOOP * np.eye(len(links))) * masses
        return cls(owners, graph / graph.sum(), squared_distances(codes, codes).astype(np.float64), masses, far)

    def embedding(self, count: int, share: float) -> np.ndarray:
        """The anchors in the embedding of the normalised cut, with a wide kernel of this weight beside the graph.

        Training draws the codes of stray landmarks onto the rest. In a continuum that keeps them from claiming
        clusters; where there are gaps, they are left apart.
        """
        kernel = np.exp(-np.minimum(self.distances * (count / WIDTH), 30)) * self.masses * np.where(self.far, share, 1)
        return spectrum(self.graph + share * kernel / kernel.sum(), count).embedding.astype(np.float32)[self.owners]


def costs(members: list[Member], count: int) -> np.ndarray:
    """Of cutting the graphs in 1, 2, ... `count` parts: the mean of their Laplacians' least eigenvalues."""
    found = run_all(lambda member: spectrum(member.graph, count).costs, members)
    return np.mean([np.pad(own, (0, count - len(own)), "edge") for own in found], 0) + 1e-6


def embeddings(members: list[Member], costs: np.ndarray, count: int) -> list[np.ndarray]:
    """Where the graphs have real gaps, they decide alone.

    Through a continuum their cut would only make clusters equal in size, so there the kernel keeps them compact.
    """
    share = float(np.clip(2 * costs[count - 1] / costs[2 * count - 1] / CONTINUUM - 1, LEAST_SHARE, 1))
    return run_all(lambda member: member.embedding(count, share), members)


def _support(contacts: np.ndarray, owners: np.ndarray, linked: np.ndarray) -> np.ndarray | float:
    """A link counts for more where its landmarks' pixels touch, as the shades of one material do."""
    first, second = owners[contacts]
    contacts = np.bincount(first * len(linked) + second, minlength=linked.size).reshape(linked.shape)
    contacts = contacts + contacts.T
    usual = contacts[linked].mean()
    return UNTOUCHED + contacts / usual if usual else 1.0


def dictionaries(rows: np.ndarray, weights: np.ndarray, settings: Settings) -> DeepDictionary:
    """Patch features are redundant, and halve at each layer as in the thesis. The default ones narrow gently."""
    narrowing = 0.5 if settings.patch else 0.9
    widths = [
        max(round(rows.shape[1] * narrowing**layer), min(rows.shape[1], 4)) for layer in range(1, settings.layers + 1)
    ]
    return DeepDictionary(_standardised(rows, weights), widths, weights)


def _standardised(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    centred = rows - np.average(rows, 0, weights)
    return (centred / np.sqrt(np.average(np.square(centred).sum(1), weights=weights))).astype(np.float32)
