"""One convolutional transform, learned jointly with a self-expression in each group of samples (the thesis's 4.18)."""

from collections.abc import Callable, Sequence

import numpy as np

from hsiclust.core.conv.joint import ConvTransform, Learned, learn
from hsiclust.core.conv.layers import Activation, Encoder, as_tensor, per_layer
from hsiclust.core.conv.training import Device, Trainer, draw
from hsiclust.core.expression import SelfExpression, subspace_expression


def express_groups(
    images: np.ndarray,
    random: np.random.Generator,
    *,
    express: Callable[[np.ndarray], SelfExpression] = subspace_expression,
    depth: int = 3,
    n_filters: int | Sequence[int] = 3,
    kernel_size: int | Sequence[int] = 5,
    activation: Activation = "split",
    rounds: int = 3,
    joint: bool = True,
    learning_rate: float = 1e-3,
    batch_size: int = 256,
    device: Device = None,
) -> Learned[SelfExpression]:
    """Learn from finite images `(..., samples, height, width)`, whose leading axes count the groups.

    `express` makes the self-expression from codes `(..., samples, features)`; the result's `term.dense()` is each
    group's C. A round is one pass over all the images, and `rounds=0` gives the untrained start. The layers default
    to the thesis's for patches of 16 x 16.
    """
    peak = np.abs(images).max() or 1
    maps = as_tensor(images / peak).reshape(-1, 1, *images.shape[-2:])
    layers = per_layer(n_filters, depth), per_layer(kernel_size, depth)
    network = ConvTransform(Encoder(draw([maps], random)[0], *layers, random, activation))
    trainer = Trainer(network, learning_rate, batch_size, random, device)
    return learn(network, [maps], express, trainer, rounds, joint, images.shape[:-3])
