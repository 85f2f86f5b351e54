"""Deep subspace clustering networks: an autoencoder with a self-expressive layer in its middle."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from torch import Tensor
from torch.nn import functional

from hsiclust.core.axes import unit_rows
from hsiclust.core.checks import InputError, Seed
from hsiclust.core.conv.autoencoder import Autoencoder
from hsiclust.core.conv.base import ConvEstimator, Fitted
from hsiclust.core.conv.layers import Activation, Sampling, as_tensor
from hsiclust.core.conv.ridge import cut_expression, ridge_coefficients
from hsiclust.core.conv.training import Device, Trainer, evaluate
from hsiclust.core.term import sum_of_squares

_BYTES_A_PAIR = 25  # at the peak, while the Gram matrix is inverted


class DSC(ConvEstimator):
    """A deep subspace clustering network, for images or 1-D signals.

    After learning to reconstruct, it minimises `|X - decode(CZ)|^2 + mu (|Z - CZ|^2 + ridge |C|^2)`, where Z are the
    encoder's codes and C has a zero diagonal. It then cuts a graph of C's largest entries.

    Parameters
    ----------
    encoder
        An undercomplete encoder pools between its layers, and an overcomplete one upsamples.
    joint
        False trains on reconstruction alone, and finds C afterwards.
    pretrain_iter, max_iter
        Passes over the samples before the self-expressive layer is put in, and after.
    max_samples
        More are refused, because C is dense. 10,000 take about 2.5 GB.

    The other parameters are `DCKM`'s.

    Attributes
    ----------
    labels_ : (samples,)
    codes_ : (samples, features), centred and at unit length
    affinity_matrix_ : sparse (samples, samples)
    objective_ : (max_iter + 1,), after pre-training and after each later pass
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        encoder: Literal["undercomplete", "overcomplete"] = "undercomplete",
        depth: int = 2,
        n_filters: int | Sequence[int] = (8, 32),
        kernel_size: int | Sequence[int] = (7, 3),
        activation: Activation = "split",
        resolution: int | None = 32,
        mu: float = 1.0,
        ridge: float = 10.0,
        joint: bool = True,
        pretrain_iter: int = 3,
        max_iter: int = 3,
        learning_rate: float = 1e-4,
        batch_size: int = 32,
        max_samples: int = 10_000,
        device: Device = None,
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.encoder = encoder
        self.depth = depth
        self.n_filters = n_filters
        self.kernel_size = kernel_size
        self.activation = activation
        self.resolution = resolution
        self.mu = mu
        self.ridge = ridge
        self.joint = joint
        self.pretrain_iter = pretrain_iter
        self.max_iter = max_iter
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.max_samples = max_samples
        self.device = device
        self.random_state = random_state

    def _fit(self, views: list[Tensor], random: np.random.Generator) -> Fitted:
        (images,) = views
        if len(images) > self.max_samples:
            raise InputError(
                f"{type(self).__name__} holds samples x samples matrices: {len(images):,} samples would take about "
                f"{_BYTES_A_PAIR * len(images) ** 2 / 1e9:,.1f} GB. Use DCTLSSC or fewer samples, or raise max_samples "
                f"from {self.max_samples:,}."
            )
        network = Autoencoder([self._encoder(images, random, way) for way in self._samplings()], images, random)
        trainer = self._trainer(network, random)
        for _ in range(self.pretrain_iter):
            trainer.epoch(lambda batch: network(batch)[1], [images])
        train = self._train_jointly if self.joint else self._train_piecemeal
        codes, coefficients, objective = train(network, images, trainer)
        labels, self.affinity_matrix_ = cut_expression(codes, coefficients, self.n_clusters, random)
        self.objective_ = np.array(objective)
        return network, codes, labels

    def _samplings(self) -> list[Sampling]:
        return ["down" if self.encoder == "undercomplete" else "up"]

    def _train_piecemeal(
        self, network: Autoencoder, images: Tensor, trainer: Trainer
    ) -> tuple[np.ndarray, np.ndarray, list[float]]:
        features, error = evaluate(network, [images], trainer.device)
        objective = [error]
        for _ in range(self.max_iter):
            trainer.epoch(lambda batch: network(batch)[1], [images])
            features, error = evaluate(network, [images], trainer.device)
            objective.append(error)
        codes = unit_rows(features - features.mean(0))
        return codes, ridge_coefficients(codes, self.ridge), objective

    def _train_jointly(
        self, network: Autoencoder, images: Tensor, trainer: Trainer
    ) -> tuple[np.ndarray, np.ndarray, list[float]]:
        """Solve for C before each pass. Within it, `CZ - Z` is held, which lets the pass go batch by batch."""

        def loss(batch: Tensor, centres: Tensor, shifts: Tensor, targets: Tensor) -> Tensor:
            features = network.encode(batch)
            errors = functional.normalize(features - centres, eps=1e-6) - targets
            return network.error(features + shifts, batch) + self.mu * errors.square().sum(1).mean()

        def decoded(features: Tensor, batch: Tensor) -> tuple[Tensor, Tensor]:
            return features, network.error(features, batch)

        objective = []
        while True:
            features = evaluate(network, [images], trainer.device)[0]
            centre = features.mean(0)
            codes = unit_rows(features - centre)
            coefficients = ridge_coefficients(codes, self.ridge)
            residuals = codes - coefficients @ codes
            shifts = -residuals * np.linalg.norm(features - centre, axis=1, keepdims=True)
            error = evaluate(decoded, [as_tensor(features + shifts), images], trainer.device)[1]
            expression = sum_of_squares(residuals) + self.ridge * sum_of_squares(coefficients)
            objective.append(error + self.mu * expression / len(codes))
            if len(objective) > self.max_iter:
                return codes, coefficients, objective
            targets = codes - residuals + coefficients.T @ residuals  # their distance has the gradient of |Z - CZ|^2
            trainer.epoch(loss, [images, as_tensor(centre).expand(codes.shape), as_tensor(shifts), as_tensor(targets)])


class ODSC(DSC):
    """Overcomplete deep subspace clustering (Valanarasu and Patel): `DSC` with both its encoders, fused.

    The overcomplete encoder has half the filters. The parameters and attributes are `DSC`'s, less `encoder`.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        depth: int = 2,
        n_filters: int | Sequence[int] = (8, 32),
        kernel_size: int | Sequence[int] = (7, 3),
        activation: Activation = "split",
        resolution: int | None = 32,
        mu: float = 1.0,
        ridge: float = 10.0,
        joint: bool = True,
        pretrain_iter: int = 3,
        max_iter: int = 3,
        learning_rate: float = 1e-4,
        batch_size: int = 32,
        max_samples: int = 10_000,
        device: Device = None,
        random_state: Seed = None,
    ) -> None:
        super().__init__(
            n_clusters,
            depth=depth,
            n_filters=n_filters,
            kernel_size=kernel_size,
            activation=activation,
            resolution=resolution,
            mu=mu,
            ridge=ridge,
            joint=joint,
            pretrain_iter=pretrain_iter,
            max_iter=max_iter,
            learning_rate=learning_rate,
            batch_size=batch_size,
            max_samples=max_samples,
            device=device,
            random_state=random_state,
        )

    def _samplings(self) -> list[Sampling]:
        return ["down", "up"]
