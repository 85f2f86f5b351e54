"""The spectral clustering that the self-expressive methods share, over several draws of landmarks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hsiclust.core.axes import principal_axes, unit_rows
from hsiclust.core.cut import spectrum
from hsiclust.core.kmeans import squared_distances
from hsiclust.cube.parallel import run_all
from hsiclust.mapping.clustering.anchors import Anchors
from hsiclust.mapping.clustering.landmarks import Landmarks, landmark_count, standardised

DRAWS = 12
CANDIDATES = 8  # that may express a landmark
MU = 15.0  # the weight of self-expression, beside a code's fit to its landmark
KERNEL_WEIGHT = 3.0  # beside the graph of the coefficients
KERNEL_WIDTH = 0.6  # as a share of the variance that falls to one cluster
CLEAR_GAP = 20.0  # the eigengap from which the graph decides alone
DIFFUSION_TIME = 2.4  # in lifetimes of the first eigenvector that a plain cut leaves out


@dataclass(frozen=True)
class Expressed:
    """What a method makes of one draw of landmarks."""

    landmarks: Landmarks
    coefficients: np.ndarray  # (landmark, landmark): row i expresses landmark i
    codes: np.ndarray  # (landmark, feature)

    @cached_property
    def graph(self) -> np.ndarray:
        """The coefficients as a symmetric graph that sums to 1. It follows the shape of each material's spread."""
        graph = (self.coefficients + self.coefficients.T) * np.outer(self.landmarks.weights, self.landmarks.weights)
        return (graph / graph.sum()).astype(np.float32)

    @cached_property
    def eigenvalues(self) -> np.ndarray:
        """Of the graph's normalised Laplacian, ascending, and kept above their rounding errors."""
        scales = self.graph.sum(1) ** -0.5
        return 1 + 1e-6 - np.linalg.eigvalsh(self.graph * np.outer(scales, scales))[::-1].clip(max=1)


Express = Callable[[Landmarks], Expressed]


def express_draws(anchors: Anchors, count: int, express: Express, random: np.random.Generator) -> list[Expressed]:
    """`express` of each draw. Many clusters get fewer draws, so that the joined embeddings stay narrow."""
    randoms = random.spawn(min(max(512 // count, 2), DRAWS))
    return run_all(lambda own: express(Landmarks.draw(anchors, landmark_count(count), own)), randoms)


def joined_embedding(anchors: Anchors, count: int, express: Express, random: np.random.Generator) -> np.ndarray:
    """The anchors in the principal axes of all draws' embeddings, which hold what the draws agree on."""
    draws = express_draws(anchors, count, express, random)
    joined = np.hstack(run_all(lambda drawn: embedding(drawn, count)[drawn.landmarks.owners], draws))
    _, axes = principal_axes(joined, 2 * count, anchors.sizes)
    return joined @ axes.astype(np.float32)


def embedding(expressed: Expressed, count: int) -> np.ndarray:
    """The landmarks in twice as many eigenvectors as clusters.

    These fade with their eigenvalue. A plain cut drops all but `count`, and so changes abruptly where two nearly tie.
    """
    values, vectors = spectrum(affinity(expressed, count), 2 * count)
    first_left_out = max(values[min(count, len(values) - 1)], 1e-6)
    return unit_rows(vectors * np.exp(-DIFFUSION_TIME * values / first_left_out)).astype(np.float32)


def affinity(expressed: Expressed, count: int) -> np.ndarray:
    """The graph of the coefficients, plus a Gaussian kernel of the codes.

    Where the graph falls into `count` pieces, the gaps between them decide alone. Through a continuum, a cut of the
    graph would only make clusters equal in size, and the kernel keeps them compact.
    """
    values = expressed.eigenvalues[: count + 1]
    if values[-1] > CLEAR_GAP * values[:-1].mean():
        return expressed.graph
    weights = expressed.landmarks.weights
    codes = standardised(expressed.codes, weights)
    exponents = squared_distances(codes, codes) * count / KERNEL_WIDTH
    kernel = np.exp(-np.minimum(exponents, 30)) * np.outer(weights, weights)  # clipped above float32's subnormals
    return expressed.graph + (KERNEL_WEIGHT * kernel / kernel.sum()).astype(np.float32)
