"""A dense transform on top of one or several convolutional ones."""

from collections.abc import Sequence

import numpy as np
import torch
from sklearn.utils.extmath import randomized_svd
from torch import Tensor, nn

from hsiclust.core.conv.layers import Transform
from hsiclust.core.conv.training import draw, evaluate

_AXES_SAMPLES = 4096


class Projection(nn.Module):
    """A network a view, their features side by side, and a transform that starts at those features' principal axes."""

    def __init__(
        self, branches: Sequence[nn.Module], views: Sequence[Tensor], width: int, random: np.random.Generator
    ) -> None:
        super().__init__()
        self.branches = nn.ModuleList(branches)
        features = evaluate(self.side_by_side, draw(views, random, _AXES_SAMPLES), torch.device("cpu"))[0]
        features -= features.mean(0)
        width = min(width, len(features) - 1, features.shape[1])
        _, lengths, axes = randomized_svd(features, width, n_iter=7, random_state=int(random.integers(2**31)))
        self.transform = Transform(lengths**2 / len(features), axes.T)

    def side_by_side(self, *views: Tensor) -> tuple[Tensor, Tensor]:
        features, losses = zip(*(branch(view) for branch, view in zip(self.branches, views, strict=True)), strict=True)
        return torch.cat(features, 1), torch.stack(losses).mean()

    def forward(self, *views: Tensor) -> tuple[Tensor, Tensor]:
        features, loss = self.side_by_side(*views)
        return self.transform(features), loss
