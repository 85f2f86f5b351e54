"""Deep convolutional k-means with a contrastive loss between each image and its reconstruction."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hsiclust.core.checks import Seed
from hsiclust.core.conv.dckm import DCKM
from hsiclust.core.conv.joint import sparsity
from hsiclust.core.conv.layers import Activation, Decoder, Encoder
from hsiclust.core.conv.training import Device


def contrastive_loss(first: Tensor, second: Tensor, temperature: float) -> Tensor:
    """How badly each row picks its partner, by cosine, from all the other rows of both (the thesis's 4.23 to 4.25)."""
    rows = functional.normalize(torch.cat([first, second]), eps=1e-6)
    index = torch.arange(len(rows), device=rows.device)
    logits = (rows @ rows.T / temperature).masked_fill(index[:, None] == index, -torch.inf)
    return functional.cross_entropy(logits, index.roll(len(first)))


class ContrastiveTransform(nn.Module):
    """A `ConvTransform` with a decoder, whose loss adds the contrast of images with their reconstructions."""

    mean: Tensor

    def __init__(
        self, encoder: Encoder, images: Tensor, weight: float, temperature: float, random: np.random.Generator
    ) -> None:
        super().__init__()
        self.encoder, self.weight, self.temperature = encoder, weight, temperature
        self.decoder = Decoder(images, encoder(images[:1])[0], random)
        self.register_buffer("mean", images.mean(0))  # with it left in, all the images of a set point one way

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        stages, responses = self.encoder(images)
        rebuilt = self.decoder(stages[-1], skip=stages[0] if len(stages) > 1 else None)
        contrast = contrastive_loss((images - self.mean).flatten(1), rebuilt.flatten(1), self.temperature)
        return stages[-1].flatten(1), sparsity(responses) + self.weight * contrast


class ContrastiveDCKM(DCKM):
    """Contrastive deep convolutional k-means (Goel's thesis, 4.2.3): `DCKM` with a decoder and a contrastive loss.

    The loss, at the weight `contrast`, asks that each reconstruction be more like its own image than like the rest of
    its batch. The other parameters and the attributes are `DCKM`'s.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        contrast: float = 1.0,
        temperature: float = 0.5,
        depth: int = 2,
        n_filters: int | Sequence[int] = (8, 16),
        kernel_size: int | Sequence[int] = (5, 3),
        activation: Activation = "split",
        resolution: int | None = 32,
        n_components: int | None = None,
        mu: float = 1.0,
        joint: bool = True,
        max_iter: int = 10,
        learning_rate: float = 3e-4,
        batch_size: int = 64,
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
            n_components=n_components,
            mu=mu,
            joint=joint,
            max_iter=max_iter,
            learning_rate=learning_rate,
            batch_size=batch_size,
            device=device,
            random_state=random_state,
        )
        self.contrast = contrast
        self.temperature = temperature

    def _branch(self, view: Tensor, random: np.random.Generator) -> nn.Module:
        return ContrastiveTransform(self._encoder(view, random), view, self.contrast, self.temperature, random)
