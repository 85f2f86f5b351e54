"""The network of deep subspace clustering."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hsiclust.core.conv.layers import Decoder, Encoder

_DECODER_CHANNELS = 16


class Autoencoder(nn.Module):
    """Encoders whose last maps are stacked, at equal weight, and one decoder."""

    def __init__(self, encoders: Sequence[Encoder], images: Tensor, random: np.random.Generator) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(encoders)
        latent = self._latent(images[:1])
        self.latent_shape = latent.shape[1:]
        halfway = images[:1, :, ::2, ::2].expand(-1, _DECODER_CHANNELS, -1, -1)
        self.decoder = Decoder(images, [halfway, latent], random)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The images' features, and their `error`."""
        features = self.encode(images)
        return features, self.error(features, images)

    def encode(self, images: Tensor) -> Tensor:
        return self._latent(images).flatten(1)

    def error(self, features: Tensor, images: Tensor) -> Tensor:
        """The mean squared error of the images that the decoder makes from the features."""
        return functional.mse_loss(self.decoder(features.unflatten(1, self.latent_shape)), images)

    def _latent(self, images: Tensor) -> Tensor:
        maps = [encoder(images)[0][-1] for encoder in self.encoders]
        return torch.cat([each * (maps[0].shape[1] / each.shape[1]) ** 0.5 for each in maps], 1)
