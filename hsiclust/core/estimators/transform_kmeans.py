"""Transform learning with k-means."""

import numpy as np

from hsiclust.core.checks import Seed
from hsiclust.core.estimators.joint_kmeans import JointKMeans
from hsiclust.core.transform import DeepTransform


class DTLK(JointKMeans):
    """Deep transforms with k-means: `|X T1' T2' T3' - Z|^2 + penalty sum(|T|^2 - log det T) + mu |Z - PZ|^2` (3.25).

    The `depth` layers narrow to `width` codes; by default all the components are kept. Codes shrink along directions
    in which clusters spread by more than about `penalty` times the mean square. `JointKMeans` and `Estimator` describe
    the other parameters and the attributes.

    >>> from sklearn.datasets import make_blobs
    >>> samples, _ = make_blobs(90, 5, centers=3, random_state=0)
    >>> np.bincount(DTLK(3, random_state=0).fit_predict(samples)).tolist()
    [30, 30, 30]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        depth: int = 3,
        width: int | None = None,
        mu: float = 4.0,
        penalty: float = 0.03,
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
        self.penalty = penalty
        self.joint = joint
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.n_components = n_components
        self.whiten = whiten
        self.random_state = random_state

    def _representation(self, samples: np.ndarray) -> DeepTransform:
        return DeepTransform(samples, self._widths(samples.shape[1], self.depth, self.width), self.penalty)


class TLK(DTLK):
    """`DTLK` with one transform, and so no rectifier (the thesis's 3.17).

    It is meant for documents, and starts from the plain cut, which is slower to split a large topic.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        width: int | None = None,
        mu: float = 4.0,
        penalty: float = 0.1,
        joint: bool = True,
        init: str = "cut",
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
            penalty=penalty,
            joint=joint,
            init=init,
            max_iter=max_iter,
            tol=tol,
            n_components=n_components,
            whiten=whiten,
            random_state=random_state,
        )
