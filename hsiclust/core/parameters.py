"""The clusterers' parameters: what each may be and what it means, for both the checks and the docstrings."""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeVar, dataclass_transform

import numpy as np

from hsiclust.core.checks import InputError

Class = TypeVar("Class", bound=type)


class Rule(NamedTuple):
    """The values that a parameter may take, in words and as a test."""

    wanted: str
    allows: Callable[[Any], bool]


def whole(least: int = 1) -> Rule:
    """Whole numbers from `least`."""
    return Rule(
        f"a whole number of at least {least}", lambda value: isinstance(value, Integral) and int(value) >= least
    )


def one_of(*choices: Any) -> Rule:
    """Only these values."""
    return Rule(f"one of {choices}", lambda value: np.isscalar(value) and value in choices)


def optional(rule: Rule) -> Rule:
    """What `rule` allows, and None."""
    return Rule(f"{rule.wanted}, or None", lambda value: value is None or rule.allows(value))


POSITIVE = Rule("a positive number", lambda value: isinstance(value, Real) and 0 < float(value) < np.inf)
_FLAG = one_of(True, False)
_AUTO_FLAG = one_of("auto", True, False)
_PER_LAYER = Rule(
    "a whole number of at least 1, or a sequence of them",
    lambda value: np.ndim(value) <= 1 and np.size(value) > 0 and all(map(whole().allows, np.atleast_1d(value))),
)

PARAMETERS: dict[str, tuple[Rule, str]] = {
    "n_clusters": (whole(), "The number of clusters to find."),
    "random_state": (Rule("int, RandomState or None", lambda _: True), "Give a number for a fit that repeats."),
    "n_components": (optional(whole()), "Principal components to keep. None chooses by `n_clusters`."),
    "whiten": (_FLAG, "Centre, damp the strongest components and project onto a sphere. False only projects."),
    "depth": (whole(), "The number of layers."),
    "width": (optional(whole()), "The size of the last layer. None keeps all the components."),
    "mu": (POSITIVE, "The weight of the clustering term."),
    "joint": (_FLAG, "False learns the representation without the clustering term, and clusters afterwards."),
    "max_iter": (whole(0), "The most rounds of training. 0 clusters the untrained start."),
    "tol": (POSITIVE, "Training ends when a round gains no more than this share of what all the rounds gained."),
    "init": (
        one_of("diffusion", "cut", "k-means++"),
        "The first clusters: the diffusion or the plain cut of the neighbour graph, or k-means with no graph.",
    ),
    "rigidity": (
        optional(POSITIVE),
        "Codes shrink where the clustering term exceeds this share of their mean square. None keeps atoms orthonormal.",
    ),
    "penalty": (POSITIVE, "Codes shrink where clusters spread by more than about this share of their mean square."),
    "n_neighbors": (whole(), "The number of nearest samples that may express a sample."),
    "l1": (POSITIVE, "The penalty on the size of a self-expression coefficient. More makes them sparser."),
    "ridge": (POSITIVE, "The penalty on the square of a self-expression coefficient. More makes them more even."),
    "convex": (
        _AUTO_FLAG,
        "True gives non-negative coefficients that sum to one, for blobs and curved manifolds. False gives signed "
        'ones, for linear subspaces. "auto" takes the form whose graph falls more clearly into `n_clusters` pieces.',
    ),
    "n_filters": (_PER_LAYER, "Filters in each layer. The last number also serves all deeper layers."),
    "kernel_size": (_PER_LAYER, "The side of each layer's filters. The last number also serves all deeper layers."),
    "activation": (
        one_of("split", "selu"),
        '"split" keeps the positive and the negative part of a response as two channels.',
    ),
    "resolution": (optional(whole()), "Images at least twice this size on each side are averaged down to about it."),
    "local_contrast": (
        _AUTO_FLAG,
        'Normalise the contrast around each pixel, which removes uneven lighting. "auto" does so if the images then '
        "fall much more clearly into `n_clusters` groups.",
    ),
    "learning_rate": (POSITIVE, "The step size of the Adam optimiser."),
    "batch_size": (whole(2), "Samples in a mini-batch."),
    "device": (Rule("str, torch.device or None", lambda _: True), "None is CUDA where it works, and else the CPU."),
    "contrast": (POSITIVE, "The weight of the contrastive loss."),
    "temperature": (POSITIVE, "The temperature of the contrastive loss."),
    "encoder": (one_of("undercomplete", "overcomplete"), "The first pools between its layers; the second upsamples."),
    "pretrain_iter": (whole(0), "Passes over the samples before the self-expressive layer is put in."),
    "max_samples": (whole(), "More samples are refused. 10,000 take about 2.5 GB."),
}
RULES = {name: rule for name, (rule, _) in PARAMETERS.items()}


def check_parameters(estimator: Any, rules: Mapping[str, Rule] = RULES) -> None:
    """Refuse the first of the estimator's parameters that breaks the rule of its name."""
    for name, value in estimator.get_params().items():
        if name in rules and not rules[name].allows(value):
            raise InputError(f"{type(estimator).__name__}'s {name} must be {rules[name].wanted}, not {value!r}.")


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def with_parameters(cls: Class) -> Class:
    """Make a class's annotated attributes its constructor's parameters, and describe them at `$parameters`."""
    dataclass(cls, kw_only=True, eq=False, repr=False)
    lines = []
    for name, parameter in inspect.signature(cls).parameters.items():
        rule, meaning = PARAMETERS[name]
        lines.append(f"{name} : {rule.wanted}, default={parameter.default!r}")
        lines += textwrap.wrap(meaning, 100, initial_indent="    ", subsequent_indent="    ")
    cls.__doc__ = inspect.cleandoc(cls.__doc__ or "").replace("$parameters", "\n".join(lines))
    return cls
