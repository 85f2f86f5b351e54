"""Dictionary learning with k-means."""

import numpy as np

from hsiclust.core.checks import Seed
from hsiclust.core.dictionary import DeepDictionary
from hsiclust.core.estimators.joint_kmeans import JointKMeans


class DDLK(JointKMeans):
    """Deep dictionaries with k-means: `|X - Z D3 D2 D1|^2 + mu |Z - PZ|^2`, P taking cluster means (the thesis's 2.31).

    The `depth` layers narrow to `width` codes; by default all the components are kept. Codes shrink along directions
    in which the k-means term exceeds `rigidity` times the mean square; None keeps the atoms orthonormal. `JointKMeans`
    and `Estimator` describe the other parameters and the attributes.

    >>> from sklearn.datasets import make_blobs
    >>> samples, _ = make_blobs(90, 5, centers=3, random_state=0)
    >>> np.bincount(DDLK(3, random_state=0).fit_predict(samples)).tolist()
    [30, 30, 30]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        depth: int = 3,
        width: int | None = None,
        mu: float = 0.3,
        rigidity: float | None = 0.02,
        joint: bool = True,
        init: str = "diffusion",
        max_iter: int = 30,
        tol: float = 1e-3,
        n_components: int | None = None,
        whiten: bool = True,
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.depth = depth
        self.width = width
        self.mu = mu
        self.rigidity = rigidity
        self.joint = joint
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.n_components = n_components
        self.whiten = whiten
        self.random_state = random_state

    def _representation(self, samples: np.ndarray) -> DeepDictionary:
        return DeepDictionary(samples, self._widths(samples.shape[1], self.depth, self.width), rigidity=self.rigidity)


class DLK(DDLK):
    """`DDLK` with one dictionary, and so no rectifier (the thesis's 2.10)."""

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        width: int | None = None,
        mu: float = 0.3,
        rigidity: float | None = 0.02,
        joint: bool = True,
        init: str = "diffusion",
        max_iter: int = 30,
        tol: float = 1e-3,
        n_components: int | None = None,
        whiten: bool = True,
        random_state: Seed = None,
    ) -> None:
        super().__init__(
            n_clusters,
            depth=1,
            width=width,
            mu=mu,
            rigidity=rigidity,
            joint=joint,
            init=init,
            max_iter=max_iter,
            tol=tol,
            n_components=n_components,
            whiten=whiten,
            random_state=random_state,
        )
