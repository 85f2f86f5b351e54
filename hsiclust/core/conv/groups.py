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
    """Learn one convolutional transform, with a separate self-expression in each group of images.

    Parameters
    ----------
    images : ndarray of shape (..., samples, height, width)
        Finite values. The leading axes count the groups.
    random : numpy.random.Generator
        For the filters' start and the order of the batches.
    express : callable
        Makes the self-expression from codes `(..., samples, features)`.
    depth, n_filters, kernel_size, activation, joint, learning_rate, batch_size, device
        As in `DCTLSSC`. The layers default to the thesis's for patches of 16 x 16.
    rounds : int, default=3
        Passes over all the images. 0 gives the untrained start.

    Returns
    -------
    Learned
        Its `term.dense()` is each group's C.

    Examples
    --------
    >>> random = np.random.default_rng(0)
    >>> express_groups(random.random((2, 5, 8, 8)), random, rounds=1).term.dense().shape
    (2, 5, 5)
    """
    peak = np.abs(images).max() or 1
    maps = as_tensor(images / peak).reshape(-1, 1, *images.shape[-2:])
    layers = per_layer(n_filters, depth), per_layer(kernel_size, depth)
    network = ConvTransform(Encoder(draw([maps], random)[0], *layers, random, activation))
    trainer = Trainer(network, learning_rate, batch_size, random, device)
    return learn(network, [maps], express, trainer, rounds, joint, images.shape[:-3])
