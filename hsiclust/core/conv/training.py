"""Mini-batch passes of a network over samples that stay in the host's memory."""

import logging
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.adam import adam

from hsiclust.core.checks import InputError

Device = str | torch.device | None

_ADAM: dict[str, Any] = {
    "beta1": 0.9,
    "beta2": 0.999,
    "eps": 1e-8,
    "weight_decay": 0,
    "amsgrad": False,
    "maximize": False,
}
_START_SAMPLES = 256
_VALUES_AT_ONCE = 2**16  # of input: the maps of a batch this size stay in a processor's cache
log = logging.getLogger(__name__)


def choose_device(device: Device) -> torch.device:
    """The named device. For None, CUDA if it can run a convolution, and else the CPU."""
    if device is not None:
        if fault := _device_fault(device):
            raise InputError(f"torch cannot use device={device!r} ({fault}). Pass device='cpu'.")
        return torch.device(device)
    if not torch.cuda.is_available():
        return torch.device("cpu")
    if fault := _device_fault("cuda"):
        log.warning("Using the CPU, because this build of torch cannot use the graphics card (%s).", fault)
        return torch.device("cpu")
    return torch.device("cuda")


def _device_fault(device: str | torch.device) -> str | None:
    """Why a device cannot compute, if it cannot. A card may be listed although torch has no kernels for it."""
    try:
        pixel = torch.ones(1, 1, 1, 1, device=device)
        functional.conv2d(pixel, pixel).item()
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        return str(error).partition("\n")[0] or type(error).__name__
    return None


def draw(views: Sequence[Tensor], random: np.random.Generator, count: int = _START_SAMPLES) -> list[Tensor]:
    """The same random samples of each view, to start layers from."""
    rows = torch.from_numpy(random.permutation(len(views[0]))[:count])
    return [view[rows] for view in views]


@torch.no_grad()
def evaluate(
    function: Callable[..., tuple[Tensor, Tensor]], views: Sequence[Tensor], device: torch.device
) -> tuple[np.ndarray, float]:
    """Run a function that gives a batch's features and mean loss: all the features, and the mean of the loss."""
    size = max(_VALUES_AT_ONCE // max(view[0].numel() for view in views), 16)
    rows, total = [], 0.0
    for batch in zip(*(view.split(size) for view in views), strict=True):
        features, loss = function(*(view.to(device) for view in batch))
        rows.append(features.cpu().numpy())
        total += float(loss) * len(features)
        if not (np.isfinite(total) and np.isfinite(rows[-1]).all()):
            raise InputError(
                "The network overflowed. Lower learning_rate, or give samples on the scale of those fitted."
            )
    return np.concatenate(rows), total / len(views[0])


class Trainer:
    """Adam on a network's parameters, over shuffled batches.

    It calls torch's functional Adam, because `torch.optim.Adam` imports the compiler: 1.3 s, more than a small fit.
    """

    def __init__(
        self, network: nn.Module, learning_rate: float, batch_size: int, random: np.random.Generator, device: Device
    ) -> None:
        self.device = choose_device(device)
        self.parameters: list[Tensor] = [value for value in network.to(self.device).parameters() if value.requires_grad]
        self.learning_rate, self.batch_size, self.random = learning_rate, batch_size, random
        self.means, self.squares = ([torch.zeros_like(value) for value in self.parameters] for _ in range(2))
        self.steps = [torch.tensor(0.0) for _ in self.parameters]

    def epoch(self, loss: Callable[..., Tensor], columns: Sequence[Tensor]) -> None:
        """One pass. `loss` gets the same rows of each of `columns`."""
        order = torch.from_numpy(self.random.permutation(len(columns[0])))
        for rows in order.tensor_split(math.ceil(len(order) / self.batch_size)):
            with torch.enable_grad():
                value = loss(*(column[rows].to(self.device) for column in columns))
                gradients = torch.autograd.grad(value, self.parameters)
            self._step(list(gradients))

    @torch.no_grad()
    def _step(self, gradients: list[Tensor]) -> None:
        adam(self.parameters, gradients, self.means, self.squares, [], self.steps, lr=self.learning_rate, **_ADAM)
