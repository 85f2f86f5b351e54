"""Deep convolutional k-means with a contrastive loss between each image and its reconstruction."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hsiclust.core.conv.dckm import DCKM
from hsiclust.core.conv.joint import sparsity
from hsiclust.core.conv.layers import Decoder, Encoder
from hsiclust.core.parameters import with_parameters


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


@with_parameters
class ContrastiveDCKM(DCKM):
    """Contrastive deep convolutional k-means (Goel's thesis, 4.2.3).

    This is `DCKM` with a decoder, and a loss which asks that each reconstruction be more like its own image than like
    the rest of its batch. X holds images `(n_samples, height, width)` or signals `(n_samples, length)`.

    Parameters
    ----------
    $parameters

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The clusters, from 0.
    codes_ : ndarray of shape (n_samples, n_codes)
        The samples as `transform` gives them.
    cluster_centers_ : ndarray of shape (n_clusters, n_codes)
        The clusters' means, among the codes.
    objective_ : ndarray of shape (max_iter + 1,)
        The objective at the start, and after each pass over the samples.

    Examples
    --------
    >>> images = np.random.default_rng(0).normal(0, 0.1, (20, 8, 8))
    >>> images[:10, 3, :] += 1
    >>> images[10:, :, 3] += 1
    >>> np.bincount(ContrastiveDCKM(2, random_state=0).fit_predict(images)).tolist()
    [10, 10]
    """

    contrast: float = 1.0
    temperature: float = 0.5

    def _branch(self, view: Tensor, random: np.random.Generator) -> nn.Module:
        return ContrastiveTransform(self._encoder(view, random), view, self.contrast, self.temperature, random)
