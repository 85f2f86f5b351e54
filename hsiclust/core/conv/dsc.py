"""Deep subspace clustering networks: an autoencoder with a self-expressive layer in its middle."""

from collections.abc import Sequence
from dataclasses import field
from typing import Literal

import numpy as np
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn import functional

from hsiclust.core.axes import unit_rows
from hsiclust.core.checks import InputError
from hsiclust.core.conv.autoencoder import Autoencoder
from hsiclust.core.conv.base import ConvEstimator
from hsiclust.core.conv.layers import Sampling, as_tensor
from hsiclust.core.conv.ridge import cut_expression, ridge_coefficients
from hsiclust.core.conv.training import Trainer, evaluate
from hsiclust.core.cut import is_supported
from hsiclust.core.parameters import with_parameters
from hsiclust.core.term import sum_of_squares

_BYTES_A_PAIR = 25  # at the peak, while the Gram matrix is inverted


@with_parameters
class DSC(ConvEstimator):
    """A deep subspace clustering network (Ji and others, 2017).

    After learning to reconstruct, it minimises `|X - decode(CZ)|^2 + mu (|Z - CZ|^2 + ridge |C|^2)`, where Z are the
    encoder's codes and C has a zero diagonal. It then cuts a graph of C's largest entries.
    X holds images `(n_samples, height, width)` or signals `(n_samples, length)`.

    Parameters
    ----------
    $parameters

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The clusters, from 0.
    codes_ : ndarray of shape (n_samples, n_codes)
        The samples as `transform` gives them.
    affinity_matrix_ : sparse array of shape (n_samples, n_samples)
        The graph that was cut.
    objective_ : ndarray of shape (max_iter + 1,)
        The objective at the start, and after each pass over the samples.

    Examples
    --------
    >>> images = np.random.default_rng(0).normal(0, 0.1, (20, 8, 8))
    >>> images[:10, 3, :] += 1
    >>> images[10:, :, 3] += 1
    >>> np.bincount(DSC(2, random_state=0).fit_predict(images)).tolist()
    [10, 10]
    """

    n_filters: int | Sequence[int] = (8, 32)
    kernel_size: int | Sequence[int] = (7, 3)
    max_iter: int = 3
    learning_rate: float = 1e-4
    batch_size: int = 32
    encoder: Literal["undercomplete", "overcomplete"] = "undercomplete"
    ridge: float = 10.0
    pretrain_iter: int = 3
    max_samples: int = 10_000

    def _fit(self, samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
        (images,) = self._views(samples)
        if len(images) > self.max_samples:
            raise InputError(
                f"{type(self).__name__} holds samples x samples matrices: {len(images):,} samples would take about "
                f"{_BYTES_A_PAIR * len(images) ** 2 / 1e9:,.1f} GB. Use DCTLSSC or fewer samples, or raise max_samples "
                f"from {self.max_samples:,}."
            )
        network = Autoencoder([self._encoder(images, random, way) for way in self._samplings()], images, random)
        trainer = self._trainer(network, random)
        features = evaluate(network, [images], trainer.device)[0]
        first_labels, first_graph = self._cut(unit_rows(features - features.mean(0)), random)

        def reconstruction_loss(batch: Tensor) -> Tensor:
            return network(batch)[1]

        for _ in range(self.pretrain_iter):
            trainer.epoch(reconstruction_loss, [images])
        objective = []
        for done in range(self.max_iter + 1):
            features, error = evaluate(network, [images], trainer.device)
            is_last = done == self.max_iter
            if self.joint:
                error = self._joint_pass(network, images, features, trainer, train=not is_last)
            elif not is_last:
                trainer.epoch(reconstruction_loss, [images])
            objective.append(error)
        self._keep(network, features.mean(0), np.array(objective))
        if self.pretrain_iter or self.max_iter:
            labels, self.affinity_matrix_ = self._cut(unit_rows(features - self.centre_), random)
            if is_supported(labels, first_graph, first_labels):
                return labels
        self.affinity_matrix_ = first_graph
        return first_labels

    def _cut(self, codes: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, csr_array]:
        return cut_expression(codes, ridge_coefficients(codes, self.ridge), self.n_clusters, random)

    def _samplings(self) -> list[Sampling]:
        return ["down" if self.encoder == "undercomplete" else "up"]

    def _joint_pass(
        self, network: Autoencoder, images: Tensor, features: np.ndarray, trainer: Trainer, train: bool
    ) -> float:
        """Return the objective, and train for one pass. `CZ - Z` is held, which lets the pass go batch by batch."""
        centre = features.mean(0)
        codes = unit_rows(features - centre)
        coefficients = ridge_coefficients(codes, self.ridge)
        residuals = codes - coefficients @ codes
        shifts = -residuals * np.linalg.norm(features - centre, axis=1, keepdims=True)

        def decoded(batch_features: Tensor, batch: Tensor) -> tuple[Tensor, Tensor]:
            return batch_features, network.error(batch_features, batch)

        def loss(batch: Tensor, batch_centres: Tensor, batch_shifts: Tensor, batch_targets: Tensor) -> Tensor:
            encoded = network.encode(batch)
            errors = functional.normalize(encoded - batch_centres, eps=1e-6) - batch_targets
            return network.error(encoded + batch_shifts, batch) + self.mu * errors.square().sum(1).mean()

        error = evaluate(decoded, [as_tensor(features + shifts), images], trainer.device)[1]
        expression = sum_of_squares(residuals) + self.ridge * sum_of_squares(coefficients)
        if train:
            # The squared distance to these targets has the same gradient as |Z - CZ|^2.
            targets = codes - residuals + coefficients.T @ residuals
            trainer.epoch(loss, [images, as_tensor(centre).expand(codes.shape), as_tensor(shifts), as_tensor(targets)])
        return error + self.mu * expression / len(codes)


@with_parameters
class ODSC(DSC):
    """Overcomplete deep subspace clustering (Valanarasu and Patel).

    This is `DSC` with both its encoders, fused. The overcomplete one has half the filters.
    X holds images `(n_samples, height, width)` or signals `(n_samples, length)`.

    Parameters
    ----------
    $parameters

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The clusters, from 0.
    codes_ : ndarray of shape (n_samples, n_codes)
        The samples as `transform` gives them.
    affinity_matrix_ : sparse array of shape (n_samples, n_samples)
        The graph that was cut.
    objective_ : ndarray of shape (max_iter + 1,)
        The objective at the start, and after each pass over the samples.

    Examples
    --------
    >>> images = np.random.default_rng(0).normal(0, 0.1, (20, 8, 8))
    >>> images[:10, 3, :] += 1
    >>> images[10:, :, 3] += 1
    >>> np.bincount(ODSC(2, random_state=0).fit_predict(images)).tolist()
    [10, 10]
    """

    encoder: Literal["undercomplete", "overcomplete"] = field(default="undercomplete", init=False)

    def _samplings(self) -> list[Sampling]:
        return ["down", "up"]
