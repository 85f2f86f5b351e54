"""Deep convolutional transform learning, alone or jointly with a clustering term."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hsiclust.core.axes import unit_rows
from hsiclust.core.conv.layers import Encoder, Transform, as_tensor
from hsiclust.core.conv.training import Trainer, evaluate
from hsiclust.core.term import Term, sum_of_squares

AnyTerm = TypeVar("AnyTerm", bound=Term)

_THRESHOLD = 0.1  # of the l1 penalty, against responses that start at unit variance


def sparsity(responses: Tensor) -> Tensor:
    """The mean of `|F - X|^2 / 2 + threshold |X|` at its best X, the soft threshold of F. That is Huber's function."""
    return functional.huber_loss(responses, torch.zeros_like(responses), delta=_THRESHOLD)


def filter_penalty(network: nn.Module) -> Tensor:
    """The Frobenius and log-det penalties of all the network's transforms."""
    return torch.stack([part.penalty() for part in network.modules() if isinstance(part, Transform)]).sum()


class ConvTransform(nn.Module):
    """Images to their flattened features, and the mean cost of making the responses sparse."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        stages, responses = self.encoder(images)
        return stages[-1].flatten(1), sparsity(responses)


class Learned(NamedTuple, Generic[AnyTerm]):
    """What `learn` gives."""

    codes: np.ndarray  # (..., samples, features): the features, centred and at unit length
    features: np.ndarray  # likewise, as the network gave them
    first_term: AnyTerm  # from before the training
    term: AnyTerm
    objective: np.ndarray  # at the start and after each round, a sample


def learn(
    network: nn.Module,
    views: list[Tensor],
    start: Callable[[np.ndarray], AnyTerm],
    trainer: Trainer,
    rounds: int,
    joint: bool,
    groups: tuple[int, ...] = (),
) -> Learned[AnyTerm]:
    """Minimise `network's loss + filter penalty + (|E - Z|^2 + term(Z)) / samples` over the filters, Z and the term.

    E are the codes. Centred and at unit length, they cannot meet the term by shrinking. `start` makes the term from
    the first codes. Unless `joint`, the term has no part in the training, and is refitted once at the end. With
    `groups`, the samples are that many equal runs, each centred and clustered by itself.
    """

    def encode() -> tuple[np.ndarray, np.ndarray, float]:
        features, loss = evaluate(network, views, trainer.device)
        features = features.reshape(*groups, -1, features.shape[-1])
        return unit_rows(features - features.mean(-2, keepdims=True)), features, loss + filter_penalty(network).item()

    def own_loss(*batch: Tensor) -> Tensor:
        return network(*batch)[1] + filter_penalty(network)

    def joint_loss(targets: Tensor, centres: Tensor, *batch: Tensor) -> Tensor:
        features, loss = network(*batch)
        errors = functional.normalize(features - centres, eps=1e-6) - targets
        return loss + filter_penalty(network) + errors.square().sum(1).mean()

    codes, features, loss = encode()
    first_term = term = start(codes)
    objective = []
    for done in range(rounds + 1):
        if joint:
            targets = term.pull(codes)
            loss += (sum_of_squares(codes - targets) + term.cost(targets)) / len(views[0])
        objective.append(loss)
        if done == rounds:
            break
        if joint:
            centres = np.broadcast_to(features.mean(-2, keepdims=True), features.shape)
            columns = [as_tensor(rows).flatten(0, -2) for rows in (targets, centres)]
            trainer.epoch(joint_loss, [*columns, *views])
        else:
            trainer.epoch(own_loss, views)
        codes, features, loss = encode()
        if joint or done == rounds - 1:
            term = term.refit(codes)
    return Learned(codes, features, first_term, term, np.array(objective))
